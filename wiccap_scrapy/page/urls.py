"""The address that a link or an image stands for."""

import re
from functools import lru_cache
from urllib.parse import urljoin

from turbohtml import Element, unescape

_LAZY_IMAGE = ("data-src", "data-original", "data-lazy-src", "data-lazy", "data-original-src", "data-echo")
_ORDINARY = frozenset({"src", "alt", "class", "id", "title", "width", "height", "loading"})
_SRCSET_ENTRY = re.compile(r"[\s,]*(\S*[^\s,])(?:,+\s|\s+([\d.]*)[^,]*|,*$)")
_BACKGROUND = re.compile(r"url\(\s*['\"]?([^'\")]+)")
_PLAIN_PATH = re.compile(r"/?(?:[\w%~-][\w.%~+,=-]*+/)*+[\w%~-][\w.%~+,=-]*+/?(?:\?[\w.%~+,=&/-]+)?", re.ASCII)
_ORIGIN_AND_FOLDER = re.compile(r"(https?://[^/?#]+/)(?:[^?#]*/)?")
_ENTITY = re.compile(r"&#?\w+;")


def resolve(base: str, reference: str, site_root: str | None = None) -> str:
    reference = reference.strip()
    if site_root and reference.startswith("/") and base.startswith("file:"):
        # In a saved site, "/" is its folder.
        return "https:" + reference if reference.startswith("//") else urljoin(site_root, "." + reference)
    if _PLAIN_PATH.fullmatch(reference) and (web := _ORIGIN_AND_FOLDER.match(base)):
        # As urljoin would, in a tenth of its time.
        return _normal(web[1]) + reference[1:] if reference[0] == "/" else _normal(web[0]) + reference
    return urljoin(base, reference)


@lru_cache(maxsize=64)
def _normal(folder: str) -> str:
    return urljoin(folder, "x")[:-1]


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
