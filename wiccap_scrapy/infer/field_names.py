"""The names that a field might have, from the strongest evidence to the weakest."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from wiccap_scrapy.analysis.structured_data import usual_name
from wiccap_scrapy.analysis.text_index import compact
from wiccap_scrapy.analysis.value_kinds import kind_of
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.words import markup_names, plural, singular, slug, usual_names
from wiccap_scrapy.page.labels import COLONS
from wiccap_scrapy.rule.model import ByLabel, Node

KnownNames = Mapping[str, tuple[str, str]]  # For a value in compact form: its name, and who calls it so.

_LINKING = frozenset({"and", "or", "in", "on", "at", "of", "to", "for", "with", "the", "a", "by"})
_SUFFIXES: dict[str | None, str] = {"Link": "url", "Image": "image"}
_BY_MARKUP = {
    "[rel~=author]": "author",
    "[rel~=category]": "category",
    "[rel~=tag]": "tags",
    "time, relative-time": "date",
    "address": "address",
    "title": "page_title",
}
_BY_LINK = re.compile(r"[/?&](author|tag|categor(?:y|ie)|label|brand|genre|topic|user|milestone)s?[/=]")
# What a second field of one sort is called.
_SECOND = {
    "title": ("name", "subtitle"),
    "description": ("summary", "details"),
    "body": ("details",),
    "author": ("byline",),
    "text": ("detail", "note", "remark", "extra"),
    "number": ("count", "amount"),
    "label": ("badge",),
}
_MONTH = r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
# What most values of a list's column look like, where not all are of one kind.
_WORDINGS = {
    "author": r"[Bb]y [A-Z].{3,50}",
    "date": rf".{{0,12}}({_MONTH} \d\d?\b|\b\d\d? {_MONTH} |\d ?\w+ ago).{{0,24}}",
    "time": r"(?i)\d\d?(:\d\d)? ?[ap]\.?m\.?( ?(-|–|to) .{3,12})?",
    "location": r"(.{3,40}, )?\d{5} [A-ZÄÖÜ]\D{2,30}|[A-Z][\w .,]{2,50}, [A-Z]{2}( \d{5})?",
    "discount": r"(?i)[-−–]\s?\d+ ?%|\(?(save \S+|\S+ off)\)?",
    "description": r".{70,}",
}
_MOST = 0.7
_SHORT = 32  # Characters. A longer text is no name.


class Name(NamedTuple):
    text: str
    evidence: str
    rank: int  # The lower, the better the claim, where two fields want one name.


class FieldNames:
    """Gives different names to the Items of one Record or page."""

    def __init__(self, items: Sequence[FoundItem], known: KnownNames, in_list: bool) -> None:
        self.items = items
        self.known = known
        self.in_list = in_list
        self.chosen: dict[FoundItem, Name] = {}
        self._label_uses = Counter(item.labels[-1:] for item in items if not item.node.type and not item.part_of)
        # Pieces and links are named after their texts, so those come first.
        for is_derived in (False, True):
            stage = [item for item in items if bool(item.node.type or item.part_of) == is_derived]
            options = {item: list(self._options(item)) for item in stage}
            for item in sorted(stage, key=lambda item: (options[item][0].rank, item.node.optional)):
                self.chosen[item] = self._first_free(item, options[item])

    def _first_free(self, item: FoundItem, options: list[Name]) -> Name:
        taken = {name.text for other, name in self.chosen.items() if outer_label(other.node) == outer_label(item.node)}
        best = options[0]
        seconds = [best._replace(text=text) for text in (*_SECOND.get(best.text, ()), f"other_{best.text}")]
        telling = [name for name in options if name.evidence != "its kind of value" or name is best]
        ordered = [best, *seconds, *options] if item.role else [*telling, *seconds, *options]
        return next((name for name in ordered if name.text not in taken), best)

    def _options(self, item: FoundItem) -> Iterator[Name]:
        around = _around(item.element) if item.element else []
        sources = (
            _by_role(item),
            self._by_link_text(item),
            self._by_known_values(item),
            _by_microdata(item, around),
            self._by_label(item),
            _by_kind(item, around),
            self._by_place(item, around),
            self._by_context(item, around),
        )
        for rank, names in enumerate(sources):
            for text, evidence in names:
                is_several = item.node.multiple and text in ("tag", "label", "genre", "topic", "image")
                yield Name(plural(text) if is_several else text, evidence, rank)
        kind = kind_of(item.all_values)
        yield Name(_SUFFIXES.get(item.node.type) or (kind.name if kind else "text"), "its kind of value", len(sources))

    def _by_link_text(self, link: FoundItem) -> Iterator[tuple[str, str]]:
        if link.node.type != "Link" or link.element is None:
            return
        texts = [
            name.text
            for text, name in self.chosen.items()
            if text.element and not text.node.type and text.element.closest("a") == link.element
        ]
        if self.in_list and ("title" in texts or link.element.select_one("h1, h2, h3, h4")):
            yield "url", "the link's text, title"
        yield from ((f"{singular(name)}_url", f"the link's text, {name}") for name in texts[:1])

    def _by_known_values(self, item: FoundItem) -> Iterator[tuple[str, str]]:
        values = set(item.all_values)
        votes = Counter(self.known[key] for value in values if (key := compact(value)) in self.known)
        for (name, source), count in votes.most_common(1):
            is_by_chance = all(len(value) <= 3 for value in values) and (count < 3 or bool(item.labels))
            is_minority = 2 * count < len(values) and bool(item.labels)
            if count >= min(2, len(values)) and not is_by_chance and not is_minority:
                yield name, f"the same values in {source}"

    def _by_label(self, item: FoundItem) -> Iterator[tuple[str, str]]:
        """Yields names from a label in the Item's own text, the text that it is cut from, and the label before it."""
        words = _short_slug(item.words)
        if item.words and words and item.words.endswith(COLONS):
            yield words, f"the label {item.words!r}"
        if item.part_of is not None:
            yield from self._by_whole(item, item.part_of)
        labels = [step.label for step in item.node.steps[-1:] if isinstance(step, ByLabel)]
        if self._label_uses[item.labels[-1:]] <= 1:  # What stands over several fields is a heading.
            labels = labels or [step.label for step in item.node.steps if isinstance(step, ByLabel)] or [*item.labels]
        if labels and slug(labels[-1]) == "by":
            yield _with_suffix("author", item), "the word 'by' before it"
        if labels and slug(labels[-1]):
            yield _with_suffix(slug(labels[-1]), item), f"the label {labels[-1]!r}"
        if item.lead_in and item.lead_in.endswith(COLONS) and _short_slug(item.lead_in):
            yield _with_suffix(slug(item.lead_in), item), f"the label {item.lead_in!r}"

    def _by_whole(self, item: FoundItem, whole: FoundItem) -> Iterator[tuple[str, str]]:
        """Yields names for a piece of another field's text."""
        if all(re.fullmatch(r"#\d+", value) for value in item.all_values):
            yield "number", "the form of its values"
        if whole not in self.chosen and item.element and item.element.tag == "title":
            yield "name", "its place in the page's title"
        name = self.chosen[whole].text if whole in self.chosen else "text"
        words, kind = _short_slug(item.words), kind_of(item.all_values)
        if words in _LINKING or words in name:
            words = kind.name if kind else "part"
        yield f"{name}_{words}", f"the text of {name} that it is cut from"

    def _by_place(self, item: FoundItem, around: list[Element]) -> Iterator[tuple[str, str]]:
        """Yields names from the field's role: what its tag, its link or a well-known word of its classes makes it."""
        if item.node.type == "Link" and item.element and not self.in_list and _short_slug(item.element.text.strip()):
            yield f"{slug(item.element.text)}_url", "the link's text"
        if item.node.type in _SUFFIXES:
            yield _SUFFIXES[item.node.type], "its place"
        for element in around:
            for css, name in _BY_MARKUP.items():
                if element.matches(css):
                    yield _with_suffix(name, item), f"the markup {css.partition(',')[0]}"
            if element.matches("h1, h2, h3, h4" if self.in_list else "h1") and not item.node.type:
                yield "title", f"the tag {element.tag}"
        for element in around:
            yield from ((_with_suffix(name, item), evidence) for name, evidence in usual_names(element))
        for element in around:
            if (kind := _BY_LINK.search(element.attr("href") or "")) and not item.node.type:
                yield kind[1].replace("categorie", "category"), "where it links to"

    def _by_context(self, item: FoundItem, around: list[Element]) -> Iterator[tuple[str, str]]:
        """Yields names from weaker evidence: a number's unit, other words of classes and ids, and earlier text."""
        kind = kind_of(item.all_values)
        words, lead_in = _short_slug(item.words), _short_slug(item.lead_in)
        yield from _by_unit(item)
        if "by" in (words, lead_in.rpartition("_")[2]):
            yield _with_suffix("author", item), "the word 'by' before it"
        if self.in_list and item is self._longest_link_text():
            yield "title", "the tag a"
        if self.in_list and not item.node.type:
            yield from _by_wording(item.all_values)
        for element in around:
            yield from ((_with_suffix(name, item), evidence) for name, evidence in markup_names(element))
        if kind and kind.is_telling and not item.node.type:
            yield kind.name, "its kind of value"
        if any(element.tag in ("h2", "h3", "h4") for element in around) and not item.node.type:
            yield "heading", "its tag"
        if self.in_list and not item.node.type and not kind:
            yield from self._by_use(item)
        if lead_in and lead_in not in _LINKING and not self.in_list:
            yield _with_suffix(lead_in, item), f"the text {item.lead_in!r} before it"

    def _by_use(self, item: FoundItem) -> Iterator[tuple[str, str]]:
        """Yields names from how a column's values repeat, and from its place in the record."""
        values = item.all_values
        first = next(each for each in self.items if not each.node.type)
        if len(values) > 3 and 2 * len(set(values)) <= len(values) and max(map(len, values)) < _SHORT:
            is_linked = item.element is not None and item.element.tag == "a"
            yield "category" if is_linked else "label", "how its values repeat"
        elif item is first and not item.node.multiple and len(set(values)) == len(values):
            yield "title", "its place"

    def _longest_link_text(self) -> FoundItem | None:
        linked = (each for each in self.items if not each.node.type and each.element and each.element.closest("a"))
        return max((each for each in linked if not each.node.multiple), key=_worth_as_title, default=None)


