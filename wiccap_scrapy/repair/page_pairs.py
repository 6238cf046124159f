"""Gathers pairs of an old page and a new one, for each page type of the site."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wiccap_scrapy.engine.work import Fetch, NoPage, Rendering
from wiccap_scrapy.fetch.saved_site import SavedSites
from wiccap_scrapy.fetch.source import PageSource
from wiccap_scrapy.monitor.drift.samples import PageType
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.page.verdict import judge
from wiccap_scrapy.repair.columns import PairedScopes
from wiccap_scrapy.repair.findings import Reason
from wiccap_scrapy.repair.words import all_tokens

Move = tuple[Fetch, Fetch | None]  # An old link, with the one that it has become.

_SAMPLES = 5


class PagePair(NamedTuple):
    fetch: Fetch
    old: Page
    new: Page | None = None  # If it was given, and is not to be fetched.


class PairedPages(NamedTuple):
    """The old and new pages of one page type, or the reason why there are none."""

    scopes: PairedScopes | Reason
    refused: Sequence[Page] = ()  # What came in place of the pages.
    was_acted: bool = False  # A browser has just waited and acted on them as the rule says.

    @property
    def is_unreachable(self) -> bool:
        return isinstance(self.scopes, Reason) and self.scopes.code == "page_unreachable"


class PagePairs:
    """Pairs pages as a repair goes down the site. It fetches each new page once."""

    def __init__(self, samples: Mapping[PageType, Sequence[PagePair]], old: PageSource, new: PageSource) -> None:
        self.samples, self.old_site, self.new_site = samples, old, new
        self.left_out: list[str] = []
        self._answers: dict[Fetch, Page | NoPage] = {}
        self._bare: set[Fetch] = set()  # They could be had only without their WaitFor and actions.

    def is_given(self, page_type: PageType) -> bool:
        return any(sample.new for sample in self.samples.get(page_type, ()))

    def of_type(self, page_type: PageType, moves: Sequence[Move] = (), fresh: Sequence[Fetch] = ()) -> PairedPages:
        """Returns the pages of a type. `moves` are the old links to them, and `fresh` are all the new links."""
        samples = self.samples.get(page_type) or self._read_old(moves)
        if not samples:
            return PairedPages(Reason("no_old_page", {}))
        wanted = _new_fetches(samples, moves)
        self.fetch([fetch for fetch in wanted if fetch])
        answers = [each.new or (fetch and self._answers[fetch]) for each, fetch in zip(samples, wanted, strict=True)]
        missing = sum(not isinstance(answer, Page) for answer in answers)
        answers += self.fetch([fetch for fetch in dict.fromkeys(fresh) if fetch not in wanted][:missing])
        was_acted = not isinstance(self.new_site, SavedSites) and self._bare.isdisjoint([*wanted, *fresh])
        return self._pair([sample.old for sample in samples], answers)._replace(was_acted=was_acted)

    def _read_old(self, moves: Sequence[Move]) -> list[PagePair]:
        fetches = [old for old, _ in sorted(moves, key=lambda move: move[1] is None)[:_SAMPLES]]
        answers = zip(fetches, self.old_site.fetch(fetches), strict=True)
        return [PagePair(fetch, page) for fetch, page in answers if isinstance(page, Page)]

    def fetch(self, fetches: Sequence[Fetch]) -> list[Page | NoPage]:
        """Returns the new pages. One on which the browser's work fails is fetched again without that."""
        if unread := [fetch for fetch in dict.fromkeys(fetches) if fetch not in self._answers]:
            self._answers.update(zip(unread, self.new_site.fetch(unread), strict=True))
        acting = [fetch for fetch in unread if fetch.rendering not in (None, Rendering())]
        if failed := [fetch for fetch in acting if isinstance(self._answers[fetch], NoPage)]:
            bare = self.new_site.fetch([fetch._replace(rendering=Rendering()) for fetch in failed])
            self._answers.update(zip(failed, bare, strict=True))
            self._bare.update(failed)
        return [self._answers[fetch] for fetch in fetches]

    def _pair(self, olds: Sequence[Page], answers: Sequence[Page | NoPage | None]) -> PairedPages:
        """Pairs the old pages with the usable answers, in order. Further answers stay unpaired."""
        pages = {number: answer for number, answer in enumerate(answers) if isinstance(answer, Page)}
        refused = {n: page for n, page in pages.items() if _is_no_sample(page, olds[min(n, len(olds) - 1)])}
        self.left_out += [page.url for page in refused.values()]
        if usable := {number: WholePage(page) for number, page in pages.items() if number not in refused}:
            pairs = {number: position for position, number in enumerate(usable) if number < len(olds)}
            return PairedPages(PairedScopes.of(list(map(WholePage, olds)), list(usable.values()), pairs))
        if refused:
            return PairedPages(Reason("pages_refused", {}), list(refused.values()))
        cause = next((answer.reason for answer in answers if isinstance(answer, NoPage) and answer.reason), None)
        return PairedPages(Reason("page_unreachable", {"cause": cause}) if cause else Reason("no_new_page", {}))


def _new_fetches(samples: Sequence[PagePair], moves: Sequence[Move]) -> list[Fetch | None]:
    """Returns how to fetch each sample's new page. Once any link has moved, no old address is trusted."""
    known = {(old.url, old.body): new for old, new in moves if new}
    has_moved = any(new and (old.url, old.body) != (new.url, new.body) for old, new in moves)
    return [None if new else known.get((old.url, old.body), None if has_moved else old) for old, _, new in samples]


def _is_no_sample(new: Page, old: Page) -> bool:
    try:
        if not new.source.strip() or (judge(new) and not judge(old)):
            return True
        ours, theirs = (all_tokens(WholePage(page).text()) for page in (old, new))
    except PageError:
        return True
    return len(ours) >= 40 and 3 * len(theirs) < len(ours) and 3 * len(ours & theirs) < max(len(theirs), 1)
