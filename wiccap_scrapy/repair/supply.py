"""The old and new pages of each kind, level by level down the site."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.monitor.drift.samples import PageType
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.refusals import looks_like_refusal
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.repair.sheet import Sides
from wiccap_scrapy.repair.words import all_tokens

_SAMPLES = 5


class Sample(NamedTuple):
    fetch: Fetch
    old: Page
    new: Page | None = None  # If it was given, and is not to be fetched.


@dataclass(frozen=True)
class Level:
    sides: Sides | None = None
    reason: str = ""  # Why there are none.
    turned_away: Sequence[Page] = ()  # What came in place of the pages.
    is_unreachable: bool = False


@dataclass
class Supply:
    samples: Mapping[PageType, Sequence[Sample]]
    read_old: Callable[[Fetch], Page | NoPage]
    read_new: Callable[[Sequence[Fetch]], Sequence[Page | NoPage]]
    notes: list[str] = field(default_factory=list)
    _read: dict[Fetch, Page | NoPage] = field(default_factory=dict)

    def level(self, page_type: PageType, moves: Sequence[tuple[Fetch, Fetch | None]], fresh: Sequence[Fetch]) -> Level:
        """`moves` are the old links to such pages, each with what it has become. `fresh` are all the new links."""
        samples = list(self.samples.get(page_type, ()))
        for fetch, _ in [] if samples else sorted(moves, key=lambda move: move[1] is None)[:_SAMPLES]:
            samples += [Sample(fetch, page) for page in [self.read_old(fetch)] if isinstance(page, Page)]
        if not samples:
            return Level(reason="There is no old sample of its page.")
        known = {(old.url, old.body): new for old, new in moves if new}
        has_moved = any(new and (old.url, old.body) != (new.url, new.body) for old, new in moves)
        wanted = [
            None if new else known.get((fetch.url, fetch.body), None if has_moved else fetch)
            for fetch, _, new in samples
        ]
        self._fetch([fetch for fetch in wanted if fetch])
        answers = [sample.new or (fetch and self._read[fetch]) for sample, fetch in zip(samples, wanted, strict=True)]
        room = len(samples) - sum(isinstance(answer, Page) for answer in answers)
        self._fetch(spare := [fetch for fetch in dict.fromkeys(fresh) if fetch not in wanted][:room])
        return self._level([sample.old for sample in samples], [*answers, *(self._read[fetch] for fetch in spare)])

    def is_given(self, page_type: PageType) -> bool:
        return any(sample.new for sample in self.samples.get(page_type, ()))

    def _fetch(self, fetches: Sequence[Fetch]) -> None:
        if unread := [fetch for fetch in dict.fromkeys(fetches) if fetch not in self._read]:
            self._read.update(zip(unread, self.read_new(unread), strict=True))

    def _level(self, olds: Sequence[Page], answers: Sequence[Page | NoPage | None]) -> Level:
        pages = {number: answer for number, answer in enumerate(answers) if isinstance(answer, Page)}
        refused = {n: page for n, page in pages.items() if _is_no_sample(page, olds[min(n, len(olds) - 1)])}
        self.notes += [
            f"{page.url} was left out: it is empty, damaged, or a block or error page." for page in refused.values()
        ]
        usable = [number for number in pages if number not in refused]
        if usable:
            pairs = {number: place for place, number in enumerate(usable) if number < len(olds)}
            return Level(Sides.of(list(map(WholePage, olds)), [WholePage(pages[number]) for number in usable], pairs))
        if refused:
            return Level(
                reason="Its new pages are empty, damaged, or block or error pages. Repair again when the site answers.",
                turned_away=list(refused.values()),
            )
        reason = next((answer.reason for answer in answers if isinstance(answer, NoPage) and answer.reason), None)
        return Level(
            reason=f"Its page can't be had: {reason}" if reason else "There is no new sample of its page.",
            is_unreachable=bool(reason),
        )


def _is_no_sample(new: Page, old: Page) -> bool:
    try:
        if not new.source.strip() or (looks_like_refusal(new) and not looks_like_refusal(old)):
            return True
        ours, theirs = (all_tokens(WholePage(page).text()) for page in (old, new))
    except PageError:
        return True
    return len(ours) >= 40 and len(theirs) < 0.3 * len(ours) and len(ours & theirs) < 0.35 * max(len(theirs), 1)
