"""A rule from pages of one kind, with no examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.infer.aligner import BUDGET, Acme
from wiccap_scrapy.infer.boxes import Samples
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Part, notation
from wiccap_scrapy.infer.known_names import Named, known_names, structured_names
from wiccap_scrapy.infer.labeler import Labeler
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.wrapper import Wrapper
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByLabel, Node, Rule

_MINOR_LIST = 0.08


@dataclass(frozen=True)
class Inferred:
    rule: Rule  # Its root has no link yet, and no children if the pages hold no data.
    parts: Sequence[Part]
    main_list: str | None  # The name of the Region with the most text.
    warnings: tuple[str, ...]

    @property
    def grammar(self) -> str:
        return notation(self.parts)


def infer(
    pages: Sequence[Page], name: str = "Site", named: Iterable[tuple[str, Named]] = (), budget: int = BUDGET
) -> Inferred:
    """`named` has other sources in which the same values have names, each with a word for where it is from."""
    pages = list({page.source: page for page in reversed(pages)}.values())[::-1]
    samples = Samples(pages)
    acme = Acme(samples, budget)
    parts = acme.infer()
    scopes = Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True)
    content = Wrapper(acme).content(parts, scopes)
    heaviest = max((found.weight for found in content if isinstance(found, FoundList)), default=0)
    if len(pages) == 1:  # With nothing to compare it to, only its size tells a list from a menu.
        content = [found for found in content if _weight(found) >= _MINOR_LIST * heaviest]
    known = known_names([*named, *(("the page's structured data", structured_names(page)) for page in pages)])
    nodes = list(Labeler(known).nodes(content))
    weights = iter(found.weight for found in content if isinstance(found, FoundList))
    main = next(
        (index for index, node in enumerate(nodes) if node.kind == "Region" and next(weights) == heaviest), None
    )
    if main is not None and heaviest > 0.25 * sum(
        len(chunk.text) for root in samples.roots for chunk in root.texts if chunk.text not in samples.recurring
    ):
        nodes[main] = replace(
            nodes[main], next=next(filter(None, (find_next(scopes.surface(n)) for n in range(len(pages)))), None)
        )
    warnings = [
        "A part of the pages was too irregular to align within the work budget, and is one coarse field: "
        + repr(field.members[0].value[:60])
        for field in acme.coarse[:5]
        if field.members
    ]
    return Inferred(
        Rule(Node("Wiccap", name, children=tuple(nodes))),
        parts,
        None if main is None else nodes[main].name,
        tuple(warnings),
    )


def _weight(found: FoundItem | FoundList) -> float:
    if isinstance(found, FoundList):
        return found.weight
    if found.node.multiple:
        return sum(len(value) for values in found.values.values() for value in values)
    is_plain = len(found.node.steps) == 1 and (not found.labels or isinstance(found.node.steps[0], ByLabel))
    return float("inf") if is_plain else 0
