"""Seeded redesigns of a site's pages.

    redesign = Redesign(seed, pages, rule, changes=("names", "labels"))
    redesign.apply(page).html

Each choice is drawn from the seed and a piece of the template (a tag, a class, a label), never from a page's content,
so all pages of a site change alike. The rule says where the values stand: they keep their text, and Records their order.
"""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass

import turbohtml
from turbohtml import Element, Text

from support.redesign_marks import RECORD, VALUE, fields_in, holds, mark, read, unmark
from wiccap_scrapy.page.text import BLOCKS, UNSEEN

CHANGES = ("removed", "order", "labels", "wrappers", "tables", "tags", "names")

SYNONYMS = {
    "address": "location", "author": "written by", "brand name": "make", "company": "employer", "cuisine": "food",
    "description": "summary", "directed by": "director", "edition": "printing", "genres": "categories",
    "height": "stature", "location": "place", "manufacturer": "maker", "mpg": "fuel economy", "name": "title",
    "phone": "telephone", "price": "cost", "publisher": "imprint", "rating": "score", "relevance": "match",
    "type": "kind", "website": "homepage", "weight": "mass",
}  # fmt: skip
NEW_TAGS = {
    "b": ("strong", "span"), "strong": ("b", "span"), "i": ("em", "span"), "font": ("span",), "nobr": ("span",),
    "center": ("div",), "pre": ("div",), "h1": ("h1", "h2"), "h2": ("h3", "h1"), "h3": ("h2", "h4"), "h4": ("h3", "div"),
}  # fmt: skip
TABLE_ROLES = {"table": "grid", "caption": "caption", "tr": "row", "th": "head", "td": "cell"}
HEADINGS = {"h2", "h3", "h4", "h5", "h6", "dt"}
LOOKS = (
    "style",
    "width",
    "height",
    "align",
    "valign",
    "bgcolor",
    "border",
    "cellpadding",
    "cellspacing",
    "size",
    "face",
)


@dataclass
class Redesigned:
    html: str
    removed: set  # The Items that this page had and has no more.
    elsewhere: set  # Those of them with a value whose text still stands on the page, as a title does in <title>.


def access_denied(seed, page=""):
    """What a firewall answers, with status 200, in place of `page`."""
    reference = hashlib.sha256(f"{seed} {page}".encode()).hexdigest()
    number = int(reference[:8], 16)
    facts = {
        "Reference": reference[:16],
        "Your IP": f"203.0.113.{number % 255}",
        "Date": f"March {number % 28 + 1}, 2026",
    }
    layouts = (
        "".join(f"<p><b>{label}:</b> {fact}</p>" for label, fact in facts.items()),
        "<table>" + "".join(f"<tr><th>{label}</th><td>{fact}</td></tr>" for label, fact in facts.items()) + "</table>",
        "<dl>" + "".join(f"<dt>{label}</dt><dd>{fact}</dd>" for label, fact in facts.items()) + "</dl>",
    )
    links = "".join(
        f'<li><a href="/help/{word.lower()}.html">{word}</a></li>' for word in ("Help", "Status", "Contact")
    )
    return f"""<!DOCTYPE html><html><head><title>Access denied</title></head><body><div id="content"><h1>Access denied</h1>
<h2>Error 1020</h2><p>You don't have permission to view this page. If you think that this is a mistake, call
<span>(555) 010-0199</span>.</p>{layouts[seed % len(layouts)]}<ul>{links}</ul></div></body></html>"""


