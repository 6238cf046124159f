"""The address that a link or an image stands for."""

import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urljoin

from ada_url import check_url, join_url, normalize_url
from turbohtml import Element, unescape

from wiccap_scrapy.page.charsets import encode_query

_LAZY_IMAGE = ("data-src", "data-original", "data-lazy-src", "data-lazy", "data-original-src", "data-echo")
_ORDINARY = frozenset({"src", "alt", "class", "id", "title", "width", "height", "loading"})
_SRCSET_ENTRY = re.compile(r"[\s,]*(\S*[^\s,])(?:,+\s|\s+([\d.]*)[^,]*|,*$)")
_BACKGROUND = re.compile(r"url\(\s*['\"]?([^'\")]+)")
_PLAIN_QUERY = re.compile(r"\?[\w.%~+,=&/-]+", re.ASCII)
_PLAIN_LINK = re.compile(
    r"((?:https?:)?//[\w.-]++(?::\d++)?/|/|(?:\.\.?/)*+)"
    rf"((?:[\w%~-][\w.%~+,=-]*+/?)++(?:{_PLAIN_QUERY.pattern})?)",
    re.ASCII,
)
_SENT_AS_IT_IS = re.compile(
    r"https?://(?:(?:[a-z0-9-]++\.)*+[a-z]++|127\.0\.0\.1)(?::(?!80/|443/)[1-9]\d{0,3}+|:[1-5]\d{4})?"
    r"/(?:(?!%2[eE])[\w%~-][\w.%~+,=-]*+/?)*+(?:\?[\w.%~+,=&/-]++)?",
    re.ASCII,
)
_ODD_START = re.compile(r"https?:(?!//[^/])", re.IGNORECASE)
_NO_BREAKS = str.maketrans("", "", "\t\n\r")
_PADDING = "".join(map(chr, range(0x21)))
_ORIGIN_AND_FOLDER = re.compile(r"(https?://[^/?#\\]+/)(?:[^?#]*/)?+(?![.%]|[^?#]*\\)")
_origin_and_folder = lru_cache(maxsize=8)(_ORIGIN_AND_FOLDER.match)
_ENTITY = re.compile(r"&#?\w+;")


def resolve(base: str, reference: str, site_root: str | None = None) -> str:
    """Returns the address that a browser makes of a link, spelled as the page spells it wherever that means the same.

    Output, Keys and recordings hold this spelling. `request_url` gives the one that is sent.
    """
    reference = reference.strip(_PADDING)
    if site_root and reference.startswith(("/", "\\")) and base.startswith("file:"):
        # In a saved site, "/" is its folder.
        names_host = reference[1:].startswith(("/", "\\"))
        return _join("https://host/", reference) if names_host else _join(site_root, "." + reference)
    if (plain := _PLAIN_LINK.fullmatch(reference)) and (web := _origin_and_folder(base)):
        # As _join would, in a small part of its time, since a site's links begin in few ways.
        start, rest = plain.groups()
        return _joined_start(web[1] if start[:1] in ("/", "h") else web[0], start) + rest
    if _PLAIN_QUERY.fullmatch(reference):
        return _joined_start(base.partition("?")[0], "?") + reference[1:]
    return _join(base, reference)


@lru_cache(maxsize=256)
def _joined_start(base: str, start: str) -> str:
    return _join(base, f"{start}x")[:-1]


def _join(base: str, reference: str) -> str:
    try:
        standard = _without_empty_ends(join_url(base, reference))
    except ValueError:
        spelled = urljoin(base, reference)
        if check_url(base) and check_url(spelled):  # urljoin takes "http://" for the page itself.
            raise
        return spelled
    with suppress(ValueError):
        spelled = _without_empty_ends(urljoin(base, reference))
        if spelled == standard or (_has_plain_slashes(spelled) and normalize_url(spelled) == standard):
            return spelled
    # The query stays as it was written, since only the request knows its encoding.
    query = reference.partition("#")[0].partition("?")[2].translate(_NO_BREAKS)
    address, mark, fragment = standard.partition("#")
    return f"{address.partition('?')[0]}?{query}{mark}{fragment}" if query else standard


def _has_plain_slashes(url: str) -> bool:
    path = url.partition("?")[0]
    return "\\" not in path and not _ODD_START.match(path)


def _without_empty_ends(url: str) -> str:
    """Drops a "?" or a "#" that has nothing after it. Versions of Python differ on these."""
    address, _, fragment = url.partition("#")
    path, _, query = address.partition("?")
    return (address if query else path) + (f"#{fragment}" if fragment else "")


def is_hash_route(here: str, link: str) -> bool:
    """Whether a link names another view of the same document, as `#/item/3`, `#!about` and `#page=2` do."""
    address, _, fragment = link.partition("#")
    return bool(fragment and re.search(r"^!.|.[/=]|/.|\d", fragment)) and address in ("", here.partition("#")[0])


def is_sent_as_it_is(url: str) -> bool:
    """A quick test that passes for most addresses, and only for those that `request_url` would not change."""
    return bool(_SENT_AS_IT_IS.fullmatch(url))


def request_url(url: str, encoding: str) -> str:
    """Returns a web address as Chromium sends it from a page in `encoding`. Raises ValueError if it is not valid."""
    address, _, fragment = url.strip(_PADDING).partition("#")
    path, _, query = address.partition("?")
    path, _, rest = normalize_url(f"{path}?{encode_query(query, encoding)}#{fragment}").partition("?")
    return _without_empty_ends(f"{path.replace('|', '%7C')}?{rest}")  # Chromium escapes |, unlike the standard.


def unescape_url(markup: str) -> str:
    """Decodes entities as in an attribute, where "&copy=1" is a parameter and not an entity."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), markup)


def link_of(element: Element) -> str | None:
    if (href := element.attr("href")) is not None:
        return href
    if element.tag in ("iframe", "frame", "meta"):
        return element.attr("src") or element.attr("content")
    anchor = element.select_one("a[href], area[href]") or element.closest("a[href]")
    return anchor.attr("href") if anchor else None


def image_of(element: Element) -> str | None:
    """Returns the address of the element's image, and looks past the placeholders of lazy loading."""
    if element.tag == "img" and _ORDINARY.issuperset(element.attrs):
        source = element.attr("src") or ""
        if source.strip() and "data:" not in source:
            return source
    for candidate in _image_holders(element):
        for address in _image_addresses(candidate):
            if address and address.strip() and not address.lstrip().startswith("data:"):
                return address
    return element.attr("href")


def _image_holders(element: Element) -> list[Element]:
    candidates = [element, *element.select("img"), *element.select("source, [style]")]
    if element.tag == "img" and isinstance(parent := element.parent, Element) and parent.tag == "picture":
        candidates += parent.select("source")
    beside = next((node for node in element.next_siblings if isinstance(node, Element)), None)
    if beside and beside.tag == "noscript":
        candidates += beside.select("img")
    return candidates


def _image_addresses(element: Element) -> tuple[str | None, ...]:
    """Returns each place where the element may name an image, the most trusted first."""
    background = _BACKGROUND.search(element.attr("style") or "")
    return (
        *map(element.attr, _LAZY_IMAGE),
        _largest(element.attr("data-srcset")),
        element.attr("src"),
        _largest(element.attr("srcset")),
        element.attr("content") or element.attr("href") if element.tag in ("meta", "link") else None,
        background and background[1],
    )


def _largest(srcset: str | None) -> str | None:
    entries = _SRCSET_ENTRY.findall(srcset or "")
    return max(entries, key=lambda entry: int(entry[1].partition(".")[0] or 1))[0] if entries else None
