"""A first name for a picked node."""

from collections.abc import Sequence
from itertools import islice

from turbohtml import Element

from wiccap_scrapy.analysis.text_index import bare
from wiccap_scrapy.infer.field_names import FieldNames
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.words import markup_names, plural, slug, thing_name
from wiccap_scrapy.rule.model import Node
from wiccap_scrapy.wizard.editing.assistants.context import Holder


def own_name(element: Element, default: str) -> str:
    return slug(element.attr("itemprop") or "") or next((name for name, _ in markup_names(element)), default)


def list_names(members: Sequence[Element]) -> tuple[str, str]:
    """Return names for a list's Region and its Record."""
    first = members[0]
    around = [each for each in islice(first.ancestors, 2) if isinstance(each, Element)]
    urls = [link.attr("href") or "" for each in members if (link := each.select_one("a[href]"))]
    if thing := thing_name([first, *around], urls):
        return plural(thing), thing
    name = own_name(first, "record") if len({each.attr("class") for each in members}) < 3 else "record"
    return own_name(around[0], plural(name)) if around else plural(name), name


def item_name(holder: Holder, item: Node, element: Element, values: Sequence[str]) -> str:
    """Return the name that infer would give an Item with these values in the element."""
    if item.type:
        return "link" if item.type == "Link" else "image"
    found = FoundItem(item, {0: tuple(values)}, element, ())
    name = FieldNames([found], {}, in_list=not holder.is_page).chosen[found].text
    is_from_value = any(bare(value) in bare(name) and bare(value) != bare(name) for value in values)  # As in an id.
    if name == "title" or is_from_value:
        return "text" if any(each.name == "title" for each in holder.node.children) else "title"
    return name