class Redesign:
    """`pages` are sources, from which the template's labels are learned. Items go by their names, the last of a path."""

    def __init__(self, seed, pages, rule=None, changes=CHANGES):
        assert set(changes) <= set(CHANGES), changes
        self.seed, self.rule, self.changes = seed, rule, changes
        roots = [mark(page, rule) for page in pages]
        counts = Counter(label for root in roots for label in set(map(_label_key, _possible_labels(root))))
        self.labels = {label for label, count in counts.items() if count >= min(len(roots), max(2, len(roots) / 3))}
        values = (text for root in roots for texts in fields_in(root).values() for text in texts)
        self.labels -= {_label_key(Text(value)) for value in values}
        fields = set().union(*map(fields_in, roots))
        # Taking these away would take another field with them.
        shared = {name for root in roots for value in root.select(f"[{VALUE}]") for name in _sharing(value)}
        removable = sorted(fields - shared, key=lambda name: self._draw("removed", name))
        count = max(1, len(fields) // 4) if len(fields) > 2 else (len(fields) == 2) * self._draw("one of two") % 2
        self.removed = set(removable[:count] if "removed" in changes else ())

    def apply(self, page):
        root = mark(page, self.rule)
        before = fields_in(root)
        for change in CHANGES:
            if change in self.changes:
                getattr(self, f"_change_{change}")(root)
        removed = before.keys() - fields_in(root).keys()
        html = unmark(root)
        left = turbohtml.parse(html)
        attributes = (
            (element.attr(name) or "" for element in left.select("*") for name in element.attrs) if removed else ()
        )
        rest = _words(" ".join([*left.strings, *attributes]))
        return Redesigned(html, removed, {name for name in removed if any(_words(v) in rest for v in before[name])})

    def _draw(self, *key):
        return int.from_bytes(hashlib.sha256(repr((self.seed, key)).encode()).digest()[:6])

    def _pick(self, options, *key):
        return options[self._draw(*key) % len(options)]

    def _name(self, old):
        stem = self._pick(("ui", "box", "panel", "unit", "block", "part", "module", "area"), "stem", old)
        return f"{self._pick((stem, 'css'), 'style of names')}-{self._draw('name', old) % 16**5:05x}"

    def _is_label(self, node):
        return isinstance(node, Text) and _label_key(node) in self.labels and not node.parent.closest(f"[{VALUE}]")

    def _label_of(self, nodes):
        first = next((text for node in nodes for text in _texts(node)), None)
        return first if first is not None and self._is_label(first) else None

    def _change_removed(self, root):
        doomed = [(value, name) for value in root.select(f"[{VALUE}], [{VALUE}-attribute]") for name in self.removed]
        for value, name in doomed:
            if name in read(value, VALUE):
                label, cell = _text_before(value), value.closest("td")
                if cell and _has_header(cell.closest("table")):
                    cell.attrs["data-doomed"] = ""
                    continue
                _take_out(value)
                if label is not None and self._is_label(label):
                    _take_out(label)
            elif name in (attributes := read(value, f"{VALUE}-attribute")):
                value.attrs.pop(attributes.pop(name)[0], None)
                if (
                    value.parent
                    and not attributes
                    and not holds(value, VALUE)
                    and not value.select(f"[{VALUE}-attribute]")
                ):
                    _take_out(value)
                elif value.tag == "a" and not value.attr("href"):
                    _retag(value, "span", ("target", "rel"))
        while cell := root.select_one("[data-doomed]"):
            column = cell.parent.select(":scope > td, :scope > th").index(cell)
            for row in _rows(cell.closest("table")):
                for each in row[column : column + 1]:
                    each.extract()

    def _change_order(self, root):
        for table in root.select("table"):
            if _has_header(table) and not table.closest(f"[{VALUE}]"):
                rows = _rows(table)
                order = self._shuffled(range(len(rows[0])), [_words(cell.text) for cell in rows[0]])
                for row in rows:
                    if len(row) == len(order):
                        row[0].parent.extend([row[index] for index in order])
        for parent in root.select("body, body *"):
            if parent.tag in ("tr", "table") or parent.closest(f"[{VALUE}]") or parent.select_one(f"[{RECORD}]"):
                continue
            if parent.tag in ("tbody", "thead") and _has_header(parent.parent):
                continue
            if parent.select_one(f"[{VALUE}]") or (self.rule is None and any(map(self._is_label, _texts(parent)))):
                self._reorder(parent)

    def _shuffled(self, things, keys):
        """Things of one key keep their order, as the entries of a list do."""
        pairs = sorted(zip(keys, things, strict=True), key=lambda pair: self._draw("order", pair[0]))
        return [thing for _, thing in pairs]

    def _reorder(self, parent):
        in_record = parent.closest(f"[{RECORD}]") is not None
        # Values that share a sentence move by the line.
        by_value = in_record and len(parent.select(":scope > x-value")) < 2
        units, is_open, awaits_value = [], False, False
        for node in parent.children:
            texts, tag = list(_texts(node)), getattr(node, "tag", None)
            is_value = isinstance(node, Element) and holds(node, VALUE)
            is_block = tag in BLOCKS and tag != "br"
            begins = self._label_of([node]) is not None or is_block or not is_open or (by_value and is_value)
            if not units or ((texts or is_block) and begins and not awaits_value and tag != "dd"):
                units.append([])
            units[-1].append(node)
            if texts:
                awaits_value = self._is_label(texts[-1]) or (tag in HEADINGS and not is_value)
            is_open = tag not in BLOCKS and (is_open or bool(texts))
        if by_value:  # Only the values and their labels move, so the punctuation stays between them.
            units = [_up_to_value(unit) for unit in units]
        units = [unit for unit in units if any(next(_texts(node), None) is not None for node in unit)]
        if len(units) < 2:
            return
        places = [Element("x-place") for _ in units]
        for place, unit in zip(places, units, strict=True):
            unit[0].insert_before(place)
        moved = self._shuffled(units, [self._unit_key(unit, in_record) for unit in units])
        for place, unit in zip(places, moved, strict=True):
            last = [node for node in unit if isinstance(node, Element) or _has_words(node)][-1]
            is_closed = by_value or getattr(last, "tag", None) in BLOCKS or parent.tag not in {*BLOCKS, "x-record"}
            place.replace_with(*unit, Text(" ") if is_closed else Element("br"))

    def _unit_key(self, unit, in_record):
        if (label := self._label_of(unit)) is not None:
            return _label_key(label)
        elements = [node for node in unit if isinstance(node, Element)]
        if in_record:
            return sorted(name for element in elements for name in fields_in(element))[:1]
        return _signature(elements[0]) if elements and elements[0].tag in BLOCKS - {"br"} else "text"

    def _change_labels(self, root):
        for text in [text for text in _texts(root) if self._is_label(text)]:
            before, label, after = re.fullmatch(r"(\W*)(.*?)([\s:]*)", text.data, re.DOTALL).groups()
            words, key = label.split(), _label_key(text)
            options = [f"{self._pick(('Main', 'Current', 'Official'), 'word', key)} {label}", f"{label} info"]
            if len(words) > 1:
                options.append(max(words, key=len))
            if (synonym := re.sub(rf"\b({'|'.join(SYNONYMS)})\b", lambda word: SYNONYMS[word[0]], key)) != key:
                options += [synonym] * len(options)
            new = self._pick(options, "label", key)
            text.replace_with(Text(before + new[0].upper() + new[1:] + after))

    def _change_wrappers(self, root):
        for element in root.select("body *"):
            key, parent = _signature(element), element.parent
            has_block = element.select_one("div, p, table, ul, dl") is not None
            is_block = parent.tag in BLOCKS or element.tag in BLOCKS or has_block
            wrapper = "div" if is_block and not parent.closest("p") else "span"
            if parent.closest(f"[{VALUE}], select, svg, {', '.join(UNSEEN)}") or element.tag in UNSEEN:
                continue
            if element.tag.startswith("x-"):  # A bare value, or a Record with no element of its own, gets one.
                _retag(element, wrapper if element.tag == "x-record" or has_block else "span").attrs["class"] = (
                    self._name(key)
                )
            elif (
                VALUE in element.attrs and element.tag not in ("tr", "table", "tbody", "ul", "ol") and element.children
            ):
                element.wrap_children(Element("div" if has_block else "span", {"class": self._name(f"in {key}")}))
            elif element.tag in ("div", "p", "table", "ul", "dl", "h1", "h2", "a") and self._draw("wrap", key) % 3 == 0:
                element.wrap(Element(wrapper if element.tag != "a" else "span", {"class": self._name(f"round {key}")}))

    def _change_tables(self, root):
        for element in root.select("colgroup, col"):
            element.extract()
        for element in root.select("thead, tbody, tfoot"):
            _retag(element, "div")
        for element in root.select(", ".join(TABLE_ROLES)):
            _retag(element, "div", (*LOOKS, "colspan", "rowspan", "scope")).add_class(
                f"grid-{TABLE_ROLES[element.tag]}"
            )

    def _change_tags(self, root):
        new_tags = {tag: self._pick(options, "tag", tag) for tag, options in NEW_TAGS.items()}
        for family in (("ul", "ol", "li"), ("dl", "dt", "dd")):
            new_tags |= dict.fromkeys(family if self._draw("tag", family) % 2 else (), "div")
        for element in root.select(", ".join(new_tags)):
            if (new := new_tags[element.tag]) in ("div", "span"):
                _retag(element, new, (*LOOKS, "color")).add_class(self._name(element.tag))
            else:
                _retag(element, new)

    def _change_names(self, root):
        for element in root.select("[class], [id], [for], [style]"):
            element.attrs.pop("style", None)
            for attribute in ("class", "id", "for"):
                if old := element.attr(attribute):
                    element.attrs[attribute] = " ".join(map(self._name, old.split()))


def _words(text):
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


def _has_words(node):
    return isinstance(node, Text) and re.search(r"\w", node.data) is not None


def _texts(node):
    if _has_words(node):
        yield node
    elif not isinstance(node, Text) and getattr(node, "tag", None) not in UNSEEN:
        for child in node.children:
            yield from _texts(child)


def _text_before(value):
    """The nearest words before a value, within three levels of it."""
    for node in [value, *value.ancestors][:4]:
        if not isinstance(node, Element) or RECORD in node.attrs or node.tag == "li":
            break
        for sibling in node.previous_siblings:
            if texts := list(_texts(sibling)):
                return texts[-1]
    return None


def _label_key(text):
    return _words(text.data).strip()


def _possible_labels(root):
    leading = [_text_before(value) for value in root.select(f"[{VALUE}]")]
    leading += [_text_before(cell) for cell in root.select("td:nth-child(2):last-child")]
    texts = [text for text in _texts(root) if text.data.rstrip().endswith(":") or text.parent.closest("th, dt, label")]
    for text in (text for text in leading + texts if text is not None):
        is_link = text.parent.closest("a") and not text.parent.closest("th, dt")
        if len(text.data.split()) <= 5 and re.match(r"\W*(?!and\b)[^\W\d]{3}", text.data) and not is_link:
            yield from () if text.parent.closest(f"[{VALUE}]") else (text,)


def _signature(element):
    # Digits in a name often number the content.
    names = (*(element.attr("class") or "").split()[:1], element.attr("id") or "")
    fields = sorted(read(element, VALUE)) if element.tag == "x-value" else ()
    return re.sub(r"\d+", "", " ".join((*names, *fields))) + f" {element.tag}"


def _sharing(value):
    return list(read(value, VALUE)) if len(fields_in(value)) > 1 else []


def _up_to_value(unit):
    last = max((at for at, node in enumerate(unit) if isinstance(node, Element) and holds(node, VALUE)), default=-1)
    if any(getattr(node, "tag", None) in ("dt", "dd") for node in unit):
        return unit
    return unit[
        : last + 1 + (0 <= last < len(unit) - 1 and isinstance(unit[last + 1], Text) and unit[last + 1].data[:1] == "%")
    ]


def _rows(table):
    return [row.select(":scope > td, :scope > th") for row in table.select(":scope > * > tr")]


def _has_header(table):
    rows = _rows(table)
    return len(rows) > 1 and len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0])


def _take_out(node):
    """Takes a node away, with the elements round it that then say nothing."""
    while (parent := node.parent) is not None:
        node.replace_with(Text(" "))
        if (
            parent.tag in ("body", "head")
            or holds(parent, RECORD)
            or fields_in(parent)
            or next(_texts(parent), None) is not None
        ):
            return
        node = parent


def _retag(element, tag, dropped=()):
    new = Element(tag, {name: element.attr(name) or "" for name in element.attrs if name not in dropped})
    element.insert_before(new)
    new.extend(list(element.children))
    element.extract()
    return new
