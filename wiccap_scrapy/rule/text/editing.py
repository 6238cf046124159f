"""Gives the text of a changed rule, with the fewest edits to the text that it had."""

from copy import deepcopy
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Layout, Node, Rule
from wiccap_scrapy.rule.reader import LOGICAL, read_rule
from wiccap_scrapy.rule.source import LINE_END, decode_rule
from wiccap_scrapy.rule.text.encoding import encode_rule
from wiccap_scrapy.rule.text.lines import Style, put_above, remove_with_comments, remove_with_remark
from wiccap_scrapy.rule.text.merging import merge
from wiccap_scrapy.rule.text.pairing import former_places
from wiccap_scrapy.rule.text.tags import Part, Tag, joined, parse_tags
from wiccap_scrapy.rule.tree import CONTROL_CHARACTER, EditError, Place, node_at, places_in
from wiccap_scrapy.rule.writer import NOT_IN_XML, write_rule


def text_of(rule: Rule) -> str:
    """Returns the text that the rule was read from or, if it has none or has changed since, the writer's."""
    if rule.source is None or read_rule(rule.source) != rule:
        return write_rule(rule)
    return rule.source if isinstance(rule.source, str) else decode_rule(rule.source, rule.origin)


def edited_file(rule: Rule, changed: Rule) -> bytes:
    """Returns `edited_text` in the encoding of the rule's file."""
    return encode_rule(edited_text(rule, changed), rule.source if isinstance(rule.source, bytes) else b"")


def edited_text(rule: Rule, changed: Rule) -> str:
    """Returns the text of `rule`, edited so that it reads as `changed`.

    Comments, layout, quotes, entities and line ends stay wherever the rule is the same. An EditError says why no rule
    file can hold `changed`.
    """
    wanted = _read_back(write_rule(changed))
    edited = _Edit(text_of(rule), rule, changed).result()
    if _read_back(edited) != wanted:
        raise EditError("That change can't be made without rewriting the file. Make it in the rule's XML.")
    return edited


def _read_back(text: str) -> Rule:
    if NOT_IN_XML.search(text):
        raise EditError(CONTROL_CHARACTER)
    try:
        rule = read_rule(text)
    except RuleError as error:
        raise EditError(error.problems[0].message) from None
    if rule.errors:
        raise EditError(rule.errors[0].message)
    return rule


@dataclass
class _Found:
    """A logical element of the old text."""

    tag: Tag
    parent: Tag


