"""Finds again the part of a page that a Section, a Region or a single Record is confined to."""

from collections import Counter
from collections.abc import Iterator, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.labels import strip_colons
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.repair.columns import PairedScopes
from wiccap_scrapy.repair.edits import NodeDraft
from wiccap_scrapy.repair.findings import Result
from wiccap_scrapy.repair.lists import records_in
from wiccap_scrapy.rule.model import ByPath, Locator

# A new container has nearly all the old texts that any element has, and at least some of those that there were.
_NEARLY_ALL, _SOME = 0.95, 0.3


def container_attempts(draft: NodeDraft, stage: int, paired: PairedScopes) -> Iterator[tuple[NodeDraft, PairedScopes]]:
    """Yields the node with its old locator, a new one, and none, each with the scopes that it then gives."""
    locators = draft.locators[stage]
    olds = _first_in_each(paired.old.scopes, locators)
    standing = _narrowed(paired, olds, locators)
    if not olds or 2 * len(standing.new.scopes) * len(paired.old.scopes) > len(olds) * len(paired.new.scopes):
        yield draft, standing
    if olds:
        for new in (*_containers_like(olds, paired), ()):
            result = Result.of("mended", "found_by_texts" if new else "needs_no_locator")
            yield draft.told(result).with_locators(stage, new), _narrowed(paired, olds, new)


def _narrowed(paired: PairedScopes, olds: dict[int, Scope], locators: Sequence[Locator]) -> PairedScopes:
    news = _first_in_each(paired.new.scopes, locators)
    old_numbers, new_numbers = ({number: place for place, number in enumerate(found)} for found in (olds, news))
    pairs = {old_numbers[a]: new_numbers[b] for a, b in paired.pairs.items() if a in olds and b in news}
    return PairedScopes.of(list(olds.values()), list(news.values()), pairs)


def _first_in_each(scopes: Sequence[Scope], locators: Sequence[Locator]) -> dict[int, Scope]:
    if not locators:
        return dict(enumerate(scopes))
    lists = records_in(scopes, locators, siblings=False, every=False)
    return {number: found[0] for number, found in enumerate(lists) if found}


def _containers_like(olds: dict[int, Scope], paired: PairedScopes) -> Iterator[tuple[Locator, ...]]:
    """Yields a selector for the element with the old part's texts and little else, if all samples agree on one."""
    wanted = {
        paired.new.indexes[new]: [element]
        for old, new in list(paired.pairs.items())[:8]
        if old in olds and (element := _holder(TextIndex(olds[old]), paired.new.indexes[new]))
    }
    fit = fit_selector(wanted, first_only=True)
    if fit and fit.accuracy == 1:
        yield (ByPath(css=fit.css),)


def _holder(old: TextIndex, new: TextIndex) -> Element | None:
    pieces = set(map(strip_colons, old.pieces))
    shared: dict[Element, set[str]] = {}
    sizes = Counter[Element]()
    for chunk, piece in zip(new.chunks, map(strip_colons, new.pieces), strict=True):
        for element in new.ancestors(chunk):
            sizes[element] += 1
            if piece in pieces:
                shared.setdefault(element, set()).add(piece)
    most = max(map(len, shared.values()), default=0)
    # One text says nothing of where the others have gone.
    whole = [
        element for element, found in shared.items() if len(found) >= max(_NEARLY_ALL * most, 2, _SOME * len(pieces))
    ]
    return min(whole, key=sizes.__getitem__, default=None)