def outer_label(node: Node) -> ByLabel | None:
    """Returns the label under which an Item looks for a label of its own. Such Items get a Section."""
    first, second = (*node.steps, None, None)[:2]
    return first if node.kind == "Item" and isinstance(first, ByLabel) and isinstance(second, ByLabel) else None


def _worth_as_title(item: FoundItem) -> int:
    return sum(min(len(value), _SHORT) for value in set(item.all_values))


def _by_unit(item: FoundItem) -> Iterator[tuple[str, str]]:
    """Yields the word that stands by a number, as in "3 comments"."""
    kind, words = kind_of(item.all_values), _short_slug(item.words)
    if words and words not in _LINKING and kind and not kind.is_telling:
        yield words, f"the text {item.words!r} beside it"
    matches = [re.fullmatch(r"[\d.,]+ (?:\w+ )?([^\W\d]{3,})", value) for value in item.all_values]
    units = {singular(slug(match[1])) if match else "" for match in matches}
    if len(units) == 1 and all(units) and kind is None:
        yield plural(units.pop()), "the word after its number"


def _by_wording(values: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name, pattern in _WORDINGS.items():
        if sum(bool(re.fullmatch(pattern, value)) for value in values) > _MOST * len(values):
            yield name, "the form of its values"


def _by_role(item: FoundItem) -> Iterator[tuple[str, str]]:
    if item.role:
        yield item.role, item.source or "its place on the page"


def _by_microdata(item: FoundItem, around: list[Element]) -> Iterator[tuple[str, str]]:
    for element in around:
        if key := element.attr("itemprop"):
            owner = element.parent.closest("[itemscope]") if isinstance(element.parent, Element) else None
            outer = (owner.attr("itemprop") or "").split() if owner else []
            name = usual_name([*outer[:1], *key.split()[:1]])
            yield name if name in _SUFFIXES.values() else _with_suffix(name, item), "its microdata"


def _by_kind(item: FoundItem, around: list[Element]) -> Iterator[tuple[str, str]]:
    if item.all_values and all(re.fullmatch(r"#\d+", value) for value in item.all_values):
        yield "number", "the form of its values"
    kind = None if item.node.type else kind_of(item.all_values)
    if kind is None or kind.name not in ("price", "date", "email", "phone", "rating", "availability"):
        return
    is_old = any(each.matches("s, del, strike") or "old_price" in dict(usual_names(each)) for each in around)
    yield "old_price" if kind.name == "price" and is_old else kind.name, "the form of its values"


def _short_slug(text: str | None) -> str:
    return slug(text) if text and len(text) < _SHORT else ""


def _with_suffix(name: str, item: FoundItem) -> str:
    return f"{name}_{_SUFFIXES[item.node.type]}" if item.node.type in _SUFFIXES else name


def _around(element: Element) -> list[Element]:
    """An element, and the nearest elements round it that add little text."""
    length = len(element.text.strip())
    limit = length + length // 2 + 12
    above = islice(element.ancestors, 2)
    return [element, *(each for each in above if isinstance(each, Element) and len(each.text.strip()) <= limit)]
