"""Goes down a rule, and mends each node in the scopes that its mended parent gives."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.repair.browsing import Moved, mend_browsing
from wiccap_scrapy.repair.columns import PairedScopes
from wiccap_scrapy.repair.containers import container_attempts
from wiccap_scrapy.repair.edits import NodeDraft, next_change, switched_off, with_browsing
from wiccap_scrapy.repair.findings import UNCHANGED, NodeFinding, Repair, Result, gravest
from wiccap_scrapy.repair.items import mend_item
from wiccap_scrapy.repair.links import mend_link, moved_address
from wiccap_scrapy.repair.lists import mend_list
from wiccap_scrapy.repair.next_pages import mend_next, mend_template
from wiccap_scrapy.repair.page_pairs import Move, PagePairs, PairedPages
from wiccap_scrapy.repair.reading import cut_columns
from wiccap_scrapy.rule.model import ByPath, Link, Locator, Next, Node
from wiccap_scrapy.rule.tree import places_in


def repair(plan: Plan, pages: PagePairs) -> Repair:
    """Returns a finding for each node of the plan, with the changes that mend it."""
    start = pages.of_type((plan.root.path, 1), [(plan.start, plan.start)])
    findings = _Walk(plan, pages).behind(NodeDraft.of(plan.root, ()), 1, start)
    return Repair(plan.rule, findings, list(dict.fromkeys(pages.left_out)))


class _Walk:
    def __init__(self, plan: Plan, pages: PagePairs) -> None:
        self.pages = pages
        self.places = {id(node): place for place, node in places_in(plan.rule.root)}
        self.moves: list[Moved] = []  # Of the nodes on the page at hand.
        self.values = next((stage.link.values for node in plan.nodes for stage in node.stages if stage.link), {})

    def behind(self, draft: NodeDraft, stage: int, pages: PairedPages) -> list[NodeFinding]:
        """Mends a node on the pages behind one of its links."""
        if isinstance(pages.scopes, PairedScopes):
            start = len(self.moves)
            own, *inner = self.stage(draft, stage, pages.scopes)
            result, link = mend_browsing(draft.links[stage - 1], pages.scopes, self.moves[start:], pages.was_acted)
            del self.moves[start:]
            return [with_browsing(own, draft, stage - 1, result, link), *inner]
        is_harmless = draft.node.optional and not (pages.refused or pages.is_unreachable)
        result = Result("unchanged" if is_harmless else "unsure", (pages.scopes,))
        return self.give_up(draft, stage, result, list(map(WholePage, pages.refused)))

    def stage(self, draft: NodeDraft, stage: int, paired: PairedScopes) -> list[NodeFinding]:
        """Mends what a node does on one page: it locates, and then follows a link or reads its content."""
        plan, locators = draft.plan, draft.locators[stage]
        here = replace(draft.node, steps=locators)
        is_last = stage == len(draft.links)
        if plan.is_item and is_last:
            result, mended = mend_item(here, paired)
            if result.is_lost:
                return self.give_up(draft, stage, result, paired.new.scopes)
            self.note_move(locators, mended)
            return [draft.told(result).with_locators(stage, mended).finding()]
        if plan.repeats and (locators or is_last):
            found = mend_list(here, _own_items(plan) if is_last else [], paired)
            if found.records is None:
                return self.give_up(draft, stage, found.result, paired.new.scopes)
            self.note_move(locators, found.locators)
            draft = draft.told(found.result).with_locators(stage, found.locators, found.siblings)
            return self.inside(draft, stage, found.records)
        return self.container(draft, stage, paired) if locators else self.inside(draft, stage, paired)

    def note_move(self, old: Sequence[Locator], new: Sequence[Locator] | None) -> None:
        match old[:1], (old if new is None else new)[:1]:
            case [ByPath(css=str(before))], [ByPath(css=str(after))]:
                self.moves.append(Moved(before, after))

    def container(self, draft: NodeDraft, stage: int, paired: PairedScopes) -> list[NodeFinding]:
        """Mends a node that confines its children to a part of the page, by the locator that loses fewest of them."""
        tried = []
        for attempt, scopes in container_attempts(draft, stage, paired):
            tried.append(self.inside(attempt, stage, scopes))
            if not _losses(tried[-1]):
                break
        own, *inner = best = min(tried, key=_losses)
        if own.result.verdict == "mended" and inner and _losses(inner) == len(inner):
            return self.give_up(draft, stage, inner[0].result.showing(()), paired.new.scopes)
        return best

    def inside(self, draft: NodeDraft, stage: int, paired: PairedScopes) -> list[NodeFinding]:
        if not paired.new.scopes:
            result = Result.of("unchanged" if draft.node.optional else "unsure", "no_match_to_check")
            return self.give_up(draft, stage, result, ())
        if stage < len(draft.links):
            return self.follow(draft, stage, paired)
        findings = [draft.finding()]
        if (paging := draft.node.next) is not None:
            findings.append(self.next_page(draft, paging, paired))
        paired = replace(paired, parts=cut_columns(_own_items(draft.plan), paired.old))
        for child in self.children(draft):
            findings += self.stage(child, 0, paired)
        return findings

    def next_page(self, draft: NodeDraft, paging: Next, paired: PairedScopes) -> NodeFinding:
        olds, news = ([WholePage(scope.page) for scope in side.scopes] for side in (paired.old, paired.new))
        pages = PairedScopes.of(olds, news, paired.pairs)
        if paging.button:
            result, link = UNCHANGED, None  # It is checked below, as any action is.
        elif paging.link.type == "Static":
            result, link = mend_template(paging, self.values, pages, self.pages)
        else:
            result, link = mend_next(paging.link, pages)
        change = next_change(draft.place, paging, link, result, news)
        # The further pages are taken to be like those at hand.
        checked, browsing = mend_browsing(link or paging.link, pages, self.moves, was_acted=False)
        if not result.is_lost and browsing != (link or paging.link):
            change = next_change(draft.place, paging, browsing, result, news)
        return NodeFinding(f"{draft.plan.path} (next page)", gravest([checked, result]), change)

    def follow(self, draft: NodeDraft, stage: int, paired: PairedScopes) -> list[NodeFinding]:
        link, every = draft.links[stage], draft.plan.stages[stage].follows_every_link
        result, mended = mend_link(link, draft.node, every, paired)
        if result.is_lost:
            return self.give_up(draft, stage, result, paired.new.scopes, is_link=True)
        before = [self.fetches(link, scope, every) for scope in paired.old.scopes]

        def pages_behind(new: Link) -> PairedPages:
            after = [self.fetches(new, scope, every) for scope in paired.new.scopes]
            moves: list[Move] = []
            for number, olds in enumerate(before):
                moves += _moves(olds, after[paired.pairs[number]] if number in paired.pairs else [], bool(link.form))
            return self.pages.of_type((draft.plan.path, stage + 1), moves, list(chain(*after)))

        pages = pages_behind(mended or link)
        if pages.is_unreachable and link.type == "Static" and (moved := moved_address(link, paired)):
            pages = pages_behind(moved)
            if isinstance(pages.scopes, PairedScopes):
                result, mended = Result.of("mended", "same_link_text").showing([link.url], [moved.url]), moved
        return self.behind(draft.told(result).with_link(stage, mended), stage + 1, pages)

    def fetches(self, link: Link, scope: Scope, every: bool) -> list[Fetch]:
        with suppress(PageError):
            found = LinkPlan(link, self.values).fetches(scope, every, lambda warning: None)
            return [fetch for fetch in found if isinstance(fetch, Fetch)][:200]
        return []

    def children(self, draft: NodeDraft) -> list[NodeDraft]:
        """Returns the children that are written in the node. Those that a Like lends are mended where they stand."""
        children = (NodeDraft.of(child, self.places[id(child.node)]) for child in draft.plan.children)
        return [child for child in children if child.place[:-1] == draft.place and child.plan.parent is draft.plan]

    def give_up(
        self, draft: NodeDraft, stage: int, result: Result, scopes: Sequence[Scope], is_link: bool = False
    ) -> list[NodeFinding]:
        """Gives a node and those in it the verdict, and switches off what would find wrong values in `scopes`."""
        off = switched_off(draft, stage, result, scopes, is_link)
        if stage < len(draft.links) and self.pages.is_given(page_type := (draft.plan.path, stage + 1)):
            return self.behind((off or draft).told(result), stage + 1, self.pages.of_type(page_type))
        below = scopes if not (off or draft.locators[stage] or stage < len(draft.links)) else ()
        findings = [(off or draft).told(result).finding()]
        if draft.node.next:
            findings.append(NodeFinding(f"{draft.plan.path} (next page)", Result.of(result.verdict, "as_list")))
        for child in self.children(draft):
            findings += self.give_up(child, 0, Result.of(result.verdict, "as_parent", name=draft.node.name), below)
        return findings


def _own_items(plan: NodePlan) -> list[Node]:
    """Returns the Items that are read on the node's own page."""
    return [child.node for child in plan.children if child.is_item and len(child.stages) == 1]


def _moves(olds: Sequence[Fetch], news: Sequence[Fetch], is_form: bool) -> list[Move]:
    """Pairs the links of an old scope with those of the new: by their order if that is safe, else by their ends."""
    if len(olds) == len(news) and (len(news) == 1 or is_form):
        return list(zip(olds, news, strict=True))
    by_name = {(_tail(new, 1), new.body): new for new in news}
    if len(by_name) < len(news):
        by_name = {}
    by_folder = {_tail(new, 2): new for new in reversed(news)}
    return [(old, by_name.get((_tail(old, 1), old.body)) or by_folder.get(_tail(old, 2))) for old in olds]


def _tail(fetch: Fetch, parts: int) -> tuple[str, ...]:
    return tuple(fetch.url.split("/")[-parts:])


def _losses(findings: Sequence[NodeFinding]) -> int:
    return sum(finding.result.is_lost for finding in findings)
