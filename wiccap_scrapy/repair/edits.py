"""Collects the changes to a node during a repair, and switches off the nodes that can't be mended."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self, cast

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.submissions import FormPlan
from wiccap_scrapy.locators import compile_locators
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.repair.findings import UNCHANGED, NodeFinding, Result, gravest, node_change
from wiccap_scrapy.rule.model import ByInput, ByPath, Link, Locator, Next, Node, Rule, Step
from wiccap_scrapy.rule.tree import Place
from wiccap_scrapy.rule.writer import write_rule

_NOTHING = ":not(*)"


@dataclass(frozen=True)
class NodeDraft:
    """A node's steps as mended so far, with its verdict."""

    plan: NodePlan
    place: Place
    locators: tuple[tuple[Locator, ...], ...]  # Those before each link, and after the last.
    links: tuple[Link, ...]
    siblings: bool
    result: Result = UNCHANGED
    comments: tuple[str, ...] = ()  # To be written before the node.

    @classmethod
    def of(cls, plan: NodePlan, place: Place) -> Self:
        locators: list[tuple[Locator, ...]] = [()]
        links = []
        for step in _steps_of(plan):
            if isinstance(step, Link):
                links.append(step)
                locators.append(())
            else:
                locators[-1] += (step,)
        return cls(plan, place, tuple(locators), tuple(links), plan.node.siblings)

    @property
    def node(self) -> Node:
        return self.plan.node

    def told(self, result: Result) -> Self:
        """Returns the draft with a step's result added. A node's verdict is the gravest of those on its steps."""
        return replace(self, result=gravest([self.result, result]))

    def with_locators(self, stage: int, new: tuple[Locator, ...] | None, siblings: bool = False) -> Self:
        if new is None:
            return self
        locators = (*self.locators[:stage], new, *self.locators[stage + 1 :])
        return replace(self, locators=locators, siblings=siblings if stage == len(self.links) else self.siblings)

    def with_link(self, stage: int, new: Link | None) -> Self:
        return self if new is None else replace(self, links=(*self.links[:stage], new, *self.links[stage + 1 :]))

    def finding(self) -> NodeFinding:
        steps: tuple[Step, ...] = self.locators[0]
        for link, locators in zip(self.links, self.locators[1:], strict=True):
            steps += (link, *locators)
        if steps == _steps_of(self.plan) and self.siblings == self.node.siblings:
            return NodeFinding(self.plan.path, self.result)
        steps = steps[len(_steps_of(self.plan)) - len(self.node.steps) :]
        forms = zip(NodeDraft.of(self.plan, self.place).links, self.links, strict=True)
        renamed = {
            a.name: b.name
            for old, new in forms
            if old.form and new.form
            for a, b in zip(old.form.inputs, new.form.inputs, strict=True)
        }

        def edit(node: Node) -> Node:
            layout = replace(node.layout, comments_before=node.layout.comments_before + self.comments)
            return _with_inputs(replace(node, steps=steps, siblings=self.siblings, layout=layout), renamed)

        return NodeFinding(self.plan.path, self.result, node_change(self.place, edit))


def switched_off(
    draft: NodeDraft, stage: int, result: Result, scopes: Sequence[Scope], is_link: bool
) -> NodeDraft | None:
    """Returns the draft with a locator that matches nothing, or None if it matches nothing as it is."""
    locators, link = draft.locators[stage], draft.links[stage] if stage < len(draft.links) else None
    if link and (is_link or not locators):
        off = _link_off(link, scopes)
        changed = draft.with_link(stage, off) if off else None
    else:
        is_live = _matches(locators, scopes) if locators else draft.plan.is_item and bool(scopes)
        changed = draft.with_locators(stage, (ByPath(css=_NOTHING),)) if is_live else None
    return changed and replace(changed, comments=(_comment(result, draft.node),))


def with_browsing(finding: NodeFinding, draft: NodeDraft, stage: int, result: Result, link: Link) -> NodeFinding:
    """Returns a node's finding with the verdict on what a browser does behind one of its links, and any change."""
    old, earlier = draft.links[stage], finding.change
    merged = replace(finding, result=gravest([result, finding.result]))
    if (link.wait_for, link.actions) == (old.wait_for, old.actions):
        return merged

    def edit(node: Node) -> Node:
        steps = list(node.steps)
        place = [place for place, step in enumerate(steps) if isinstance(step, Link)][stage - len(draft.links)]
        steps[place] = replace(cast(Link, steps[place]), wait_for=link.wait_for, actions=link.actions)
        return replace(node, steps=tuple(steps))

    change = node_change(draft.place, edit)
    return replace(merged, change=lambda rule: change(earlier(rule) if earlier else rule))


def next_change(
    place: Place, paging: Next, new: Link | None, result: Result, scopes: Sequence[Scope]
) -> Callable[[Rule], Rule] | None:
    link = _link_off(paging.link, [WholePage(scope.page) for scope in scopes]) if result.is_lost else new
    return node_change(place, lambda node: replace(node, next=replace(paging, link=link))) if link else None


def _steps_of(plan: NodePlan) -> tuple[Step, ...]:
    """Returns a node's steps. A root with no Url of its own gets a link, which stands for its start page."""
    steps = plan.node.steps
    is_given = plan.parent is None and not (steps and isinstance(steps[0], Link) and steps[0].type == "Static")
    return (Link(url=""), *steps) if is_given else steps


def _link_off(link: Link, scopes: Sequence[Scope]) -> Link | None:
    with suppress(ValueError):
        if link.form and any(map(FormPlan(link.form).find, scopes)):
            return replace(link, form=replace(link.form, css=_NOTHING))
    if link.locators and _matches(link.locators, scopes):
        return replace(link, locators=(ByPath(css=_NOTHING),))
    return None


def _matches(locators: Sequence[Locator], scopes: Sequence[Scope]) -> bool:
    finder = compile_locators(locators)
    for scope in scopes:
        with suppress(ValueError):
            if finder.find(scope, False):
                return True
    return False


def _comment(result: Result, node: Node) -> str:
    layout = replace(node.layout, comments_before=(), comments_beside=(), comments_inside=())
    bare = replace(node, children=(), next=None, layout=layout)
    written = " ".join(write_rule(Rule(bare)).partition("\n")[2].split())
    comment = f" {result.verdict.capitalize()}, and switched off as it finds something else. It was {written} "
    return re.sub("-(?=-)", "- ", comment)  # XML allows no "--" in a comment.


def _with_inputs(node: Node, renamed: Mapping[str, str]) -> Node:
    """Renames the form fields whose values the Items in a node give."""
    if not renamed:
        return node
    steps = tuple(
        ByInput(renamed.get(step.input, step.input)) if isinstance(step, ByInput) else step for step in node.steps
    )
    return replace(node, steps=steps, children=tuple(_with_inputs(child, renamed) for child in node.children))
