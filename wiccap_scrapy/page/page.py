"""One fetched or saved document."""

import re
import time
import zlib
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import islice

import turbohtml
from turbohtml import CData, Element, Node, Text
from w3lib.encoding import html_to_unicode

from wiccap_scrapy.page.emails import with_emails_restored
from wiccap_scrapy.page.kinds import PageKind, is_xhtml, kind_of, xhtml_as_html
from wiccap_scrapy.page.looks import Looks, split_browser_note
from wiccap_scrapy.page.shadow import with_shadows_flattened
from wiccap_scrapy.page.spans import SourceMap
from wiccap_scrapy.page.urls import resolve
from wiccap_scrapy.page.xml import parse_xml
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.problems import Code

MAX_PAGE_BYTES = 32 * 1024 * 1024
MAX_ELEMENTS = 3_000_000  # Each takes 100 to 300 bytes of the tree.
MAX_DEPTH = 512  # The HTML parser's, and Chromium's.

_FAR_DOWN = turbohtml.XPath("/".join("*" * 48))  # Few pages are this deep, and from the top that is soon seen.
_AT_DEPTH_LIMIT = ">".join("*" * MAX_DEPTH)
_NEAR_DEPTH_LIMIT = ">".join("*" * (MAX_DEPTH - 20))
_META_TAG = re.compile(rb"<meta", re.IGNORECASE)
_START_TAG = re.compile(r"<[^\W\d]")
_BINARY_TYPE = re.compile(r"(image|audio|video|font)/|application/(pdf|zip)\b")
_TABLE_TAG = re.compile(r"<(/?)(table|tbody|thead|tfoot|tr|td|th)[\s>]", re.IGNORECASE)


class PageError(ValueError):
    """The page, or a part of it, can't be read in the way that the rule asks."""

    code = Code.UNREADABLE_PAGE


class LimitError(PageError):
    """A search was stopped at a limit, and would be again if it were repeated on this page."""

    code = Code.SEARCH_LIMIT


class TooManyElements(PageError):
    """The page's tree would take too much memory."""

    code = Code.TOO_MANY_ELEMENTS


