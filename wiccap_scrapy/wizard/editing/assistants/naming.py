"""A first name for a picked node."""

from turbohtml import Element

from wiccap_scrapy.analysis.text_index import bare
from wiccap_scrapy.analysis.value_kinds import kind_of
from wiccap_scrapy.infer.words import markup_names, slug
from wiccap_scrapy.rule.model import ByLabel, Node


def own_name(element: Element, default: str) -> str:
    return slug(element.attr("itemprop") or "") or next((name for name, _ in markup_names(element)), default)


def item_name(item: Node, element: Element, value: str) -> str:
    if item.type:
        return "link" if item.type == "Link" else "image"
    labels = [slug(step.label) for step in item.steps if isinstance(step, ByLabel)]
    wrappers = [above for above in list(element.ancestors)[:2] if above.text.strip() == element.text.strip()]
    names = [own_name(each, "") for each in (element, *wrappers) if isinstance(each, Element)]
    names = [name for name in names if bare(value) not in bare(name) or bare(value) == bare(name)]  # As in an id.
    kind = kind_of([value])
    by_tag = "title" if element.closest("a, h1, h2, h3, h4") else kind.name if kind else "text"
    return next(filter(None, [*labels[-1:], *names]), by_tag)
