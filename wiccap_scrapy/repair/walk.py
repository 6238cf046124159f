"""Goes down a rule, and mends each node in the scopes that its mended parent gives."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.repair.containers import containers_like, narrowed
from wiccap_scrapy.repair.edits import Draft, next_change, switched_off
from wiccap_scrapy.repair.findings import Finding, Repair, Result, Verdict
from wiccap_scrapy.repair.items import mend_item
from wiccap_scrapy.repair.links import mend_link, mend_next, moved_address
from wiccap_scrapy.repair.lists import mend_list
from wiccap_scrapy.repair.reading import cut_columns
from wiccap_scrapy.repair.sheet import Sides
from wiccap_scrapy.repair.supply import Level, Supply
from wiccap_scrapy.rule.model import Link, Node
from wiccap_scrapy.rule.tree import places_in


def repair(plan: Plan, supply: Supply) -> Repair:
    walk = _Walk(plan, supply)
    start = supply.level((plan.root.path, 1), [(plan.start, plan.start)], [])
    findings = walk.behind(Draft.of(plan.root, ()), 1, start)
    return Repair(plan.rule, findings, list(dict.fromkeys(supply.notes)))


class _Walk:
    def __init__(self, plan: Plan, supply: Supply) -> None:
        self.supply = supply
        self.places = {id(node): place for place, node in places_in(plan.rule.root)}
        self.values = next((stage.link.values for node in plan.nodes for stage in node.stages if stage.link), {})

    def behind(self, draft: Draft, stage: int, level: Level) -> list[Finding]:
        if level.sides:
            return self.stage(draft, stage, level.sides)
        scopes = [WholePage(page) for page in level.turned_away]
        verdict: Verdict = "unchanged" if draft.node.optional and not (scopes or level.is_unreachable) else "unsure"
        return self.give_up(draft, stage, Result(verdict, level.reason), scopes)

    def stage(self, draft: Draft, stage: int, sides: Sides) -> list[Finding]:
        """What a node does on one page: it locates, and then follows a link or reads its content."""
        plan, locators = draft.plan, draft.locators[stage]
        here = replace(draft.node, steps=locators)
        is_last = stage == len(draft.links)
        if plan.is_item and is_last:
            result, mended = mend_item(here, sides)
            if result.is_lost:
                return self.give_up(draft, stage, result, sides.new.scopes)
            return [draft.told(result).with_locators(stage, mended).finding()]
        if plan.repeats and (locators or is_last):
            found = mend_list(here, _own_items(plan) if is_last else [], sides)
            if found.records is None:
                return self.give_up(draft, stage, found.result, sides.new.scopes)
            draft = draft.told(found.result).with_locators(stage, found.locators, found.siblings)
            return self.inside(draft, stage, found.records)
        return self.container(draft, stage, sides) if locators else self.inside(draft, stage, sides)

    def container(self, draft: Draft, stage: int, sides: Sides) -> list[Finding]:
        """It is right if what it holds is found in it. Failing all else, that is sought in the parent's scope."""
        old = draft.locators[stage]

        def tries() -> Iterator[list[Finding]]:
            standing = narrowed(sides, old, old)
            if not standing.old.scopes:
                yield self.inside(draft, stage, standing)
                return
            if len(standing.new.scopes) * len(sides.old.scopes) > 0.5 * len(standing.old.scopes) * len(
                sides.new.scopes
            ):
                yield self.inside(draft, stage, standing)
            for new in (*containers_like(old, sides), ()):
                evidence = (
                    "Found by the texts in it." if new else "It needs no locator: its content is found without one."
                )
                yield self.inside(
                    draft.told(Result("mended", evidence)).with_locators(stage, new), stage, narrowed(sides, old, new)
                )

        best: list[Finding] = []
        for findings in tries():
            best = findings if not best or _losses(findings) < _losses(best) else best
            if not _losses(best):
                break
        inner = best[1:]
        if best[0].result.verdict == "mended" and inner and all(finding.result.is_lost for finding in inner):
            result = Result(inner[0].result.verdict, inner[0].result.evidence)
            return self.give_up(draft, stage, result, sides.new.scopes)
        return best

    def inside(self, draft: Draft, stage: int, sides: Sides) -> list[Finding]:
        if not sides.new.scopes:
            verdict: Verdict = "unchanged" if draft.node.optional else "unsure"
            return self.give_up(draft, stage, Result(verdict, "The samples have no match to check it by."), ())
        if stage < len(draft.links):
            return self.follow(draft, stage, sides)
        findings = [draft.finding()]
        if (paging := draft.node.next) is not None:
            result, link = mend_next(paging.link, sides)
            change = next_change(draft.place, paging, link, result, sides.new.scopes)
            findings.append(Finding(f"{draft.plan.path} (next page)", result, change))
        sides = replace(sides, parts=cut_columns(_own_items(draft.plan), sides.old))
        for child in self.children(draft):
            findings += self.stage(child, 0, sides)
        return findings

    def follow(self, draft: Draft, stage: int, sides: Sides) -> list[Finding]:
        link, every = draft.links[stage], draft.plan.stages[stage].follows_every_link
        result, mended = mend_link(link, draft.node, every, sides)
        if result.is_lost:
            return self.give_up(draft, stage, result, sides.new.scopes, is_link=True)
        page_type = (draft.plan.path, stage + 1)
        level = self.supply.level(page_type, *self.moves(link, mended or link, every, sides))
        if level.is_unreachable and link.type == "Static" and (mended := moved_address(link, sides)):
            result = Result("mended", "The link with the same words now leads there.", [link.url], [mended.url])
            level = self.supply.level(page_type, *self.moves(link, mended, every, sides))
            mended, result = (mended, result) if level.sides else (None, Result("unchanged"))
        return self.behind(draft.told(result).with_link(stage, mended), stage + 1, level)

    def moves(
        self, old: Link, new: Link, every: bool, sides: Sides
    ) -> tuple[list[tuple[Fetch, Fetch | None]], list[Fetch]]:
        before, after = (
            [self.fetches(link, scope, every) for scope in sheet.scopes]
            for link, sheet in ((old, sides.old), (new, sides.new))
        )
        moves: list[tuple[Fetch, Fetch | None]] = []
        for number, fetches in enumerate(before):
            facing = after[sides.pairs[number]] if number in sides.pairs else []
            ends = {(each.url.rpartition("/")[2], each.body): each for each in facing}
            for place, fetch in enumerate(fetches):
                in_step = facing[place] if len(facing) == len(fetches) and (len(facing) == 1 or old.form) else None
                same_end = ends.get((fetch.url.rpartition("/")[2], fetch.body)) if len(ends) == len(facing) else None
                moves.append(
                    (fetch, in_step or same_end or next((f for f in facing if _tail(f) == _tail(fetch)), None))
                )
        return moves, [fetch for fetches in after for fetch in fetches]

    def fetches(self, link: Link, scope: Scope, every: bool) -> list[Fetch]:
        with suppress(PageError):
            found = LinkPlan(link, self.values).fetches(scope, every, lambda warning: None)
            return [fetch for fetch in found if isinstance(fetch, Fetch)][:200]
        return []

    def children(self, draft: Draft) -> list[Draft]:
        """Those that a Like lends are mended where they are written."""
        own = [
            child
            for child in draft.plan.children
            if self.places[id(child.node)][:-1] == draft.place and child.parent is draft.plan
        ]
        return [Draft.of(child, self.places[id(child.node)]) for child in own]

    def give_up(
        self, draft: Draft, stage: int, result: Result, scopes: Sequence[Scope], is_link: bool = False
    ) -> list[Finding]:
        """Whatever it still matches in `scopes` would be a wrong value, so it is switched off."""
        off = switched_off(draft, stage, result, scopes, is_link)
        if stage < len(draft.links) and self.supply.is_given(page_type := (draft.plan.path, stage + 1)):
            return self.behind((off or draft).told(result), stage + 1, self.supply.level(page_type, [], []))
        below = scopes if not (off or draft.locators[stage] or stage < len(draft.links)) else ()
        findings = [(off or draft).told(result).finding()]
        if draft.node.next:
            findings.append(Finding(f"{draft.plan.path} (next page)", Result(result.verdict, "As its list.")))
        for child in self.children(draft):
            findings += self.give_up(child, 0, Result(result.verdict, f"As {draft.node.name}."), below)
        return findings


def _own_items(plan: NodePlan) -> list[Node]:
    """Those that are read on its own page."""
    return [child.node for child in plan.children if child.is_item and len(child.stages) == 1]


def _tail(fetch: Fetch) -> list[str]:
    return fetch.url.split("/")[-2:]


def _losses(findings: Sequence[Finding]) -> int:
    return sum(finding.result.is_lost for finding in findings)
