"""The Structure Copier: gives other Sections the children of one, and says which copies don't fit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import Fetch, RowKind, Slot, Task
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.model import Node, Rule
from wiccap_scrapy.rule.tree import EditError

NodePath: TypeAlias = tuple[str, ...]  # The names on the way down from the root, without its own.


class Misfit(NamedTuple):
    node: NodePath
    reason: str


@dataclass(frozen=True)
class Copied:
    rule: Rule
    misfits: tuple[Misfit, ...]


def copy_structure(
    rule: Rule, source: NodePath, targets: Sequence[NodePath], pages: Mapping[NodePath, Page] | None = None
) -> Copied:
    """Give each target the source's children. Those targets that have a page in `pages` are tried on it.

    A target may lie inside the source, whose child that holds it is then not copied.
    Below a node that misses, and behind a further link, nothing is tried and so nothing is reported.
    """
    if not _section(rule.root, source).children:
        raise EditError(f"{'/'.join(source)} has no children to copy. Build its structure first.")
    inside = [(rule.name, *source, *path) for path in _paths_below(_section(rule.root, source))]
    root = _with_exact_likes(rule.root, (), inside)
    below = {target[len(source)] for target in targets if target[: len(source)] == source and target != source}
    children = tuple(child for child in _section(root, source).children if child.name not in below)
    for target in dict.fromkeys(targets):
        section = _section(root, target)
        if source[: len(target)] == target:
            raise EditError(f"{'/'.join(target)} is or holds the Section that is copied. Choose another target.")
        if section.children or section.like:
            raise EditError(f"{'/'.join(target)} already has children. Remove them, or choose another target.")
        root = _replaced(root, target, replace(section, children=children, like=None, max_depth=None))
    copied = replace(rule, root=root)
    if strays := set(pages or ()) - set(targets):
        raise EditError(f"There is a page for {'/'.join(min(strays))}, which is not one of the targets.")
    plan = compile_rule(copied)
    return Copied(copied, tuple(each for path, page in (pages or {}).items() for each in _misfits(plan, path, page)))


def _section(node: Node, path: NodePath) -> Node:
    for name in path:
        children = {child.name: child for child in node.children}
        if name not in children:
            raise EditError(f"{node.name} has no child {name}. {suggest(name, children)}")
        node = children[name]
    if node.kind != "Section":
        raise EditError(f"{node.name} is not a Section. Structure is copied from one Section to others.")
    return node


def _replaced(node: Node, path: NodePath, new: Node) -> Node:
    if not path:
        return new
    children = (_replaced(child, path[1:], new) if child.name == path[0] else child for child in node.children)
    return replace(node, children=tuple(children))


def _paths_below(node: Node) -> Iterator[NodePath]:
    for child in node.children:
        if child.kind != "Item" and not child.like:
            yield (child.name,)
            yield from ((child.name, *path) for path in _paths_below(child))


def _with_exact_likes(node: Node, above: NodePath, copied: list[NodePath]) -> Node:
    """Spell out each Like that names a copied node by its short name, which would afterwards name several."""
    like = node.like
    if like and like.rpartition("/")[2] not in above:
        named = [name for name in map("/".join, copied) if name.endswith(f"/{like}")]
        like = named[0] if len(named) == 1 else like
    children = tuple(_with_exact_likes(child, (*above, node.name), copied) for child in node.children)
    return replace(node, like=like, children=children)


def _path_of(node: NodePlan) -> NodePath:
    return tuple(each.name for each in (node, *node.ancestors()))[-2::-1]


def _misfits(plan: Plan, target: NodePath, page: Page) -> Iterator[Misfit]:
    section = next(node for node in plan.root.walk() if _path_of(node) == target)
    # The page is that of the nearest link above, and the root always has one.
    owner = next(node for node in (section, *section.ancestors()) if len(node.stages) > 1)
    tries: Counter[int] = Counter()
    misses: Counter[int] = Counter()

    def observe(node: NodePlan, _scope: Scope, found: Sequence[Any]) -> None:
        tries[node.id] += 1
        if not found:
            misses[node.id] += 1

    task = Task(Fetch(page.url), (Slot(b"", owner.id, len(owner.stages) - 1),))
    rows = step(plan, task, page, observer=observe).rows
    errors = {row.node: row.data[1] for row in rows if row.kind == RowKind.ERROR}
    for node in (*reversed(list(section.ancestors())), *section.walk()):
        tried, missed = tries[node.id], misses[node.id]
        if node.id in errors:
            yield Misfit(_path_of(node), errors[node.id])
        elif missed and node.node.required:
            yield Misfit(_path_of(node), f"It is Required, but missed {missed} of {tried} times on {page.url} .")
        elif missed and missed == tried and not node.node.optional:
            yield Misfit(_path_of(node), f"It matches nothing on {page.url} .")
