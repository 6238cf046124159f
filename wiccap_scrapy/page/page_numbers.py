"""The page numbers in addresses."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, urlsplit

from wiccap_scrapy.patterns import lazy_pattern

_PAGE_NUMBER = lazy_pattern(
    r"(?<!per)(?:[/?&_,;-]|%5B)(?:page[_-]?(?:num(?:ber)?|no|nr|index)?|paged|pagina|seite|pg|pn|offset|start|skip"
    r"|p(?=\W?\d\d?\b))"
    r"(?:%5D)?[=/_-]?(\d{1,7})(?=$|[/&#.])(?!\.\d)",
    re.IGNORECASE,
)
_DEFAULT_PAGE = lazy_pattern(r"(?:/(?:index|default))?(?:\.\w+)?/*$")


@lru_cache(maxsize=256)
def page_number_in(url: str) -> int | None:
    """Returns the number or offset that an address calls its page, as in ?page=2 or /page-2.html."""
    numbers = _PAGE_NUMBER.findall(url)
    return int(numbers[-1]) if numbers else None


def is_same_list(here: str, url: str) -> bool:
    """Whether two addresses differ only in their page numbers."""
    return _without_number(here) == _without_number(url)


def steps_between(here: str, url: str) -> int | None:
    """Returns how much higher the second address is, if they differ in just one number."""
    first, second = re.split(r"(\d{1,18})", here), re.split(r"(\d{1,18})", url)
    if first[::2] != second[::2]:
        return None
    steps = [int(new) - int(old) for old, new in zip(first[1::2], second[1::2], strict=True) if old != new]
    return steps[0] if len(steps) == 1 else None


@lru_cache(maxsize=256)
def _without_number(url: str) -> tuple[str, set[tuple[str, str]]]:
    parts = urlsplit(url)
    path = _DEFAULT_PAGE.sub("", _PAGE_NUMBER.sub("", parts.path), count=1)
    return path, {(name, value) for name, value in parse_qsl(parts.query) if page_number_in(f"?{name}={value}") is None}
