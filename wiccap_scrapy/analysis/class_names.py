"""Judges which class names and ids are likely to last."""

import re
from functools import lru_cache

_GENERATED = re.compile(
    r"""^(css|sc|jsx|jss|svelte|emotion|ember|astro|ng|yui)[-_]?[\w-]*\d | ^(css|sc|jsx|svelte|astro)- | ^_?_?ng-
    | ^ctl\d | \d{3} | \d[a-zA-Z]+\d | ^_\w*\d | -sc-\w+-\d+$ | [^\w-]""",
    re.VERBOSE,
)
# What CSS modules, Vite and styled-components put after the name that the author wrote.
_HASHED = re.compile(
    r"""(?P<stem> .*?[A-Za-z\d](?:___?|--)) (?![A-Z]?[a-z_-]+\d?$ | [a-z]+[A-Z][a-z]+$ | [A-Z]+$ | \d+$) [\w-]{5}
    | (?P<vite> _[A-Za-z-]{3,}_) [a-z\d]{5}_\d+
    | (?P<styled> .{3,}-sc-) \w+-\d+""",
    re.VERBOSE,
)
_STATES = re.compile(
    r"(^|[-_])(odd|even|alt|first|last|active|selected|hover|hidden|open|current|on|off)\d?($|[-_])", re.I
)
# The utility classes of Tailwind, Bootstrap and their like, which say how a thing looks and not what it is.
_LAYOUT = re.compile(
    r"""^(u-|tw-|-)? (
    (col|row|span|grid|flex|[mp][trblxyse]?|[whzd]|gap|bg|text|font|border|rounded|shadow|justify|items|align|pull|float
    |(min|max)-[wh]|leading|tracking|space-[xy]|divide|overflow|whitespace|line-clamp|opacity|transition|duration|ease
    |cursor|pointer-events|aspect|shrink|grow|basis|inset|ring|outline|translate|rotate|animate|fw|fs|lh|position
    |inline|xs|sm|md|lg|xl) ($|-|\d)
    | (top|bottom|left|right|order|size|scale)-(\d|full|px|auto)
    | (self|place|content|object|list|break|box|select)-
      (start|end|center|between|stretch|items|cover|contain|none|disc|decimal|inside|unstyled|all|words|border)$
    | (clear(fix)?|left|right|center|bold|small|large|block|inner|outer|wrap(per)?|container(-fluid)?|relative|absolute
      |fixed|sticky|static|truncate|uppercase|lowercase|capitalize|italic|(no-)?underline|antialiased|group|peer
      |transform|(in)?visible|img-(fluid|responsive)|undefined|null|false|true)$
    )""",
    re.VERBOSE,
)
_BUILD_PREFIXES = ("css-", "jsx-", "svelte-", "sc-", "astro-")

# The risk of selecting by a name, on the scale of `Selector.cost`.
_ECHO = 0.2  # The name has a word of the field's name.
_INSIDE_A_WORD = 0.1  # It has that word only as "updated" has "date".
_MEANINGFUL = 1.1
_PRESENTATIONAL = 2.6
_WITH_DIGIT = 0.5
_CRYPTIC = 0.3


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)]


@lru_cache(maxsize=20_000)
def is_generated(name: str) -> bool:
    """Tell whether a name looks made by a build tool, and so may change with the site's next release."""
    if _HASHED.fullmatch(name):
        return True
    if is_layout(name) and re.fullmatch(r"[a-z-]+-\d{2,3}", name):
        return False  # A shade or a size, as in text-gray-500.
    return bool(_GENERATED.search(name)) or any(map(_is_gibberish, re.split(r"[-_]+", name)))


def lasting_stem(name: str) -> str | None:
    """Return the start of a generated name that its author wrote, as "Card_title__" of "Card_title__a8Bc1"."""
    if hashed := _HASHED.fullmatch(name):
        stem = hashed["stem"] or hashed["vite"] or hashed["styled"]
    elif is_generated(name) and (numbered := re.match(r"[A-Za-z][A-Za-z_-]{2,}[-_](?=[\dA-Za-z]+$)", name)):
        stem = numbered[0]
    else:
        return None
    return None if stem.startswith(_BUILD_PREFIXES) or is_generated(stem.strip("-_")) else stem


def written_part(name: str) -> str:
    """Return a name without its hash, or nothing if all of it is generated."""
    if not is_generated(name):
        return name
    return (lasting_stem(name) or "").removesuffix("-sc-").strip("-_")


def echoes(name: str, field: str) -> bool:
    """Tell whether a name has a word of a field's name, in the singular or the plural."""
    return any(len(word) > 2 and word.removesuffix("s") in name.lower() for word in words_in(field))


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


@lru_cache(maxsize=20_000)
def name_cost(name: str, field: str = "") -> float | None:
    """Return the risk of selecting by a name, or None if it must not be used. One that echoes `field` is safest."""
    if is_generated(name):
        return None
    is_echo = echoes(name, field)
    if is_state(name) or (is_layout(name) and not is_echo) or re.search(r"[-_]\d+$", name):
        return _PRESENTATIONAL
    cost = _ECHO if is_echo else _MEANINGFUL
    if is_echo and set(words_in(name)).isdisjoint(words_in(field)):
        cost += _INSIDE_A_WORD
    if re.search(r"\d", name):
        cost += _WITH_DIGIT
    if len(name) < 3:
        cost += _CRYPTIC
    return cost + len(name) / 200
