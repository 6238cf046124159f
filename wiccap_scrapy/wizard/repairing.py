"""A proposed repair of the open rule, for the user to accept node by node."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from secrets import token_hex
from textwrap import dedent
from typing import Any

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.secrets import swap_in_fetch
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.repair.findings import NodeFinding, Repair
from wiccap_scrapy.repair.pages import kept_samples, repair_from_samples
from wiccap_scrapy.repair.report import explain, page_notes, shown_values, summary
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in
from wiccap_scrapy.rule.writer import short_form, write_rule
from wiccap_scrapy.wizard.session import Session

_PAGING = " (next page)"
_SHOWN_CHARACTERS = 200
_DECLINED = "Its repair was declined. It keeps its old mapping, which may give nothing or a wrong value."
_EDITED = "The rule has unsaved edits. A node that no longer matches the kept pages can't be checked, nor those in it."


class Proposal:
    """Findings are named by their positions."""

    def __init__(self, session: Session) -> None:
        self.id, self.basis = token_hex(6), session.now.draft
        plan, self.repair = _repaired(session)
        places = {id(node): place for place, node in places_in(plan.rule.root)}
        by_path = {node.path: places[id(node.node)] for node in plan.nodes}
        self.findings = self.repair.findings
        self.notes = [_EDITED, *page_notes(self.repair)] if session.now.is_dirty else page_notes(self.repair)
        self.is_paging = [finding.path not in by_path and finding.path.endswith(_PAGING) for finding in self.findings]
        self.places = [
            by_path.get(each.path, by_path.get(each.path.removesuffix(_PAGING), ())) for each in self.findings
        ]

    def describe(self) -> dict[str, Any]:
        rows = [self._row(position, finding) for position, finding in enumerate(self.findings)]
        return {"id": self.id, "summary": summary(self.repair), "notes": self.notes, "findings": rows}

    def diff(self, accepted: Collection[int]) -> list[str]:
        return [line for line in self.repair.diff(self._checked(accepted))[2:] if not line.startswith("@@")]

    def apply(self, session: Session, accepted: Collection[int]) -> None:
        if (session.now.draft.xml, session.rule.path) != (self.basis.xml, self.basis.rule.path):
            raise EditError("The rule has changed since this repair was proposed. Press Repair again.")
        chosen = self._checked(accepted)
        notes: dict[Place, str] = {}
        for position, finding in enumerate(self.findings):
            if finding.change and position not in chosen:
                notes[self.places[position]] = _DECLINED
            elif finding.result.is_lost:
                notes.setdefault(self.places[position], f"Repair: {finding.result.verdict}. {explain(finding.result)}")
        session.edit(self.repair.rule(chosen), notes=notes)
        session.show(session.now.selected)
        offered = sum(bool(finding.change) for finding in self.findings)
        session.say(f"Applied {len(chosen)} of {counted(offered, 'change')}. Nothing is saved yet.")
        if notes:
            session.say("The nodes that still need mending are flagged in the tree.")

    def _needs(self, position: int) -> list[int]:
        """The changes round a node. It was checked only in the part of the page that they give it."""
        place = self.places[position]
        return [
            outer
            for outer, around in enumerate(self.places[:position])
            if self.findings[outer].change and not self.is_paging[outer] and place[: len(around)] == around
        ]

    def _checked(self, accepted: Collection[int]) -> set[int]:
        for position in accepted:
            if not (0 <= position < len(self.findings) and self.findings[position].change):
                raise EditError(f"The repair has no change {position}. Press Repair again.")
            if missing := [outer for outer in self._needs(position) if outer not in accepted]:
                inner, outer = self.findings[position].path, self.findings[missing[0]].path
                raise EditError(f"The change to {inner} holds only with that to {outer}. Accept both, or neither.")
        return set(accepted)

    def _row(self, position: int, finding: NodeFinding) -> dict[str, Any]:
        place, is_paging, result = self.places[position], self.is_paging[position], finding.result
        old = node_at(self.repair.original, place)
        new = finding.change and node_at(finding.change(self.repair.original), place)
        pairs = shown_values(result)
        return {
            "path": finding.path,
            "name": old.name + _PAGING if is_paging else old.name,
            "kind": old.kind,
            "depth": len(place) + is_paging,
            "verdict": result.verdict,
            "evidence": explain(result),
            "old": _mapping(old, is_paging),
            "new": new and _mapping(new, is_paging),
            "values": [[value and clipped(value, _SHOWN_CHARACTERS) for value in pair] for pair in pairs],
            "needs": self._needs(position),
        }


@dataclass
class _LiveSite:
    """The wizard's pages as a page source that shows its progress."""

    session: Session
    swap: Callable[[Fetch], Fetch]  # The wizard's fetcher has stand-ins of its own for the secrets.
    count: int = 0

    def fetch(self, fetches: Collection[Fetch]) -> list[Page | NoPage]:
        self.count += len(fetches)
        self.session.progress = f"Repairing… {self.count:,} fetched"
        return self.session.browser.pages.fetch([self.swap(each) for each in fetches])


def _repaired(session: Session) -> tuple[Plan, Repair]:
    rule, store = session.editable(), session.store
    if session.diagnosis.has_errors:
        raise EditError("The rule has errors. Mend those that are listed under the tree first.")
    if session.now.document.path is None:
        raise EditError("Repair compares the site with the pages that a good run kept. Save the rule, and run it.")
    try:
        samples = kept_samples(rule, {}, store.connection.settings)
    except BadUsage as error:
        if error.__context__:  # The state is there, but can't be read.
            raise EditError(str(error)) from None
        name = session.files.name_of(session.now.document.path)
        raise EditError(
            f"Repair needs the pages that a good `wiccap run {name}` keeps, and finds none. A test crawl keeps "
            "none. Start the wizard in the folder where the crawl runs, with its -s WDM_STATE_DIR. For a run with -a "
            f"arguments, or for pages that you have saved, use `wiccap repair {name}`."
        ) from None
    plan, ours = compile_rule(rule, stand_ins=samples.stand_ins), compile_rule(rule).secrets
    secrets = {**os.environ, **store.connection.secrets.for_plan(plan)}
    if missing := [name for name in plan.variables if not secrets.get(name)]:
        raise EditError(f"Repair needs the environment variable {', '.join(missing)}. Enter it, or start with it set.")
    swap = partial(swap_in_fetch, old=plan.secrets, new=ours)
    store.forget_all()  # They may date from before the redesign.
    try:
        return plan, repair_from_samples(plan, samples, _LiveSite(session, swap), secrets)
    finally:
        session.progress = None
        session.browser.refresh()


def _mapping(node: Node, is_paging: bool) -> str:
    if not (is_paging or node.siblings) and (short := short_form(node.steps)) is not None:
        return "\n".join(f"{name}: {value}" for name, value in short.items()) or "No locator"
    bare = Node(
        node.kind,
        node.name,
        () if is_paging else node.steps,
        siblings=node.siblings,
        next=node.next if is_paging else None,
    )
    return dedent("\n".join(write_rule(Rule(Node("Wiccap", "_", children=(bare,)))).splitlines()[2:-1]))