class _Edit:
    def __init__(self, text: str, rule: Rule, changed: Rule) -> None:
        self.rule, self.changed, self.style = rule, changed, Style.of(text)
        self.document = parse_tags(text)
        self.found: dict[Place, _Found] = {(): _Found(self.document.children[0], self.document)}
        for place, _ in places_in(rule.root):
            tag = self.found[place].tag
            self.found |= {(*place, at): _Found(child, tag) for at, child in enumerate(_logical(tag))}
        self.formers = former_places(rule, changed)
        self.moved: dict[Place, list[Part]] = {}  # By their old places, with the comments that go with them.

    def result(self) -> str:
        staying = {()} | {former for place in self.formers for former in self._staying_in(place)}
        kept = set(self.formers.values())
        for place, found in self.found.items():
            if place in kept - staying:
                self.moved[place] = remove_with_comments(found.parent, found.tag)
        self._update((), self.found[()].tag, self.document, "")
        # Last, so that an element whose children are all replaced is not closed and opened again.
        for place, found in self.found.items():
            if place not in kept:
                remove_with_remark(found.parent, found.tag)
        return joined(self.document.parts)

    def _staying_in(self, place: Place) -> list[Place]:
        """Returns the old places of the most children of a node that need not move."""
        count = len(node_at(self.changed, place).children)
        formers = [self.formers.get((*place, at)) for at in range(count)]
        own = [former for former in formers if former and former[:-1] == self.formers[place]]
        blocks = SequenceMatcher(None, own, sorted(own), autojunk=False).get_matching_blocks()
        return [former for start, _, size in blocks for former in own[start : start + size]]

    def _update(self, place: Place, tag: Tag, parent: Tag, indent: str) -> None:
        """Makes an element, which is in its place already, say what the changed node does."""
        if place in self.formers:
            self._update_own_parts(place, tag, indent)
            self._add_new_comments(place, tag, parent, indent)
        previous = _last_before_logical(tag)
        for at in range(len(node_at(self.changed, place).children)):
            former = self.formers.get((*place, at))
            if former is None or former in self.moved:
                parts = self._written((*place, at)) if former is None else self.moved[former]
                self.style.insert(tag, indent, previous, parts)
                previous = next(part for part in parts if isinstance(part, Tag))
            else:
                previous = self.found[former].tag
            self._update((*place, at), previous, tag, self.style.indent_inside(tag, indent))

    def _update_own_parts(self, place: Place, tag: Tag, indent: str) -> None:
        before, after = _alone(self.rule, self.formers[place]), _alone(self.changed, place)
        old, new = write_rule(before), write_rule(after)
        if old == new:
            return
        trial = deepcopy(Tag(replace(tag.element, children=[]), tag.opening, tag.closing, _own_parts(tag)))
        merge(trial, self._element_in(old, self.formers[place]), self._element_in(new, place), self.style, indent)
        # The author may have said it in another way than the writer, such as Desc for Description.
        parent = after.root.children[0].kind if len(place) > 1 else None
        is_enough = _reads_as(trial, parent, place, read_rule(new))
        base = self._element_in(old, self.formers[place]) if is_enough else tag
        merge(tag, base, self._element_in(new, place), self.style, indent)

    def _add_new_comments(self, place: Place, tag: Tag, parent: Tag, indent: str) -> None:
        old, new = node_at(self.rule, self.formers[place]), node_at(self.changed, place)
        for comment in new.layout.comments_before:
            if comment not in old.layout.comments_before:
                put_above(parent, tag, self._with_line_ends(f"<!--{comment}-->"))
        known = _inner_comments(self.rule, self.formers[place])
        for comment in reversed(_inner_comments(self.changed, place)):
            written = self._with_line_ends(f"<!--{comment}-->")
            if comment not in known and written not in tag.comments():
                self.style.insert(tag, indent, None, [written])

    def _written(self, place: Place) -> list[Part]:
        """Returns a new node's element, without its children, and the comments round it."""
        node = replace(node_at(self.changed, place), children=())
        holder = Node("Region" if node_at(self.changed, place[:-1]).kind == "Region" else "Section", "_", (), (node,))
        return self._parsed(write_rule(Rule(Node("Wiccap", "_", children=(holder,))))).children[0].parts[1:-1]

    def _element_in(self, alone: str, place: Place) -> Tag:
        tag = self._parsed(alone)
        for _ in place[:2]:
            tag = tag.children[0]
        return tag

    def _parsed(self, written: str) -> Tag:
        return parse_tags(self._with_line_ends(written)).children[0]

    def _with_line_ends(self, written: str) -> str:
        return LINE_END.sub(self.style.line_end, written)


def _alone(rule: Rule, place: Place) -> Rule:
    """Returns a rule that has just this node, in a parent of the same kind, and without its children and comments."""
    node = node_at(rule, place)
    node = replace(node, children=(), layout=Layout(long_form=node.layout.long_form))
    if not place:
        return replace(rule, root=node)
    if len(place) > 1:
        node = Node(node_at(rule, place[:-1]).kind, "_", children=(node,))
    return Rule(Node("Wiccap", "_", children=(node,)))


def _reads_as(tag: Tag, parent: str | None, place: Place, wanted: Rule) -> bool:
    text = f'<{parent} Name="_">{tag}</{parent}>' if parent else str(tag)
    try:
        read = _read_back(f'<Wiccap Name="_">{text}</Wiccap>' if place else text)
    except EditError:
        return False
    return list(read.root.walk())[-1] == list(wanted.root.walk())[-1] and replace(read, root=wanted.root) == wanted


def _inner_comments(rule: Rule, place: Place) -> list[str]:
    """Returns the comments that a node holds, with those of the Params and the Login for the root."""
    comments = list(node_at(rule, place).layout.comments_inside)
    for part in () if place else (*rule.params, rule.login):
        if part:
            comments += (*part.layout.comments_before, *part.layout.comments_inside, *part.layout.comments_beside)
    return comments


def _logical(tag: Tag) -> list[Tag]:
    return [child for child in tag.children if child.name in LOGICAL]


def _own_parts(tag: Tag) -> list[Part]:
    return [part for part in tag.parts if not (isinstance(part, Tag) and part.name in LOGICAL)]


def _last_before_logical(tag: Tag) -> Tag | None:
    last = None
    for child in tag.children:
        if child.name in LOGICAL:
            break
        last = child
    return last
