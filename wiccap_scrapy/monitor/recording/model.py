"""What a recording holds, and how it names things so that they are the same on any machine."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from wiccap_scrapy.engine.work import Fetch, NoPage, digest
from wiccap_scrapy.page.page import Page

SAVED_SITE = "file:///site/"  # Stands for a saved site's folder, wherever that is.

_PLACEHOLDER = re.compile(r"wdm0hidden0[0-9a-f]{8}")


@dataclass(frozen=True)
class RecordedPage:
    """A page before it is parsed, as the trees of a whole site would not fit in memory."""

    url: str
    text: str
    kind: Literal["html", "xml", "json"]
    encoding: str


@dataclass(frozen=True)
class Exchange:
    url: str
    method: str
    answer: RecordedPage | NoPage  # With no reason: the page limit left it out.


@dataclass
class Recording:
    """The page source that answers as the site did when it was recorded."""

    start: str
    arguments: dict[str, str]
    max_pages: int  # 0 is no limit.
    exchanges: dict[str, Exchange]  # By request_id
    expected: Any = field(default_factory=dict)

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        exchanges = (self.exchanges.get(request_id(fetch)) for fetch in fetches)
        return [page_of(exchange.answer) if exchange else NoPage() for exchange in exchanges]


def page_of(answer: RecordedPage | NoPage) -> Page | NoPage:
    if isinstance(answer, NoPage):
        return answer
    site_root = SAVED_SITE if answer.url.startswith("file:") else None
    page = Page(answer.url, answer.text, answer.kind, answer.encoding, site_root)
    page.fetched = 0  # So that {page:fetched} is the same in every replay.
    return page


def request_id(fetch: Fetch) -> str:
    """Returns the digest that names a request on disk. Bodies and headers are stored only in this form."""
    headers = sorted((name.lower(), value) for name, value in fetch.headers)
    rendering = fetch.rendering and [fetch.rendering.wait_for, fetch.rendering.actions]
    place = [fetch.session.address] if fetch.session else []
    return digest([fetch.url, fetch.body, headers, rendering, *place])[:16]


def method_of(fetch: Fetch) -> str:
    return "GET" if fetch.body is None else "POST"


def placeholder(name: str) -> str:
    """Returns the text that stands for a secret or a cookie. No URL, form or script escapes any of its characters."""
    return f"wdm0hidden0{digest(name)[:8]}"


def masked(text: str) -> str:
    return _PLACEHOLDER.sub("***", text)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value, with each text changed."""
    if isinstance(value, dict):
        return {with_texts(name, change): with_texts(entry, change) for name, entry in value.items()}
    if isinstance(value, list):
        return [with_texts(entry, change) for entry in value]
    return change(value) if isinstance(value, str) else value
