"""Makes the words of a page or of its markup into names for nodes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import is_layout, is_state, words_in, written_part
from wiccap_scrapy.analysis.selectors import hook_of

# Words of markup that tell how a part looks or is built, and not what it holds.
_VAGUE_WORDS = """value val data text txt content body item entry entrie field cell link list listing box main info
label lbl normal default std plain ctl div span page internal external reference pre quiet muted tiny btn button icon
svg img
color colour unstyled styled ellipsis truncate clamp nowrap wrap wrapper container inner outer card tile grid row col
column flex block inline section module component widget element layout panel pane pod primary secondary success danger
warning light dark bold semibold strong small large big medium mini compact left right center middle top bottom header
head footer foot heading typography font prose rich view root base has with not the and new old hide show mobile desktop
nav navbar menu tab table result html index side sidebar site sub slide swiper slick carousel meta detail group area
holder segment attached fluid basic divided relaxed leading trailing suppressed silenced tooltip hover full post type
grey gray black white red green blue yellow orange publish format standard hentry true false read only screen reader
display textual toggleable shadow clipped overflow textoverflow border divider gap stack smaller larger touch pan track
select selected loop long short fullwidth nobr set markup copy anchor margin padding spacing vert horiz"""
_MANY_CLASSES = 8
_VAGUE = frozenset(_VAGUE_WORDS.split())
# The usual name of a field, and the words that markup has for it. The more particular come first.
_FIELDS = {
    "old_price": r"(old|was|original|regular|compare|list|strike)( at)? price|price (old|was|original|regular|compare)",
    "review_count": r"(review|rating)s? (count|total)|num reviews",
    "price": r"price|cost",
    "rating": r"rating|stars",
    "author": r"author|byline|writer",
    "date": r"date|published|timestamp|pubdate|posted",
    "availability": r"availability|stock|instock",
    "sku": r"sku",
    "brand": r"brand|vendor|manufacturer",
    "category": r"category|categories|cat",
    "tags": r"tags?|labels|topics|keywords",
    "location": r"location|venue|add?ress",
    "ingredients": r"ingredients?",
    "instructions": r"instructions?|directions|steps",
    "features": r"features|bullets|highlights",
    "subtitle": r"subtitle|subheading|subhead|tagline",
    "description": r"description|desc|excerpt|summary|snippet|abstract|blurb|dek|standfirst",
    "title": r"title|headline|(product|item) name",
}
_THINGS = re.compile(
    "product|article|post|story|issue|comment|review|job|event|book|recipe|repo|repository|course|movie|film|video|quote"
    "|person|member|user|author|property|offer|hotel|restaurant|paper|publication|project|package|topic|thread|category"
)


def slug(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.casefold())[:8])


def plural(name: str) -> str:
    """The English plural of a name. One that looks plural already stays as it is."""
    if name.endswith(("ss", "us", "x", "ch", "sh")):
        return f"{name}es"
    return re.sub(r"(?<![aeiou])y$", "ie", name).removesuffix("s") + "s"


def singular(name: str) -> str:
    """The English singular of a name."""
    if name in ("news", "series"):
        return name
    return re.sub(r"(?<![su])s$", "", re.sub(r"(?<!mov)ies$", "y", name))


def usual_names(element: Element) -> Iterator[tuple[str, str]]:
    """Yields the usual field names that an element's markup has a word for, each with its evidence."""
    for written, evidence in _written_names(element):
        # In `product-tags__title`, the last part says what this element is.
        phrase = " ".join(words_in(written.rpartition("__")[2]))
        for name, pattern in _FIELDS.items():
            if re.search(rf"\b({pattern})\b", phrase) and not phrase.startswith(("category ", "tag ")):
                yield name, evidence
                break


def markup_names(element: Element) -> Iterator[tuple[str, str]]:
    """Yields the names that an element's test hook, classes and id suggest, each with its evidence."""
    yield from usual_names(element)
    prefixes = _prefixes(element.closest("html") or element)
    for written, evidence in _written_names(element):
        words = [word for word in words_in(written.rpartition("__")[2]) if _is_telling(word) and word not in prefixes]
        if words and not written.startswith(("status-", "category-", "tag-", "type-")):  # These tell a state.
            yield "_".join(words[-2:]), evidence


def thing_name(elements: Iterable[Element], urls: Iterable[str] = ()) -> str | None:
    """Returns what kind of thing a list's records are, such as `product`, if their markup or their links say so."""
    words = []
    for element in elements:
        words += words_in((element.attr("itemtype") or "").rpartition("/")[2])[-1:]
        words += (word for written, _ in _written_names(element) for word in words_in(written))
    folders = [urlsplit(url).path.casefold().split("/")[:-1] for url in urls]
    words += (folder for folder in reversed(folders[0] if folders else []) if all(folder in each for each in folders))
    thing = next(filter(_THINGS.fullmatch, map(singular, words)), None)
    return "repository" if thing == "repo" else thing


def _written_names(element: Element) -> Iterator[tuple[str, str]]:
    """Yields the names that the page's author gave an element, without their hashes."""
    if hook := hook_of(element):
        yield hook, f"its test name {hook}"
    for attribute in ("class", "id"):
        for name in (element.attr(attribute) or "").split():
            if not (is_layout(name) or is_state(name)) and (written := written_part(name)):
                yield written, f"the {attribute} {name}"


@lru_cache(maxsize=8)
def _prefixes(root: Element) -> frozenset[str]:
    """Returns the words that start many of a page's class names, as the name of a theme or a framework does."""
    names = {name for element in root.select("[class]") for name in (element.attr("class") or "").split()}
    starts = Counter(word for name in names for word in words_in(name)[:1])
    return frozenset(word for word, count in starts.items() if count >= _MANY_CLASSES)


def _is_telling(word: str) -> bool:
    is_word = len(word) > 2 and bool(re.search("[aeiouy]|[^a-z]", word))
    return is_word and word not in _VAGUE and word.removesuffix("s") not in _VAGUE
