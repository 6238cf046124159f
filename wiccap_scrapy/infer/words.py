"""Makes the words of a page or of its markup into names for nodes."""

import re
from collections.abc import Iterator

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_generated, is_layout, is_state, words_in

_VAGUE_WORDS = """value val data text txt content body bd item items entry field cell td link list box main info label
lbl normal default std plain ctl div span page internal external reference pre quiet muted tiny"""
_VAGUE = frozenset(_VAGUE_WORDS.split())


def slug(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.casefold())[:8])


def plural(name: str) -> str:
    """The English plural of a name. One that looks plural already stays as it is."""
    if name.endswith(("ss", "us", "x", "ch", "sh")):
        return f"{name}es"
    return re.sub(r"(?<![aeiou])y$", "ie", name).removesuffix("s") + "s"


def markup_names(element: Element) -> Iterator[tuple[str, str]]:
    """Yields the names that an element's classes and id suggest, each with its evidence."""
    for attribute in ("class", "id"):
        for name in (element.attr(attribute) or "").split():
            words = [word for word in words_in(name) if word not in _VAGUE and len(word) > 1]
            if words and len("".join(words)) > 2 and not (is_generated(name) or is_layout(name) or is_state(name)):
                yield "_".join(words[-3:]), f"the {attribute} {name}"
