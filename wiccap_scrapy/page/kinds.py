"""Whether a document is HTML, XML or JSON. Its Content-Type decides, unless its content plainly says otherwise."""

import html
import re
from typing import Literal, TypeAlias

from wiccap_scrapy.page.xml import is_well_formed
from wiccap_scrapy.patterns import lazy_pattern

PageKind: TypeAlias = Literal["html", "xml", "json"]

VOID_TAGS = frozenset({"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"})
_HTML_NAMES = """a abbr address article aside audio b big blockquote body button canvas caption center cite code
colgroup dd del details dialog div dl dt em fieldset figcaption figure font footer form h1 h2 h3 h4 h5 h6 head header
html i iframe ins kbd label legend li main mark nav noscript ol optgroup option p picture pre q s samp script section
select small span strike strong style sub summary sup svg table tbody td template textarea tfoot th thead time title
tr tt u ul var video"""
HTML_TAGS = VOID_TAGS | frozenset(_HTML_NAMES.split())

_START = lazy_pattern(
    r"\s*+(<\?xml\s[^>]*>)?(?:\s|<\?[^>]*>|<!--.*?-->)*+<(!doctype\s+)?([\w:.-]+)", re.IGNORECASE | re.DOTALL
)
_FEED_ROOTS = frozenset({"rss", "feed", "rdf:rdf", "urlset", "sitemapindex"})
_XML_TYPE = lazy_pattern(r"\s*[\w.-]+/(?:[\w.+-]+\+)?xml\s*(?:[;,]|$)", re.IGNORECASE)
_JSON_TYPE = lazy_pattern(r"\s*[\w.-]+/(?:[\w.+-]+\+|x-)?json\s*(?:[;,]|$)", re.IGNORECASE)
_TAG_NAME = lazy_pattern(r"<([^\W\d][\w:.]*)[\s/>]")
_LOST_IN_HTML = lazy_pattern(rf"<!\[CDATA\[|</(?:{'|'.join(sorted(VOID_TAGS))}|image)>", re.IGNORECASE)
_XHTML_SYNTAX = lazy_pattern(
    r"""<(?P<empty>[a-zA-Z][\w:-]*+)(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+\s*+/>
    | <!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z) | <!--.*?(?:-->|\Z) | <(?P<raw>script|style)[\s>].*?(?:</(?P=raw)|\Z)""",
    re.DOTALL | re.VERBOSE,
)


def kind_of(source: str, content_type: str = "") -> PageKind:
    """Returns the kind of a document. With no Content-Type, its start and end decide."""
    opening = source[:200].lstrip()
    if opening.startswith(("{", "[")) and source[-200:].rstrip().endswith(("}", "]")):
        return "json"
    start = _START.match(source)
    if start is None:
        return "json" if _JSON_TYPE.match(content_type) and opening[:1] not in ("", "<") else "html"
    root = start[3].lower()
    if root == "html":
        return "html"
    if root in _FEED_ROOTS or start[1]:
        return "xml"
    return "xml" if _XML_TYPE.match(content_type) and _bears_out_xml(source, start[3]) else "html"


def _bears_out_xml(source: str, root: str) -> bool:
    """Whether a document that is served as XML is XML, and not a piece of HTML or a whole but sloppy document."""
    if root.lower() in HTML_TAGS:
        is_foreign = _LOST_IN_HTML.search(source) or not HTML_TAGS.issuperset(_TAG_NAME.findall(source.lower()))
        return bool(is_foreign) and root != "div" and is_well_formed(source)
    is_whole = source.rstrip().endswith(f"</{root}>")
    return not is_whole or bool(_LOST_IN_HTML.search(source)) or is_well_formed(source)


def is_xhtml(source: str, content_type: str) -> bool:
    """Whether a browser would read this HTML with its XML parser."""
    return bool(_XML_TYPE.match(content_type)) and "http://www.w3.org/1999/xhtml" in source


def xhtml_as_html(source: str) -> str:
    """Respells what HTML would misread: an empty element such as <script/>, and CDATA."""

    def respell(match: re.Match[str]) -> str:
        if match["text"] is not None:
            return html.escape(match["text"], quote=False)
        if match["empty"] and match["empty"] not in VOID_TAGS:
            return f"{match[0][:-2]}></{match['empty']}>"
        return match[0]

    return _XHTML_SYNTAX.sub(respell, source)
