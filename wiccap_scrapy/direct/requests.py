"""A request as one text, in which its parameters can be found and changed wherever they stand."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.rule.model import Link

# A query's or a form's value; a JSON string, plain or in a query; a number; a long part of a path.
_VALUE = re.compile(
    r"""(?<==)(?:(?!%22|%7B|%5B)[^&\s"{\[])+(?=&|$)|(?<=")[^"\\\s&,:{}\[\]][^"\\\s&]*(?=\\?"(?!\s*:))"""
    r"|(?<=%22)(?:(?!%22)[\w.~%-])+(?=%22(?:[,}]|%2C|%7D))|(?:(?<![\w%.])|(?<=%3[AD]))\d+(?!\w)|(?<=/)[\w.~-]{16,}",
    re.MULTILINE,
)
_LAST_WORD = re.compile(r"([A-Za-z_][\w-]*)\W*$")


class Parameter(NamedTuple):
    name: str  # The word before its value.
    value: str  # As the request spells it.
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.value)


def spelled(request: Fetch) -> str:
    """Returns the URL, with any body on the lines after it, as a template that has no placeholders yet."""
    if request.body is None:
        return literal(request.url)
    return literal(f"{request.url}\n{request.body.encode('latin-1').decode('utf-8', 'replace')}")


def link_to(text: str, headers: tuple[tuple[str, str], ...]) -> Link:
    url, has_body, body = text.partition("\n")
    return Link(url=url, body=body if has_body else None, headers=headers)


def text_of_link(link: Link) -> str:
    return "\n".join(part for part in (link.url, link.body) if part is not None)


def endpoint(request: Fetch) -> str:
    """Returns what the requests for the pages of one list share. It is also fit to be shown, as it has no query."""
    parts = urlsplit(request.url)
    return f"{parts.scheme}://{parts.netloc}{parts.path}"


def parameters(text: str) -> Iterator[Parameter]:
    after_host = text.find("/", len("https://"))
    for match in _VALUE.finditer(text, max(after_host, 0)):
        name = _LAST_WORD.search(unquote(text[max(match.start() - 100, 0) : match.start()]))
        yield Parameter(name[1].rstrip("-") if name else "", match[0], match.start())


def with_value(text: str, parameter: Parameter, value: str) -> str:
    return text[: parameter.start] + value + text[parameter.end :]


def without(text: str, parameter: Parameter) -> str:
    """Leaves a parameter out of a query or a form, or makes it null in JSON."""
    before, after = text[: parameter.start], text[parameter.end :]
    for quote in ('\\"', '"', "%22"):
        if before.endswith(quote) and after.startswith(quote):
            return f"{before.removesuffix(quote)}null{after.removeprefix(quote)}"
    if not before.endswith("="):
        return f"{before}null{after}"
    before = before[: max(map(before.rfind, "?&\n")) + 1]
    return before + after[1:] if after.startswith("&") else before.rstrip("?&") + after
