"""Runs a draft rule over the pages that have been fetched so far, and says what each node found."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from turbohtml import Element

from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.expecting import judged
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import Fetch, NoPage, RowKind, Task
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.locators.base import Finder
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import Scope, SiblingRange, Within
from wiccap_scrapy.rule.model import ByJson, ByPath, ByRegex, Link, Locator, Rule, Step
from wiccap_scrapy.rule.tree import Place, places_in
from wiccap_scrapy.wizard.editing.cuts import Cuts, is_cut
from wiccap_scrapy.wizard.editing.elements import element_numbers
from wiccap_scrapy.wizard.editing.pages import Pages

SAMPLE_PAGES = 3
PAGES_A_NODE = 5
_HIGHLIGHTS = 2000


class Trial:
    def __init__(self, rule: Rule, pages: Pages, focus: Page | None) -> None:
        self.plan = compile_rule(rule)
        self.focus = focus
        self._run(pages, PAGES_A_NODE)
        if focus and focus not in self.pages and self._is_cut_short:
            self._run(pages, None)

    def _run(self, pages: Pages, limit: int | None) -> None:
        run = OfflineRun(self.plan, observer=self._observe, breadth_first=True)
        self.rows = run.rows
        self.pages: list[Page] = []
        self.unfetched: list[Task] = []
        self.failures: dict[int, NoPage] = {}
        self._searches: dict[int, list[tuple[Scope, Sequence[Any]]]] = defaultdict(list)
        self.opened: dict[tuple[int, bytes], Scope] = {}  # The scope of each object, by its node and address.
        self.taken: Counter[int] = Counter()  # The pages that each node's link has led to.
        self._is_cut_short = False
        for task in run.tasks():
            page, owner = pages.peek(task.fetch) if task.fetch.url else None, task.slots[0].node
            if page is not None and page is not self.focus and limit and self.taken[owner] >= limit:
                page, self._is_cut_short = None, True
            if page is None:
                self.unfetched.append(task)
                run.settle(task, NoPage())
                continue
            self.taken[owner] += 1
            if isinstance(page, Page):
                self.pages.append(page)
            page = judged(self.plan, task, page, pages.detects_error_pages)
            if isinstance(page, NoPage):
                self.failures.update((slot.node, page) for slot in task.slots)
            self._settle(run, task, page)

    def _settle(self, run: OfflineRun, task: Task, page: Page | NoPage) -> None:
        known = {node: len(searches) for node, searches in self._searches.items()}
        addresses: dict[int, list[bytes]] = defaultdict(list)
        for row in run.settle(task, page).rows:
            if row.kind == RowKind.OPEN:
                addresses[row.node].append(row.address)
        for node, opened in addresses.items():
            scopes = _scopes_in(self._searches[node][known.get(node, 0) :])
            self.opened.update(((node, address), scope) for address, scope in zip(opened, scopes, strict=False))

    def _observe(self, node: NodePlan, scope: Scope, results: Sequence[Any]) -> None:
        self._searches[node.id].append((scope, results))

    @cached_property
    def nodes(self) -> dict[Place, NodePlan]:
        found: dict[Place, NodePlan] = {(): self.plan.root}
        for place, node in places_in(self.plan.rule.root):
            if place and place[:-1] in found:
                found[place] = next(child for child in found[place[:-1]].children if child.name == node.name)
        return found

    def searches(self, place: Place) -> list[tuple[Scope, Sequence[Any]]]:
        """Returns each scope in which the node was looked for, with its scopes, its values or its fetches."""
        return self.searches_of(self.nodes[place]) if place in self.nodes else []

    def searches_of(self, node: NodePlan) -> list[tuple[Scope, Sequence[Any]]]:
        return self._searches[node.id]

    def scopes(self, place: Place) -> list[Scope]:
        """Returns the scopes in which the node's children are looked for."""
        return _scopes_in(self.searches(place))

    def scopes_of(self, node: NodePlan) -> list[Scope]:
        return _scopes_in(self.searches_of(node))

    def counts(self, place: Place) -> tuple[int, int]:
        """How often it was found, and how often it was tried. A repeating Record counts each match."""
        return self.counts_of(self.nodes[place]) if place in self.nodes else (0, 0)

    def counts_of(self, node: NodePlan) -> tuple[int, int]:
        searches = [results for _, results in self._searches[node.id]]
        if node.parent and len(node.stages) > 1:  # It is searched for on each of its pages, and counts on one.
            left_out = Fetch if node.is_item else Scope
            searches = [results for results in searches if not _any_is(left_out, results)]
        found = [[result for result in results if result is not None] for results in searches]
        if node.node.repetitive:
            return sum(map(len, found)), len(searches)
        return len([each for each in found if each]), len(searches)

    def matches(self, place: Place) -> list[list[int]]:
        """Returns the numbers of each match's elements on the page in focus."""
        if self.focus is None or self.focus.kind != "html":
            return []
        numbers = element_numbers(self.focus)
        found = self.elements_matched(place, self.focus)[:_HIGHLIGHTS]
        numbered = ([numbers[each] for each in match if each in numbers] for match in found)
        return [match for match in numbered if match]

    def elements_matched(self, place: Place, page: Page | None = None) -> list[list[Element]]:
        """Returns the elements of each of the node's matches, on one page or on all."""
        found: list[list[Element]] = []
        for scope, results in self.searches(place):
            if page in (None, scope.page) and results and len(found) < _HIGHLIGHTS:
                found += self.elements_found(self.nodes[place], scope, results)
        return found

    def elements_found(self, node: NodePlan, scope: Scope, results: Sequence[Any]) -> list[list[Element]]:
        if isinstance(results[0], Scope):
            return [elements for result in results[:_HIGHLIGHTS] if (elements := self.elements_of(result))]
        locators = _locators_used(node.node.steps, found_links=isinstance(results[0], Fetch | PageError))
        # A value that is cut from a text has no element of its own, so the last element on its way is shown.
        for finder in _shortened(locators):
            matches = finder.find(scope, node.repeats)
            if any(map(is_cut, matches)):
                self._cuts.locate(scope, matches)
            if found := [each for match in matches if (each := self.elements_of(match))]:
                return found
        return [elements] if node.is_item and (elements := self.elements_of(scope)) else []

    def elements_of(self, scope: Scope) -> list[Element]:
        """Returns the page's elements that a scope covers, also if patterns cut it from the source."""
        return self._cuts.elements_of(scope) if is_cut(scope) else _elements(scope)

    def page_of(self, scope: Scope) -> Page:
        """Returns the fetched page that a scope lies in, also if it was parsed from a cut of that."""
        return (
            scope.page if scope.page in self.pages else next(each for each in self.pages if each.url == scope.page.url)
        )

    @cached_property
    def _cuts(self) -> Cuts:
        cuts = Cuts()
        for node in self.plan.nodes:
            for scope, results in self.searches_of(node):
                cuts.locate(scope, results)
        return cuts

    def wanted(self, place: Place) -> list[Fetch]:
        """The fetches that stand between what has been fetched and this node's content."""
        while place not in self.nodes:
            place = place[:-1]
        node = self.nodes[place]
        for owner in (node, *node.ancestors()):
            tasks = (task for task in self.unfetched if task.fetch.url)
            if found := [t.fetch for t in tasks if any(s.node == owner.id and s.page_number == 1 for s in t.slots)]:
                return found
        return []

    def pages_of(self, place: Place) -> list[Page]:
        """Returns the pages that hold the node's content, or else those on which it was looked for."""
        node = self.nodes.get(place)
        if node is None or not self.searches(place):
            return self.pages_of(place[:-1]) if place else self.pages[:1]
        return list(dict.fromkeys(scope.page for scope, found in self.searches(place) if not _any_is(Fetch, found)))


