"""Makes, in an element as its author wrote it, the change that lies between two versions from the rule's writer."""

from difflib import SequenceMatcher
from itertools import takewhile

from wiccap_scrapy.rule.reader import LOGICAL
from wiccap_scrapy.rule.text.lines import Style, remove
from wiccap_scrapy.rule.text.tags import Part, Tag, is_text

_NOT_IN_THE_RULE = ("Version",)  # The writer leaves them out.


def merge(tag: Tag, old: Tag, new: Tag, style: Style, indent: str) -> None:
    """Changes in `tag` what differs between `old` and `new`. With `tag` as `old`, it comes to say all that `new` does.

    Logical elements inside it are left alone, and no comment is removed.
    """
    before, after = old.element.attributes, new.element.attributes
    for name in before | after:
        if before.get(name) != after.get(name) and name not in _NOT_IN_THE_RULE:
            tag.set_attribute(name, after.get(name), after=list(takewhile(name.__ne__, after)))
    _merge_children(tag, old, new, style, indent)
    if old.element.text != new.element.text:
        _set_text(tag, [part for part in new.parts if is_text(part)])


def own_children(tag: Tag) -> list[Tag]:
    return [child for child in tag.children if child.name not in LOGICAL]


def _merge_children(tag: Tag, old: Tag, new: Tag, style: Style, indent: str) -> None:
    olds, news = own_children(old), own_children(new)
    if list(map(_meaning, olds)) == list(map(_meaning, news)):
        return
    # The author may have put elements of different names in another order than the writer does.
    written = sorted(own_children(tag), key=lambda child: child.name)
    if [child.name for child in written] != sorted(child.name for child in olds):
        olds = own_children(tag)
    as_written = dict(zip(sorted(olds, key=lambda child: child.name), written, strict=True))
    formers = _pairs(olds, news)
    previous = None
    for child in news:
        if former := formers.get(child):
            previous = as_written.pop(former)
            merge(previous, former, child, style, style.indent_inside(tag, indent))
        else:
            style.insert(tag, indent, previous, [child])
            previous = child
    for child in as_written.values():
        for comment in reversed(child.comments()):
            style.insert(tag, indent, child, [comment])
        remove(tag, child)


def _pairs(olds: list[Tag], news: list[Tag]) -> dict[Tag, Tag]:
    """Returns the old element for each new one that has one: the same, or else one of its name at the same place."""
    pairs: dict[Tag, Tag] = {}
    matcher = SequenceMatcher(None, list(map(_meaning, olds)), list(map(_meaning, news)), autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        some_olds, some_news = olds[old_start:old_end], news[new_start:new_end]
        by_name = SequenceMatcher(None, [tag.name for tag in some_olds], [tag.name for tag in some_news], False)
        for old_at, new_at, size in by_name.get_matching_blocks():
            pairs.update(zip(some_news[new_at : new_at + size], some_olds[old_at : old_at + size], strict=True))
    return pairs


def _meaning(tag: Tag) -> tuple[object, ...]:
    return tag.name, frozenset(tag.element.attributes.items()), tag.element.text, *map(_meaning, tag.children)


def _set_text(tag: Tag, text: list[Part]) -> None:
    places = [at for at, part in enumerate(tag.parts) if is_text(part)]
    was_cdata = any(str(tag.parts[at]).startswith("<![CDATA[") for at in places)
    if was_cdata and len(text) == 1 and not any(mark in str(text[0]) for mark in "<&"):
        text = [f"<![CDATA[{text[0]}]]>"]
    first = places[0] if places else 0
    tag.parts = [*tag.parts[:first], *text, *(part for part in tag.parts[first:] if not is_text(part))]