class Page:
    def __init__(
        self,
        url: str,
        source: str,
        kind: PageKind | None = None,
        encoding: str = "utf-8",
        site_root: str | None = None,
    ) -> None:
        self.url = url
        source, self._browser_note = split_browser_note(source)
        self.is_rendered = self._browser_note is not None
        # The parser counts CRLF as one character, so its offsets are only true of this form.
        self.source = source.replace("\r\n", "\n").replace("\r", "\n") if "\r" in source else source
        self.kind = kind or kind_of(source)
        if self.kind == "html":
            self.source = with_emails_restored(self.source)
        self.encoding = encoding
        self.site_root = site_root
        self.namespaces: dict[str, str] = {}
        self.inputs: dict[str, list[str]] = {}
        self.fetched = time.time()
        self.placeholders: dict[str, str | None] = {}  # What fills the Value of the Item that is being read.
        self.deep_elements: frozenset[Element] = frozenset()  # Those near the depth limit, if the tree reaches it.
        self.has_expressions = False  # Json has met a value here that a script computes.
        self.filtered_by: set[object] = set()  # The Items' processors that took the tags out of a JSON string unasked.

    @classmethod
    def from_bytes(
        cls,
        url: str,
        body: bytes,
        content_type: str = "",
        site_root: str | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        max_elements: int = MAX_ELEMENTS,
    ) -> "Page":
        """Decodes a response or a file, or raises PageError. A limit of 0 is no limit."""
        if body.startswith(b"\x1f\x8b"):
            body = _gunzip(body, max_bytes)
        if max_bytes and len(body) > max_bytes:
            raise PageError(too_large(max_bytes))
        source, kind, encoding = _decode(body, content_type)
        if _BINARY_TYPE.match(content_type.lower()) or source.startswith("%PDF-") or source.count("\0", 0, 512) > 2:
            described = content_type.partition(";")[0] or "binary data"
            raise PageError(f'This is {described}, not a page. To keep its address, use an Item of Type="Link".')
        if kind != "json" and max_elements and _has_more_elements(source, max_elements):
            raise TooManyElements(
                f"The page has more than {max_elements:,} elements, and was not read. If the site can divide it into "
                "pages, follow those. In a crawl, WDM_MAX_ELEMENTS sets the limit."
            )
        return cls(url, source, kind, encoding, site_root)

    @cached_property
    def root(self) -> Node:
        if self.kind != "xml":
            root = self.parse(located=False)
            if len(self.source) > MAX_DEPTH and _FAR_DOWN(root) and root.select_one(_AT_DEPTH_LIMIT):
                self.deep_elements = frozenset(root.select(_NEAR_DEPTH_LIMIT))
            return root
        try:
            document = parse_xml(self.source)
        except ValueError as error:
            raise PageError(str(error)) from None
        for node in list(document.descendants):
            if isinstance(node, CData):
                node.replace_with(Text(node.data))
            elif isinstance(node, Element):
                node.attrs.pop("xmlns", None)  # Lets XPath name elements as they are written.
                for name in node.attrs:
                    if name.startswith("xmlns:"):
                        self.namespaces.setdefault(name[6:], node.attr(name) or "")
        return document

    def rewritten(self, change: Callable[[str], str]) -> "Page":
        """Returns the page, not yet parsed, with a change to its address and source that moves no element."""
        page = Page(change(self.url), change(self.source), self.kind, self.encoding)
        page._browser_note, page.is_rendered = self._browser_note, self.is_rendered
        return page

    def parse(self, located: bool) -> Node:
        root = turbohtml.parse(
            self.source, positions=located, source_locations=located, allow_declarative_shadow_roots=False
        )
        return with_shadows_flattened(root)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The names of elements and attributes by their lower case, in XML that has no declaration.

        Such XML is HTML wherever its Content-Type is not known, so a rule may name its parts in any letter case.
        """
        if self.kind != "xml" or kind_of(self.source) == "xml":
            return {}
        names = {name for element in self.root.select("*") for name in (element.tag, *element.attrs)}
        counts = Counter(name.lower() for name in names)
        return {name.lower(): name for name in names if counts[name.lower()] == 1}

    @cached_property
    def spans(self) -> SourceMap:
        # Offsets double the cost of parsing, and most rules never ask for them.
        return SourceMap(self.source, self.root, self.parse(located=True))

    @cached_property
    def looks(self) -> Looks:
        return Looks(self.root, self._browser_note)

    @cached_property
    def base_url(self) -> str:
        base = self.root.select_one("base[href]") if self.kind == "html" else None
        try:
            return resolve(self.url, base.attr("href") or "", self.site_root) if base else self.url
        except ValueError:
            return self.url

    def absolute(self, reference: str) -> str:
        try:
            return resolve(self.base_url, reference, self.site_root)
        except ValueError:
            raise PageError(f"{clipped(reference, 200)!r} is not a valid URL.") from None


class Fragment(Page):
    """A piece of markup cut out of a page, parsed so that table rows and cells survive the cut."""

    def __init__(self, page: Page, markup: str) -> None:
        self.context = "div"
        first = _TABLE_TAG.search(markup)
        if first and first[0].lower()[:6] != "<table":
            if first[1] or markup[: first.start()].strip():
                markup = "<table><tr><td>" + markup
            else:
                self.context = {"td": "tr", "th": "tr", "tr": "tbody"}.get(first[2].lower(), "table")
        super().__init__(page.url, markup, "html", page.encoding, page.site_root)
        self.base_url = page.base_url
        self.is_rendered = page.is_rendered
        self.inputs = page.inputs
        self.fetched = page.fetched
        self.placeholders = page.placeholders
        self.filtered_by = page.filtered_by
        self._whole = page

    @cached_property
    def looks(self) -> Looks:
        return self._whole.looks if self._whole.kind == "html" else Looks(self.root, None)

    def parse(self, located: bool) -> Node:
        root = turbohtml.parse_fragment(self.source, self.context, source_locations=located)
        return with_shadows_flattened(root)


def too_large(max_bytes: int) -> str:
    return f"The page is larger than the limit of {max_bytes:,} bytes. In a crawl, DOWNLOAD_MAXSIZE sets it."


def _has_more_elements(source: str, limit: int) -> bool:
    """Counts the start tags, which takes no memory."""
    return len(source) > limit * len("<a>") and any(islice(_START_TAG.finditer(source), limit, None))


def _gunzip(body: bytes, max_bytes: int) -> bytes:
    inflater = zlib.decompressobj(wbits=31)
    try:
        inflated = inflater.decompress(body, max_bytes and max_bytes + 1)
    except zlib.error as error:
        raise PageError(f"The gzip data is damaged: {error}") from None
    if not inflater.eof and not 0 < max_bytes < len(inflated):
        raise PageError("The gzip data is cut off.")
    return inflated


def _decode(body: bytes, content_type: str) -> tuple[str, PageKind, str]:
    """Returns a response's text, kind and encoding."""
    encoding, source = html_to_unicode(content_type, body)
    kind = kind_of(source, content_type)
    if kind == "html":
        return xhtml_as_html(source) if is_xhtml(source, content_type) else source, kind, encoding
    # In JSON and XML, a meta tag is data and declares nothing.
    if _META_TAG.search(body) and (own := html_to_unicode(content_type, _META_TAG.sub(b"", body))[0]) != encoding:
        return body.decode(own, "replace"), kind, own
    return source, kind, encoding
