"""Which class names and ids are likely to last."""

import re

_GENERATED = re.compile(
    r"""^(css|sc|jsx|jss|svelte|emotion|ember|astro|ng|yui)[-_]?[\w-]*\d | ^(css|sc|jsx|svelte)- | ^_?_?ng-
    | ^ctl\d | \d{3} | __(?=[\w-]{5}$).*[\dA-Z].* | \d[a-zA-Z]+\d | ^_\w*\d | [^\w-]""",
    re.VERBOSE,
)
_STATES = re.compile(
    r"(^|[-_])(odd|even|alt|first|last|active|selected|hover|hidden|open|current|on|off)\d?($|[-_])", re.I
)
_LAYOUT = re.compile(
    r"""^(col|row|span|grid|flex|[mp][trblxy]?|[wh]|d|gap|bg|text|font|border|rounded|shadow|justify|items|align|pull|float)
    ($|-|\d) | ^(clear(fix)?|left|right|center|bold|small|large|block|inner|outer|wrap(per)?|container|relative)$""",
    re.VERBOSE,
)


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]


def is_generated(name: str) -> bool:
    if _GENERATED.search(name):
        return True
    for part in re.split(r"[-_]+", name):
        words = words_in(part)
        if len(part) >= 5 and re.search(r"\d[a-zA-Z]", part) and min(map(len, words)) < 3:
            return True
        if (
            len(part) >= 5
            and len(words) >= 2
            and sum(len(w) < 3 or not re.search("[aeiouy]", w) for w in words) >= max(2, len(words) - 1)
        ):
            return True
    return False


def is_state(name: str) -> bool:
    return bool(_STATES.search(name))


def is_layout(name: str) -> bool:
    return bool(_LAYOUT.search(name))


def name_cost(name: str, field: str = "") -> float | None:
    """None for a name that must not be used. A name that echoes the field's is the best kind."""
    if is_generated(name):
        return None
    if is_state(name) or is_layout(name) or re.search(r"[-_]\d+$", name):
        return 2.6
    echoes = any(len(word) > 2 and word in name.lower() for word in words_in(field))
    return 1.1 - 0.9 * echoes + 0.5 * bool(re.search(r"\d", name)) + 0.3 * (len(name) < 3) + len(name) / 200
