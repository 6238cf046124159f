"""A fetched page as inert HTML, in which each element carries its number.

It is written anew from the tree, with every text and value escaped, so a browser can't read more into it than we did.
"""

import re
from functools import partial
from html import escape
from urllib.parse import quote

from turbohtml import Doctype, Element, Node, Text, parse

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.urls import image_of, resolve
from wiccap_scrapy.wizard.editing.elements import element_numbers
from wiccap_scrapy.wizard.styles import rewrite_css, scoped_css


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LEFT_OUT = _words("script meta base template embed param source track noembed noframes set animate portal fencedframe")
_STAND_INS = {"object": "span", "applet": "span", "frameset": "body", "xmp": "pre", "plaintext": "pre"}
_VOID = _words("area br col hr img input link wbr basefont bgsound keygen")
_ACTIVE = _words(
    "href xlink:href xml:base src srcset sizes imagesrcset srcdoc data codebase action formaction ping target download "
    "attributionsrc manifest integrity crossorigin referrerpolicy nonce is autofocus autoplay contenteditable inert "
    "popovertarget commandfor loading"
)
_NAME = re.compile(r"[a-zA-Z_][\w:.-]*")
_CUSTOM_TAG = re.compile(r"[a-z]\w*-[\w-]*")
_NOWHERE = "#_"  # A link keeps its look and its place in the tab order.
_AS_TEXT = '<!DOCTYPE html><html lang=""><body><pre style="white-space:pre-wrap;overflow-wrap:anywhere">\n{}</pre>'


def view_of(page: Page) -> str:
    return _View(page).html() if page.kind == "html" else _AS_TEXT.format(escape(page.source))


def asset_address(base: str, site_root: str | None, reference: str, is_style: bool = False) -> str:
    """The address at which the wizard serves a page's asset. It is relative, as the view shares its folder."""
    try:
        url, _, fragment = resolve(base, reference, site_root).partition("#")
    except ValueError:
        return "data:,"
    encoded = partial(quote, safe="", errors="replace")
    address = f"{'style' if is_style else 'asset'}?url={encoded(url)}"
    return f"{address}#{encoded(fragment)}" if fragment else address


def _shadow_styles(page: Page) -> list[str]:
    """Returns the styles of the custom elements' shadow roots, which the page's tree leaves out."""
    if "shadowrootmode" not in page.source:
        return []
    found = []
    for style in parse(page.source, allow_declarative_shadow_roots=False).select("template[shadowrootmode] style"):
        root = style.closest("template[shadowrootmode]")
        if root and isinstance(host := root.parent, Element) and _CUSTOM_TAG.fullmatch(host.tag):
            found.append(scoped_css(style.text, host.tag))
    return list(dict.fromkeys(found))


class _View:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.numbers = element_numbers(page)
        self.route = partial(asset_address, page.base_url, page.site_root)

    def html(self) -> str:
        parts: list[str] = []
        stack: list[Node | str] = list(reversed(self.page.root.children))
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                parts.append(node)
            elif isinstance(node, Text):
                parts.append(escape(node.data, quote=False))
            elif isinstance(node, Element):
                stack += reversed(self._pieces(node))
            elif isinstance(node, Doctype):
                parts.append(node.html)  # It decides whether the page is laid out in quirks mode.
        return "".join([*parts, *(f"<style>{self._css(css)}</style>" for css in _shadow_styles(self.page))])

    def _css(self, css: str) -> str:
        return rewrite_css(css, self.route).replace("<!--", "").replace("<", r"\3c ")

    def _pieces(self, element: Element) -> list[Node | str]:
        tag = element.tag.lower()
        if tag in _LEFT_OUT or (tag == "link" and "stylesheet" not in (element.attr("rel") or "").lower().split()):
            return []
        attributes = self._attributes(element, tag)
        if tag == "noscript" and self.page.is_rendered:
            return []
        if tag in ("iframe", "frame"):
            source = element.attr("src")
            return [f"<span{attributes}>[Frame: {escape(source[:200])}]</span>"] if source else []
        if tag == "style":
            return [f"<style{attributes}>{self._css(element.text)}</style>"]
        tag = _STAND_INS.get(tag, tag) if _NAME.fullmatch(tag) else "span"
        if tag in _VOID:
            return [f"<{tag}{attributes}/>"]
        first_line = "\n" if tag in ("pre", "textarea", "listing") else ""  # A parser drops one.
        return [f"<{tag}{attributes}>{first_line}", *element.children, f"</{tag}>"]

    def _attributes(self, element: Element, tag: str) -> str:
        kept = {"data-wdm": str(self.numbers[element])}
        for name in element.attrs:
            kept |= self._made_inert(tag, name.lower(), element.attr(name) or "")
        if tag == "link":
            kept["rel"] = "alternate stylesheet" if "alternate" in kept["rel"].lower() else "stylesheet"
            if kept.get("media") == "print" and element.attr("onload"):  # A script would have switched it on.
                del kept["media"]
        elif tag == "img" and (source := image_of(element) or element.attr("src")):
            kept["src"] = self._address(source)  # The image that an Item would give, lazy-loaded or not.
        return "".join([f' {name}="{escape(value)}"' for name, value in kept.items()])

    def _made_inert(self, tag: str, name: str, value: str) -> dict[str, str]:
        """What stands for an attribute in the view: nothing, if it could load or run anything by itself."""
        if name == "style":
            return {name: rewrite_css(value, self.route)}
        if name in ("poster", "background") or (name == "src" and tag == "input"):
            return {name: self._address(value)}
        if name in ("href", "xlink:href"):
            if tag in ("a", "area"):
                return {"href": _NOWHERE}
            if tag in ("link", "use", "image") or value.startswith("#"):
                return {"href": self._address(value, tag == "link")}
        if name in _ACTIVE or name.startswith(("on", "data-wdm")) or not _NAME.fullmatch(name):
            return {}
        return {name: value}

    def _address(self, reference: str, is_style: bool = False) -> str:
        is_inline = reference.lstrip()[:5].lower().startswith(("#", "data:"))
        return reference if is_inline else self.route(reference, is_style)
