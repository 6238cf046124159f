"""A rule from pages of one kind, with no examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.infer.aligner import BUDGET, Aligner
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.found import FoundItem, FoundList
from wiccap_scrapy.infer.grammar import Part, notation
from wiccap_scrapy.infer.known_names import Named, known_names, structured_names
from wiccap_scrapy.infer.labeler import Labeler
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.infer.wrapper import Wrapper
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.model import ByLabel, Node, Rule

_MINOR_LIST = 0.08  # Of the longest list's text.
_PAGED_LIST = 0.25  # Of the pages' own text.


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
    """Infers a rule. `named` has other sources in which the same values have names, each with where it is from."""
    pages = list({page.source: page for page in reversed(pages)}.values())[::-1]
    aligner = Aligner(SampleTrees(pages), budget)
    parts = aligner.grammar()
    scopes = Scopes(dict(enumerate(map(WholePage, pages))), are_pages=True)
    content = Wrapper(aligner, parts, scopes).found
    longest = max((found.length for found in content if isinstance(found, FoundList)), default=0)
    if len(pages) == 1:  # With nothing to compare it to, only its size tells a list from a menu.
        content = [found for found in content if _is_major(found, _MINOR_LIST * longest)]
    known = known_names([*named, *(("the page's structured data", structured_names(page)) for page in pages)])
    nodes = list(Labeler(known).nodes(content))
    main = _main_list(nodes, content)
    if main is not None and longest > _PAGED_LIST * _data_length(aligner.samples):
        next_links = (find_next(scopes.text_index(page)) for page in scopes.scopes)
        nodes[main] = replace(nodes[main], next=next(filter(None, next_links), None))
    warnings = [
        "A part of the pages was too irregular to align within the work budget, and is one coarse field: "
        + repr(field.members[0].value[:60])
        for field in aligner.coarse[:5]
        if field.members
    ]
    rule = Rule(Node("Wiccap", name, children=tuple(nodes)))
    return Inferred(rule, parts, None if main is None else nodes[main].name, tuple(warnings))


def _main_list(nodes: list[Node], content: list[FoundItem | FoundList]) -> int | None:
    """The position among the nodes of the Region with the most text."""
    regions = [position for position, node in enumerate(nodes) if node.kind == "Region"]
    lengths = [found.length for found in content if isinstance(found, FoundList)]
    return regions[lengths.index(max(lengths))] if lengths else None


def _data_length(samples: SampleTrees) -> int:
    return sum(len(chunk.text) for root in samples.roots for chunk in root.texts if chunk.text not in samples.recurring)


def _is_major(found: FoundItem | FoundList, min_length: float) -> bool:
    """Whether a part of a lone page is worth keeping: a long enough list, or a single value with a plain locator."""
    if isinstance(found, FoundList):
        return found.length >= min_length
    if found.node.multiple:
        return sum(map(len, found.all_values)) >= min_length
    is_plain = len(found.node.steps) == 1 and (not found.labels or isinstance(found.node.steps[0], ByLabel))
    return is_plain or min_length == 0
