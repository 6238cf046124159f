"""Judges which class names and ids are likely to last."""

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
    """Tell whether a name looks made by a build tool, and so may change with the site's next release."""
    if _GENERATED.search(name):
        return True
    return any(map(_is_gibberish, re.split(r"[-_]+", name)))


def _is_gibberish(part: str) -> bool:
    if len(part) < 5:
        return False
    words = words_in(part)
    if re.search(r"\d[a-zA-Z]", part) and min(map(len, words)) < 3:
        return True
    unreadable = [word for word in words if len(word) < 3 or not re.search("[aeiouy]", word)]
    return len(unreadable) >= max(2, len(words) - 1)


def is_state(name: str) -> bool:
    return bool(_STATES.search(name))


def is_layout(name: str) -> bool:
    return bool(_LAYOUT.search(name))


def name_cost(name: str, field: str = "") -> float | None:
    """Return the risk of selecting by a name, or None if it must not be used. One that echoes `field` is safest."""
    if is_generated(name):
        return None
    if is_state(name) or is_layout(name) or re.search(r"[-_]\d+$", name):
        return 2.6
    echoes_field = any(len(word) > 2 and word in name.lower() for word in words_in(field))
    cost = 0.2 if echoes_field else 1.1
    if re.search(r"\d", name):
        cost += 0.5
    if len(name) < 3:
        cost += 0.3
    return cost + len(name) / 200
