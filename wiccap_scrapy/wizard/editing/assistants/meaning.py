"""Which value a click with Extract Item means: a text, the larger text that it is a part of, or an address."""

import re

from turbohtml import Element, Text

from wiccap_scrapy.analysis.counterparts import Route
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.series import is_paragraph
from wiccap_scrapy.analysis.signatures import exact_signature, full_signature
from wiccap_scrapy.locators.by_path import Css
from wiccap_scrapy.page.text import collapse, text_of
from wiccap_scrapy.rule.model import Node
from wiccap_scrapy.wizard.editing.assistants.context import OTHER_SCOPES, Holder

_TEMPLATE_SHARE = 0.8  # Words that more of the values have than this are the template's.
_WRITTEN_BLOCKS = ":scope > :is(ul, ol, table, figure):not([class])"
_ENOUGH = 3  # Other Records. In fewer, the number of paragraphs may be the same by chance.


def own_link(element: Element) -> Element | None:
    """Return the link round the element or, if it holds little else, the one link in it."""
    inside = element.select("a[href]")
    is_all_link = len(inside) == 1 and text_of(inside[0].children) == text_of(element.children)
    return inside[0] if is_all_link else element.closest("a[href]")


def whole_value(holder: Holder, element: Element) -> Element:
    """Return the term or the definition of which the element is only the markup, or else the element."""
    around = next((above for above in holder.index.ancestors(element) if above.tag in ("dt", "dd")), None)
    if around is None or holder.is_page or element.closest("a[href]"):
        return element
    text = text_of(element.children)
    if around.tag == "dt":
        return around if text == (without_permalink(around) or text_of(around.children)) else element
    is_prose = exact_signature(element) == ("p",) and element.parent == around and text.endswith((".", ":"))
    return around if is_prose else element


def prose_around(holder: Holder, element: Element, taken: set[str]) -> Element | None:
    """Return the element that holds a clicked paragraph and the rest of its text, as the body of a post does."""
    box = element.parent
    if not is_paragraph(element) or not isinstance(box, Element) or box.tag == "body" or box == holder.index.root:
        return None
    if box not in holder.entry.routes or box.select_one("h1"):
        return None
    parts = [text for each in box.select(":scope > *") if (text := text_of(each.children))]
    if not taken.isdisjoint(parts):
        return None
    route = holder.entry.routes[element]
    paragraphs = [each for each in holder.entry.twins(route) if each.parent == box and is_paragraph(each)]
    if len(paragraphs) < 2:
        is_written = box.select_one("pre, blockquote") or (holder.is_page and box.select_one(_WRITTEN_BLOCKS))
        return box if parts[0] == text_of(element.children) and (is_written or _is_alone(element)) else None
    return None if _are_fields(holder, route) else box


def _are_fields(holder: Holder, route: Route) -> bool:
    """Tell whether every Record has equally many of these paragraphs, so that each is a field of its own."""
    counts = [len(each.twins(route)) for each in holder.other_entries]
    return not holder.is_page and len(counts) >= _ENOUGH and set(counts) == {len(holder.entry.twins(route))}


def _is_alone(element: Element) -> bool:
    return element.parent is not None and element.parent.text.strip() == element.text.strip()


def without_permalink(element: Element) -> str | None:
    """Return the element's text without a last sign such as ¶ that links to it, if it has one."""
    links, text = element.select(":scope > a[href^='#']"), text_of(element.children)
    sign = text_of(links[-1].children) if links else ""
    return text.removesuffix(sign).strip() if re.fullmatch(r"\W", sign) and text.endswith(sign) else None


def address_meant(
    holder: Holder, element: Element, text: str | None, planned: Node | None, taken: set[str]
) -> tuple[str, Element] | None:
    """Return the Item's type and its element, if the click is for the address of an image or a link."""
    wanted = (planned.type or "").capitalize() if planned else ""
    shown = text_of(element.children)
    image = element if element.tag == "img" else element.select_one("img")
    if image and (wanted == "Image" or (not shown and wanted != "Link")):
        return "Image", image
    link = own_link(element)
    if wanted == "Link":
        link = link or element.select_one("a[href]")
    elif planned or not link or not (shown in taken or _is_button(link, holder)):
        return None
    return ("Link", link) if link and not text else None


def _is_button(link: Element, holder: Holder) -> bool:
    """Tell whether the link says the same in every Record, so that only its address is data."""
    label, kind = text_of(link.children), full_signature(link)
    beside = spread([scope for scope in holder.peers if scope.page is holder.scope.page], OTHER_SCOPES)
    found = (Css("a[href]").select(scope.tree()) for scope in beside)
    texts = [[text_of(each.children) for each in links if full_signature(each) == kind] for links in found]
    return not label or sum(label in each for each in texts) > max(1, _TEMPLATE_SHARE * sum(map(bool, texts)))


def own_text(element: Element, taken: set[str], is_record: bool) -> str | None:
    """Return the element's bare text, if that alone is meant, as it is beside a title that is an Item already."""
    own = [collapse(node.data) for node in element.children if isinstance(node, Text)]
    inner = {text_of(each.children) for each in element.select("*")[:50]} - {""}
    longest = max(own, key=len, default="")
    return longest if inner and any(map(str.isalnum, longest)) and (is_record or inner & taken) else None
