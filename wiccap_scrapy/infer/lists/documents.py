"""Gives a column to each link to a document that records offer under fixed words, such as `Agenda` and `Minutes`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from turbohtml import Element

from wiccap_scrapy.analysis.labels import could_be_label
from wiccap_scrapy.infer.boxes import TEXT, Box
from wiccap_scrapy.infer.found import FoundItem
from wiccap_scrapy.infer.grammar import Instance
from wiccap_scrapy.infer.lists.layout import descendants
from wiccap_scrapy.infer.scopes import Scopes
from wiccap_scrapy.rule.model import ByPath, Node

_DOCUMENT = re.compile(r"(?i)\.(pdf|docx?|xlsx?|pptx?|rtf|csv|zip|mp3)($|[?#])")
_FEWEST_RECORDS = 3
_MOST_KINDS = 6


def take_documents(records: Sequence[Instance], scopes: Scopes) -> list[FoundItem]:
    """Returns an Item for each kind of document, and takes its links out of the records.

    They come and go, so the Aligner would match one kind with another, or join them with the text beside them.
    """
    by_words: dict[str, dict[int, Box]] = defaultdict(dict)
    for owner, boxes in records:
        for link in filter(_is_document_link, descendants(boxes)):
            by_words[link.first_text.text].setdefault(owner, link)
    usual = {words: links for words, links in by_words.items() if len(links) >= max(_FEWEST_RECORDS, len(records) / 10)}
    items = dict(_items(usual, scopes)) if len(usual) <= _MOST_KINDS else {}
    taken = {link for words in items for link in usual[words].values()}
    for box in descendants([box for _, boxes in records for box in boxes]):
        if not taken.isdisjoint(box.children):
            box.children = [child for child in box.children if child not in taken and not _is_punctuation(child)]
    return list(items.values())


def _is_document_link(box: Box) -> bool:
    if box.tag != "a" or box.size != 1 or not isinstance(box.node, Element):
        return False
    cell = box.node.closest("td")
    is_whole_cell = cell is not None and cell.text.strip() == box.node.text.strip()  # Its column tells what it is.
    return not is_whole_cell and bool(_DOCUMENT.search(box.node.attr("href") or ""))


def _is_punctuation(box: Box) -> bool:
    return box.tag == TEXT and not re.search(r"\w", box.text)


def _items(usual: Mapping[str, Mapping[int, Box]], scopes: Scopes) -> Iterator[tuple[str, FoundItem]]:
    """Yields the Items that find a link by its words, where that gives no other link."""
    for words, links in usual.items():
        if not could_be_label(words) or not re.fullmatch(r"[\w ()-]+", words):
            continue
        css = f'a:contains("{words}")' + "".join(
            f':not(:contains("{other}"))' for other in usual if words in other != words and '"' not in other
        )
        node = Node("Item", "", (ByPath(css=css),), type="Link", optional=len(links) < len(scopes.scopes))
        item = scopes.item(node, links[min(links)].element, (words,))
        if item.values.keys() >= links.keys() and 2 * len(set(item.all_values)) > len(item.values):
            yield words, item
