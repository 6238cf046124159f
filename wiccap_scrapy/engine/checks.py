"""The mistakes in a rule that a schema can't see."""

import re
from collections.abc import Iterator

from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.templates import NAME
from wiccap_scrapy.page.prose import PROSE_READERS
from wiccap_scrapy.rule.errors import RuleProblems, suggest
from wiccap_scrapy.rule.model import ByPath, FirstOf, Link, Node, Rule

_RESERVED = ("rule", "out", "start_url", "select", "where", "changes", "run")
PREFIXED_ARGUMENTS = ("rows", "db", "incremental")  # A subclass sets these as wdm_NAME: the plain name is its own.
LATER_ARGUMENTS = (*PREFIXED_ARGUMENTS, "start_urls")  # A Param may have such a name, and then it wins.
SPIDER_ARGUMENTS = (*_RESERVED, *LATER_ARGUMENTS)


def check_params(rule: Rule, problems: RuleProblems) -> None:
    seen = set()
    for param in rule.params:
        if param.name in _RESERVED or param.name in seen:
            problems.error(param.layout.line, f"The name {param.name} is taken. Give this Param another.")
        elif param.name and (not re.fullmatch(NAME, param.name) or param.name.startswith("_")):
            problems.error(param.layout.line, f"Param {param.name!r} needs a name of letters, digits, _ and -.")
        seen.add(param.name)


def check_node(plan: NodePlan, problems: RuleProblems) -> None:
    node, line = plan.node, plan.node.layout.line
    for message in (
        *_attribute_mistakes(node),
        *_text_mistakes(node),
        *_structure_mistakes(plan),
        *_total_mistakes(plan),
        *_button_mistakes(plan),
    ):
        problems.error(line, message)
    first_lines: dict[str, int] = {}
    for child in plan.children:
        if child.name and child.name in first_lines:
            message = f"{child.name} is also the name of its sibling on line {first_lines[child.name]}. Rename one."
            problems.error(child.node.layout.line, message)
        first_lines.setdefault(child.name, child.node.layout.line)
    items = len([child for child in plan.children if child.is_item])
    if node.num_of_item not in (None, items):
        problems.warn(line, f"NumOfItem is {node.num_of_item}, but {node.name} has {items} Items. It is not a limit.")
    if _mistakes_default_for_value(plan):
        problems.warn(
            line,
            f"{node.name} has no locator, so it gives all the text around it, and its Default only if there is none. "
            'For a constant, write Value in place of Default. To keep the text, add XPath=".".',
        )
    first = node.steps[0] if node.steps else None
    is_absolute = isinstance(first, ByPath) and (first.xpath or "").lstrip("( ").startswith("/")
    if is_absolute and plan.parent and plan.parent.repeats and not _has_link(plan.parent):
        problems.warn(line, "This XPath searches the whole page, so every Record gets the same. Start it with a dot.")


def _attribute_mistakes(node: Node) -> Iterator[str]:
    if not node.name:
        yield f"This {node.kind} needs a Name."
    if node.name.startswith("_"):
        yield f"Names that start with _ are kept for the output's own keys. Rename {node.name}."
    if node.required and node.optional:
        yield "Required and Optional contradict each other. Keep one."
    if node.max_depth and not node.like:
        yield "MaxDepth limits a Like. Add Like, or remove MaxDepth."
    if node.max_pages and not node.next:
        yield "MaxPages limits a Next. Add Next, or remove MaxPages."
    if (node.locale or node.format) and not node.convert_to:
        yield "Locale and Format say how to read a typed value. Add As, or remove them."
    if node.siblings and not (node.steps and isinstance(node.steps[-1], ByPath | FirstOf)):
        yield "Siblings needs a Css or XPath that matches each Record's first element."


