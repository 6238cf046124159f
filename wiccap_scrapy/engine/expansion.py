"""The logical tree as it will run: each Like replaced by the children that it names, then pruned to a selection."""

from fnmatch import fnmatchcase

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.errors import RuleError, RuleProblem, RuleProblems, suggest
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.source import MAX_NESTING

MAX_NODES = 20_000


class Expansion:
    def __init__(self, rule: Rule, problems: RuleProblems) -> None:
        self.rule = rule
        self.problems = problems
        self.nodes: list[NodePlan] = []
        self.recursions: list[tuple[NodePlan, NodePlan]] = []
        self.by_name: dict[str, list[Node]] = {}
        self._index(rule.root, ())
        self._expand(rule.root, None, [])
        for plan, ancestor in self.recursions:
            plan.children += ancestor.children
        for plan in self.nodes:
            only = plan.children[0] if len(plan.children) == 1 else None
            plan.is_list = plan.node.kind == "Region" and only is not None and only.node.repetitive

    def _index(self, node: Node, names: tuple[str, ...]) -> None:
        names += (node.name,)
        if node.kind != "Item":
            for start in range(len(names)):
                self.by_name.setdefault("/".join(names[start:]), []).append(node)
        for child in node.children:
            self._index(child, names)

    def _expand(self, node: Node, parent: NodePlan | None, open_sources: list[tuple[Node, NodePlan]]) -> NodePlan:
        if len(self.nodes) >= MAX_NODES or len(open_sources) > 2 * MAX_NESTING:
            message = (
                f"With its Likes expanded, the rule is past the limit of {MAX_NODES:,} nodes or {MAX_NESTING} levels."
            )
            raise RuleError(self.rule.origin, [RuleProblem(node.layout.line, f"{message} Split it.")])
        plan = NodePlan(len(self.nodes), node, parent)
        self.nodes.append(plan)
        sources = [node]
        while target := self._target(sources[-1], open_sources):
            plan.likes += (target,)
            if ancestor := next((opened for source, opened in open_sources if source is target), None):
                self._close_cycle(plan, ancestor)
                break
            if any(source is target for source in sources):
                self.problems.error(
                    node.layout.line, f"Like leads round in a circle to {target.name}. Name another node."
                )
                break
            sources.append(target)
        inside = open_sources + [(source, plan) for source in sources]
        plan.children = [self._expand(child, plan, inside) for source in reversed(sources) for child in source.children]
        return plan

    def _target(self, node: Node, open_sources: list[tuple[Node, NodePlan]]) -> Node | None:
        if node.like is None:
            return None
        named = [found for found in self.by_name.get(node.like, []) if found is not node]
        ancestors = [source for source, _ in open_sources if any(source is found for found in named)]
        candidates = ancestors[-1:] or [found for found in named if found.like is None] or named
        if len(candidates) == 1:
            return candidates[0]
        if candidates:
            lines = ", ".join(str(found.layout.line) for found in candidates)
            fix = f"It could be the node of any of lines {lines}. Give a path, as in Parent/{node.like}."
        else:
            fix = suggest(node.like, (name for name in self.by_name if "/" not in name))
        self.problems.error(node.layout.line, f'Like="{node.like}" names no single Section, Region or Record. {fix}')
        return None

    def _close_cycle(self, plan: NodePlan, ancestor: NodePlan) -> None:
        plan.is_recursive = True
        self.recursions.append((plan, ancestor))
        cycle = [plan, *plan.ancestors()]
        cycle = cycle[: cycle.index(ancestor) + 1]
        for member in cycle:
            member.in_cycle = True
        if not any(member.node.steps for member in cycle[:-1]):
            message = f"{plan.name} would repeat for ever on one scope. Give it a link or a locator."
            self.problems.error(plan.node.layout.line, message)


def select_branches(root: NodePlan, selection: str, problems: RuleProblems) -> None:
    nodes = list(root.walk())
    kept = {root}
    for pattern in filter(None, (part.strip().strip("/") for part in selection.split(","))):
        chosen = [node for node in nodes if _is_named(node, pattern.casefold().split("/"))]
        if not chosen:
            paths = (node.path.partition("/")[2] for node in nodes[1:])
            message = f"select={pattern} matches nothing in the rule. {suggest(pattern, paths)}"
            problems.error(0, message, Code.INVALID_ARGUMENT)
        for node in chosen:
            kept.update(node.ancestors(), node.walk())
    for node in nodes:
        totals = {each.node.total for each in (node, *node.children) if each in kept}
        needed = (child for child in node.children if child.is_item and (child.name in totals or child.is_quoted))
        node.unselected = tuple(child.name for child in needed if child not in kept)
        node.children = [child for child in node.children if child in kept or child.name in node.unselected]


def _is_named(node: NodePlan, parts: list[str]) -> bool:
    names = [each.name.casefold() for each in (node, *node.ancestors())][::-1]
    return any(
        len(path) == len(parts)
        and all(name == part or fnmatchcase(name, part) for name, part in zip(path, parts, strict=True))
        for path in ([names[1:]] if parts[0] != names[0] else [names[1:], names])
    )
