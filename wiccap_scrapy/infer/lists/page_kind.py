"""The features by which the fitted model `list_page` tells list pages from the pages of one thing each."""

import re
from collections.abc import Sequence
from itertools import pairwise

from wiccap_scrapy.analysis.structured_data import StructuredData
from wiccap_scrapy.infer.boxes import SampleTrees
from wiccap_scrapy.infer.lists.choosing import Judged
from wiccap_scrapy.infer.lists.layout import CHROME, Layout, scaled
from wiccap_scrapy.infer.lists.prices import PRICE
from wiccap_scrapy.page.labels import COLONS

_ONE_THING = re.compile(r"Product(Group)?|Recipe|\w*Article|\w*Posting|\w*Event|Book|Movie|Course|Restaurant")
_LIST = frozenset({"ItemList", "CollectionPage", "SearchResultsPage", "OfferCatalog"})
_NEAR = 25  # Texts.


def page_features(layouts: Sequence[Layout], chosen: Sequence[Judged], samples: SampleTrees) -> dict[str, float]:
    """Returns the features of the pages, given the lists that would be taken from them, the main one first."""
    main, confidence = chosen[0]
    own = {
        chunk
        for layout in layouts
        for chunk in layout.root.texts
        if chunk.text not in samples.recurring and not layout.zones[chunk] & CHROME
    }
    listed = {chunk for _, boxes in main.records for box in boxes for chunk in box.texts}
    is_alone, first = len(layouts) == 1, layouts[0]
    near = first.root.texts[first.heading.end :][:_NEAR] if first.heading else []
    start = main.records[0].boxes[0].start
    outside = own - listed
    labelled = sum(label.text.endswith(COLONS) and value in outside for label, value in pairwise(first.root.texts))
    index = main.own_link_share * main.similarity * scaled(len(main.records) / len(layouts), 50)
    has_pager = any("pager" in zones for zones in first.zones.values()) or _has_next_link(first)
    return {
        "is_alone": is_alone,
        "confidence": confidence,
        "share_of_own_text": sum(len(each.text) for each in own & listed) / max(sum(len(each.text) for each in own), 1),
        "share_of_own_texts": len(own & listed) / max(len(own), 1),
        "records": scaled(len(main.records) / len(layouts), 50),
        "has_own_link": main.own_link_share,
        "similarity": main.similarity,
        "texts_per_record": scaled(main.texts_per_record, 10),
        "is_long_index": index,
        "is_paged_index": index if has_pager else 0,
        "has_pager": has_pager,
        "filter_texts": scaled(sum("filter" in first.zones[chunk] for chunk in first.root.texts), 100),
        "texts_before_list": scaled(sum(chunk.start < start for chunk in own.intersection(first.root.texts)), 100),
        "labelled_values": scaled(labelled, 10),
        "has_own_heading": _headings_differ(layouts),
        "price_follows_heading": any(PRICE.fullmatch(chunk.text) for chunk in own.intersection(near) - listed),
    }


def _has_next_link(layout: Layout) -> bool:
    return layout.page.root.select_one("[rel~=next], a[href*='page=2'], a[href*='/page/2']") is not None


def _headings_differ(layouts: Sequence[Layout]) -> bool:
    """Whether several pages each have a heading in words of its own."""
    texts = [" ".join(chunk.text for chunk in each.heading.texts) for each in layouts if each.heading]
    words = [set(re.findall(r"[^\W\d]+", text)) for text in texts]
    return len(words) > 1 and 2 * len(set.intersection(*words)) < min(map(len, words))


def declared_kind(structured: StructuredData) -> dict[str, float]:
    """Returns what the page's structured data says that it is."""
    declared = structured.declared
    names = [each for each in declared if len(each.path) == 2 and each.path[1] in ("name", "headline")]
    kinds = [value for each in declared if each.path == ("og", "type") for value in each.values]
    return {
        "declares_one_thing": any(_ONE_THING.fullmatch(each.path[0]) and len(set(each.values)) == 1 for each in names),
        "declares_a_list": any(each.path[0] in _LIST for each in declared),
        "is_shared_as_one_thing": any(kind in ("product", "article") for kind in kinds),
    }