def _text_mistakes(node: Node) -> Iterator[str]:
    """Yields a message for each misuse of the attributes that shape an Item's text."""
    is_prose = node.convert_to in PROSE_READERS
    if node.replace_with is not None and not node.replace:
        yield "With is what Replace puts in. Add Replace, or remove With."
    if is_prose and (not node.tag_filter or (node.type or "").lower() in ("link", "image")):
        yield f'As="{node.convert_to}" reads the content of a match. Remove it, or else TagFilter and Type.'
    if node.join is None:
        return
    if not node.multiple:
        yield 'Join makes one text of all matches. Add Multiple="True", or remove Join.'
    if node.convert_to and not is_prose:
        yield f'Join gives a text, and As="{node.convert_to}" does not. Keep one.'
    links = [step for step in node.steps if isinstance(step, Link)]
    if links and (len(links) == len(node.steps) or list(node.steps[: len(links)]) != links):
        yield "Join takes the matches of one page, but this Item follows many links. Remove Join."


def _structure_mistakes(plan: NodePlan) -> Iterator[str]:
    """Yields a message for each attribute that doesn't fit the node's children."""
    node = plan.node
    lists = [child for child in plan.children if child.node.repetitive]
    if node.next and not lists:
        yield "Next joins the pages of a list. Put a repeating Record directly in this Region."
    if _submits_each(plan) and not plan.repeats and not (node.kind == "Region" and lists == plan.children):
        yield "A form with Each gives many pages. Put it on a repeating Record, or a Region of repeating Records."
    keys = list(_item_paths(plan)) if node.key else []
    for key in node.key:
        if key not in keys:
            yield f"Key names {key}, which is not an Item of {node.name}. {suggest(key, keys)}"


def _total_mistakes(plan: NodePlan) -> Iterator[str]:
    if not (name := plan.node.total) or plan.parent is None:
        return
    items = {each.name: each for each in (*plan.parent.children, *plan.children) if each.is_item}
    if name not in items:
        fix = suggest(name, items) if items else "Add one that holds the site's count."
        yield f"Total names {name}, which is not an Item beside {plan.name}. {fix}"
    elif items[name].repeats or items[name].node.convert_to not in (None, "Integer", "Decimal"):
        yield f'Total needs one whole number. Give {name} As="Integer", and no Multiple.'
    if len([child for child in plan.children if child.node.repetitive]) != 1:
        yield "Total counts the Records of one list. Put exactly one repeating Record directly in this Region."


def _button_mistakes(plan: NodePlan) -> Iterator[str]:
    if not (plan.node.next and plan.node.next.button):
        return
    for owner in (plan, *plan.ancestors()):
        steps = owner.node.steps
        links = [step for step in steps if isinstance(step, Link)]
        if links and links[-1].render:
            return
        if links or owner.parent is None:
            yield 'A Click in Next needs a browser. Add Render="True" to the link that loads this page.'
            return
        if owner.repeats:
            yield f"A Click in Next turns a whole page, and can't turn each {owner.name}'s list. Follow a link to it."
            return


def _mistakes_default_for_value(plan: NodePlan) -> bool:
    node, parent = plan.node, plan.parent
    if node.default is None or node.steps or parent is None or (node.type or "").lower() in ("link", "image"):
        return False
    is_located = bool(parent.node.steps) and not isinstance(parent.node.steps[-1], Link)
    return len(parent.children) > 1 or not is_located  # The only Item of a match is there for that match's text.


def _has_link(plan: NodePlan) -> bool:
    return any(isinstance(step, Link) for step in plan.node.steps)


def _submits_each(plan: NodePlan) -> bool:
    forms = (step.form for step in plan.node.steps if isinstance(step, Link) and step.form)
    return any(entry.each for form in forms for entry in form.inputs)


def _item_paths(plan: NodePlan) -> Iterator[str]:
    for child in plan.children:
        if child.is_item:
            yield child.name
        elif not (child.repeats or child.is_list or child.is_recursive):
            yield from (f"{child.name}.{path}" for path in _item_paths(child))