def page_for(rule: Rule, place: Place, pages: Pages, focus: Page | None) -> Page | NoPage | None:
    """Fetches its way down to a page that shows the node. Returns the failure if a page on the way failed."""
    for _ in range(len(place) + 4):
        trial = Trial(rule, pages, focus)
        known, wanted = trial.pages_of(place), trial.wanted(place)
        if known and (trial.searches(place) or not wanted):
            return focus if focus in known else known[0]
        node = trial.nodes.get(place, trial.plan.root)
        failure = next((trial.failures[n.id] for n in (node, *node.ancestors()) if n.id in trial.failures), None)
        if failure or not wanted:
            return failure
        pages.fetch(spread(wanted, SAMPLE_PAGES))
    return None


def _scopes_in(searches: Sequence[tuple[Scope, Sequence[Any]]]) -> list[Scope]:
    return [each for _, results in searches for each in results if isinstance(each, Scope)]


def _any_is(kind: type, results: Sequence[Any]) -> bool:
    return any(isinstance(result, kind) for result in results)


def _locators_used(steps: tuple[Step, ...], found_links: bool) -> tuple[Locator, ...]:
    """Returns the locators that lead to a node's first link, or else those after its last."""
    locators: list[Locator] = []
    for step in steps:
        if not isinstance(step, Link):
            locators.append(step)
        elif found_links:
            form = [ByPath(step.form.css or "form")] if step.form else []
            return (*locators, *step.locators, *form)
        else:
            locators = []
    return tuple(locators)


def _elements(scope: Scope) -> list[Element]:
    if isinstance(scope, SiblingRange):
        parents = (node.parent for node in scope.nodes if isinstance(node.parent, Element))
        has_text = any(not isinstance(node, Element) and node.text.strip() for node in scope.nodes)
        return list(dict.fromkeys(parents))[:1] if has_text and not scope.elements() else scope.elements()
    return [scope.node] if isinstance(scope, Within) and isinstance(scope.node, Element) else []


@lru_cache(maxsize=256)
def _shortened(locators: tuple[Locator, ...]) -> list[Finder]:
    def ways() -> Iterator[tuple[Locator, ...]]:
        for end in range(len(locators), 0, -1):
            *front, last = locators[:end]
            if isinstance(last, ByPath) and (last.css or last.xpath):
                yield (*front, ByPath(last.css, last.xpath))
            elif not isinstance(last, ByPath | ByRegex | ByJson):
                yield locators[:end]

    return [compile_locators(way) for way in ways()]
