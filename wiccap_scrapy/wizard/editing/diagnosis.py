"""A draft's problems, each at its node, and a rule that runs in spite of them."""

from collections.abc import Iterable
from dataclasses import fields, replace
from functools import reduce
from typing import Any, NamedTuple, TypeVar

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError, RuleProblem
from wiccap_scrapy.rule.model import ByPath, Node, Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in, with_node
from wiccap_scrapy.wizard.editing.properties import with_property
from wiccap_scrapy.wizard.editing.references import identity

_T = TypeVar("_T", Node, Rule)
_NOTHING = (ByPath(css=":not(*)"),)
_MAX_REPAIRS = 6
_UNUSED_NAME = "A name that no other node has"


class Diagnostic(NamedTuple):
    """An error or a warning of the compiler, at the node that it is about."""

    place: Place
    message: str
    is_warning: bool
    line: int


class Diagnosis:
    """A rule's problems, and a version of the rule that can be previewed in spite of them.

    `runnable` has the same places as the rule. In it, a wrong setting is left out and a wrong mapping misses.
    """

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.diagnostics = diagnostics = _diagnostics(rule)
        self.runnable: Rule | None = None
        for _ in range(_MAX_REPAIRS):
            if not (broken := {each.place for each in diagnostics if not each.is_warning}):
                self.runnable = rule
                break
            # What the reader rejected, it has left out already.
            rule = replace(rule, problems=()) if rule.errors else reduce(_set_aside, broken, rule)
            diagnostics = _diagnostics(rule)

    @property
    def has_errors(self) -> bool:
        return self.runnable is not self.rule

    def restored(self, edited: Rule) -> Rule:
        """Puts what was set aside back into an edit of `runnable`."""
        if self.runnable is None or not self.has_errors:
            return edited
        pairs = {
            identity(stand_in): (original, stand_in)
            for original, stand_in in zip(self.rule.root.walk(), self.runnable.root.walk(), strict=True)
        }

        def restore(node: Node) -> Node:
            merged = _merged(*pairs[identity(node)], node) if identity(node) in pairs else node
            return replace(merged, children=tuple(map(restore, node.children)))

        return replace(_merged(self.rule, self.runnable, edited), root=restore(edited.root))

    def marked(self, place: Place, properties: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Puts each of a node's problems on the property that causes it."""
        own = [each for each in self.diagnostics if each.place == place]
        filled = {each["name"]: each for each in properties if each["value"]} if own else {}
        remaining = {name: self._diagnostics_without(place, name) for name in filled}
        for diagnostic in own:
            if causes := [name for name in filled if diagnostic not in remaining[name]]:
                # The narrowest is meant: a wrong Format also goes with As, but that brings a new problem.
                cause = filled[min(causes, key=lambda name: (name in ("Name", "Mapping"), len(remaining[name])))]
                cause["error"] = " ".join(filter(None, (cause["error"], diagnostic.message)))
        return properties

    def _diagnostics_without(self, place: Place, name: str) -> list[Diagnostic]:
        """The rule's problems once a property is cleared. A Name can't be, so it is replaced."""
        try:
            return _diagnostics(with_property(self.rule, place, name, _UNUSED_NAME if name == "Name" else ""))
        except EditError:
            return self.diagnostics


class _Line(int):
    """A line number that knows its node, since one line may hold several."""

    place: Place


def _diagnostics(rule: Rule) -> list[Diagnostic]:
    if malformed := [problem for problem in rule.problems if problem.code == Code.MALFORMED_XML]:
        return [Diagnostic((), each.message, False, each.line) for each in malformed]  # The tree is an older one.
    problems: Iterable[RuleProblem]
    try:
        problems = compile_rule(replace(rule, root=_with_places(rule.root, ()))).warnings
    except RuleError as error:
        problems = error.problems
    starts = [(node.layout.line, place) for place, node in places_in(rule.root)]
    starts += [(part.layout.line, ()) for part in (*rule.params, rule.login) if part]

    def place_of(line: int) -> Place:
        if isinstance(line, _Line):
            return line.place
        return max((start for start in starts if start[0] <= line), default=(0, ()))[1]

    return [Diagnostic(place_of(each.line), each.message, each.is_warning, int(each.line)) for each in problems]


def _with_places(node: Node, place: Place) -> Node:
    line = _Line(node.layout.line)
    line.place = place
    children = tuple(_with_places(child, (*place, at)) for at, child in enumerate(node.children))
    return replace(node, children=children, layout=replace(node.layout, line=line))


def _set_aside(rule: Rule, place: Place) -> Rule:
    """Takes a faulty node's settings away or, if they are gone already, its mapping."""
    node = node_at(rule, place)
    taken = [other.name for other in node_at(rule, place[:-1]).children[: place[-1]]] if place else []
    is_named = node.name and not node.name.startswith("_") and node.name not in taken
    plain = Node(
        node.kind,
        node.name if is_named else f"{node.name.lstrip('_') or node.kind} ({len(taken) + 1})",
        node.steps,
        node.children,
        repetitive=node.repetitive,
        type=node.type,
        tag_filter=node.tag_filter,
        multiple=node.multiple,
        layout=node.layout,
    )
    if plain != node:
        return with_node(rule, place, plain)
    if not place and (rule.hosts or rule.headers or rule.login):
        return replace(rule, hosts=(), headers=(), login=None)
    return with_node(rule, place, replace(plain, steps=_NOTHING)) if place else rule


def _merged(original: _T, stand_in: _T, edited: _T) -> _T:
    names = (field.name for field in fields(edited) if field.name not in ("root", "children"))
    untouched = [name for name in names if getattr(edited, name) == getattr(stand_in, name)]
    return replace(edited, **{name: getattr(original, name) for name in untouched})
