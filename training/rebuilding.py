"""Writes a few pages' fields into a design that has nothing of the old one: no tag, no class and no order."""

import random
from collections.abc import Sequence
from html import escape

from wiccap_scrapy.repair.columns import AlignedScopes, first_of
from wiccap_scrapy.repair.reading import column_of, values_in
from wiccap_scrapy.repair.words import key_of
from wiccap_scrapy.rule.model import Node

_TAGS = ("div", "p", "span", "b", "h3", "a", "i")
_ROWS = ("<p><b>{}:</b> {}</p>", "<dl><dt>{}</dt><dd>{}</dd></dl>", "<div><span>{}</span><div>{}</div></div>")
_NEW_LABELS = ("Listed under", "Grade", "Series")
_NEW_FIELDS = ("Blue", "Dark green", "Oak", "Natural wool", "Silver")
_OTHER_TEXTS = 8


def rebuilt(
    seed: str, pages: AlignedScopes, items: Sequence[Node], may_join: bool
) -> tuple[list[str], dict[str, list[str]]]:
    """Returns the new pages, and each Item's text on each. One Item may give way to a new field, or join another."""
    chance = random.Random(seed)
    rows = {item.name: values_in(item, pages.scopes) for item in items}
    columns = {item.name: column_of(item, pages, rows[item.name]) for item in items if not item.multiple}
    texts = {name: ["".join(values) for values in rows[name]] for name, column in columns.items() if column}
    labels = {name: first_of(columns[name]).label.text for name in texts if first_of(columns[name]).label.is_certain}
    shown = dict(texts)
    if len(texts) > 2 and chance.random() < 0.4:
        removed = chance.choice(sorted(texts))
        texts[removed] = [""] * len(pages.scopes)
        shown[removed] = [chance.choice(_NEW_FIELDS) if removed in labels else "" for _ in pages.scopes]
        if removed in labels:
            labels[removed] = "Finish"
    elif len(texts) > 1 and may_join:
        first, second = chance.sample(sorted(texts), 2)
        shown[first] = [
            ", from ".join(filter(None, pair)) for pair in zip(texts[first], shown.pop(second), strict=True)
        ]
    for name in labels:
        labels[name] = chance.choice([labels[name]] * 4 + [f"{labels[name]} today", chance.choice(_NEW_LABELS)])
    shown |= _other_texts(pages, rows)
    return _written(shown, labels, len(pages.scopes), chance), texts


def _written(shown: dict[str, list[str]], labels: dict[str, str], count: int, chance: random.Random) -> list[str]:
    row = chance.choice(_ROWS)
    design = [(name, chance.choice(_TAGS)) for name in chance.sample(sorted(shown), len(shown))]

    def part(name: str, tag: str, text: str) -> str:
        value = f"<{tag}>{escape(text)}</{tag}>"
        return row.format(escape(labels[name]), value) if name in labels else f"<div>{value}</div>"

    parts = ([part(name, tag, shown[name][n]) for name, tag in design if shown[name][n]] for n in range(count))
    return ["".join(each) for each in parts]


def _other_texts(pages: AlignedScopes, rows: dict[str, list[tuple[str, ...]]]) -> dict[str, list[str]]:
    """Returns some columns that no Item reads."""
    read = key_of("".join(value for each in rows.values() for values in each for value in values))
    plain = (column for column in pages.columns if not (first_of(column).attribute or first_of(column).is_label))
    found: dict[str, list[str]] = {}
    for column in plain:
        texts = [column[number].text if number in column else "" for number in range(len(pages.scopes))]
        is_read = any(key_of(text) in read for text in texts if text)
        if not is_read and len(found) < _OTHER_TEXTS and all(texts[0] != each[0] for each in found.values()):
            found[f"other {len(found)}"] = texts
    return found
