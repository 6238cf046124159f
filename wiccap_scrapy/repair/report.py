"""Puts a repair into words."""

from collections import Counter
from itertools import zip_longest

from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.repair.findings import Example, Grounds, Repair, Result

_SHOWN = 3
_WIDTH = 60
GROUNDS = {
    "values": "its values",
    "label": "its label",
    "structured_data": "its name in the page's structured data",
    "name": "the Item's name",
    "title": "its echo in the page's title",
    "markup": "its markup",
    "shape": "the shape of its values",
}
SENTENCES = {
    # Any node
    "never_matches": "It matches on neither the old pages nor the new. Give pages that have it.",
    "no_match_to_check": "The samples have no match to check it by.",
    "as_parent": "As {name}.",
    "found_by_texts": "Found by the texts in it.",
    "needs_no_locator": "It needs no locator: its content is found without one.",
    # Its pages
    "no_old_page": "There is no old sample of its page.",
    "no_new_page": "There is no new sample of its page.",
    "pages_refused": "Its new pages are empty, damaged, or block or error pages. Repair again when the site answers.",
    "page_unreachable": "Its page can't be had: {cause}",
    # Items
    "found_by": "Found in {found} of {samples} samples by {grounds}. Confidence: {percent}%.",
    "no_old_value": "The old pages have no value to check it by.",
    "no_like_values": "Nothing on the new pages has its values or their like.",
    "no_like_label": "Nothing on the new pages has its label, its values or their like.",
    "not_recognised": "It was not recognised, but may still be there, as the new pages show other things.",
    "slid_in": "Its locator now gives {column}, which was another field's value on the old pages.",
    "weak_match": "It may be {column}, but too little agrees. Confidence: {percent}%.",
    "two_columns": "It may be {first} (confidence: {percent}%), or {second}.",
    "no_locator": "It seems to be {column}, but no locator gives just that on all samples.",
    "cut_otherwise": "It seems to be {column}, but nothing cut from that is like what the Regex gave.",
    "added_word": "It seems to be {column}, but each value there has the word {value}, which no old one had.",
    "too_few_values": "It seems to be {column}, but that gives one value where there were always several.",
    "does_not_convert": 'It seems to be {column}, but {value} does not convert As="{to}".',
    # Lists
    "same_records": "Found {found} Records, {again} of them by their old values.",
    "like_records": "Found {found} Records whose fields have the shapes of the old.",
    "no_old_record": "The old pages have no Record to check it by.",
    "not_a_list": "Its values are on the new pages, but not as a list of Records.",
    "no_like_list": "The new pages have none of its Records, and no list like it.",
    "two_lists": "It may be the list with {first}, or that with {second}.",
    # Links and paging
    "same_link_text": "The link with the same words now leads there.",
    "as_list": "As its list.",
    "pager_agrees": "The site's pager links to the same addresses.",
    "further_page_differs": "Its next address gives another page.",
    "template_not_checked": "No link of the new pages has its addresses, and the next of them gives no further page.",
    "no_old_next_link": "The old pages have no next link to check it by.",
    "same_next_page": "It leads to the same address.",
    "marked_as_next": "It is marked as the link to the next page.",
    "no_next_link": "The new pages have no link to a next page.",
    "next_leads_elsewhere": "Its link now has other words, and leads elsewhere.",
    # What a link does on the page behind it
    "expect_fails": "Expect {css!r} no longer matches. If these are the right pages, change it by hand.",
    "selector_fails": "{name} {css!r} matches nothing on the new pages.",
    "waits_for_data": "WaitFor {old!r} becomes {new!r}, which finds what was read there.",
    "scrolls_to_data": "Scroll {old!r} becomes {new!r}, which finds what was read there.",
    "same_button": "{name} {old!r} becomes {new!r}, the one button with such words.",
    "loads_less": "The new pages are much shorter than the old, so {name} may no longer load the whole list.",
    "not_acted": "{name} can't be checked on saved pages. Repair with no --old and --new, so that a browser tries it.",
    # Forms
    "like_form": "Found the form by its fields and their labels.",
    "no_old_form": "The old pages have no such form to check it by.",
    "no_like_form": "The new pages have no form like it.",
    "several_forms": "Several forms of the new pages are like it.",
    "no_like_field": "The form is there, but no one field of it stands for {names}.",
    "no_like_button": "The form is there, but no one button of it stands for the one that is clicked.",
    "no_form_selector": "The form is there, but no selector gives just it.",
}


def describe(repair: Repair) -> str:
    """Returns the whole report: a line for each node, the changes to the rule, and a summary."""
    lines = [f"note: {note}" for note in page_notes(repair)]
    for finding in repair.findings:
        result = finding.result
        line = f"{result.verdict:<10}{finding.path}"
        lines.append(f"{line}: {explain(result)}" if result.reasons else line)
        if result.verdict != "unchanged":
            lines += [f"{'':<12}{_short(before)} -> {_short(after)}" for before, after in shown_values(result)]
    if diff := repair.diff():
        lines += ["", *diff]
    lines += ["", summary(repair)]
    if not repair.is_whole:
        lines.append(
            'Nodes that are gone or unsure give null. Mend them by hand, mark them Optional="True", or delete them.'
        )
    return "\n".join(lines)


def explain(result: Result) -> str:
    """Returns the reasons for a verdict, as sentences."""
    return " ".join(
        SENTENCES[code].format_map({name: _worded(detail) for name, detail in details.items()})
        for code, details in result.reasons
    )


def shown_values(result: Result) -> list[list[str | None]]:
    """Returns a few pairs of what a node gave before and what it gives now."""
    pairs = list(zip_longest(result.before, result.after))[:_SHOWN]
    return [[f"{value} Records" if isinstance(value, int) else value for value in pair] for pair in pairs]


def page_notes(repair: Repair) -> list[str]:
    return [f"{url} was left out: it is empty, damaged, or a block or error page." for url in repair.left_out]


def verdict_counts(repair: Repair) -> dict[str, int]:
    counts = Counter(finding.result.verdict for finding in repair.findings)
    return {verdict: counts[verdict] for verdict in ("unchanged", "mended", "gone", "unsure")}


def summary(repair: Repair) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in verdict_counts(repair).items()) + "."


def _worded(detail: str | int | Example | Grounds) -> str | int:
    if isinstance(detail, Grounds):
        return " and ".join(GROUNDS[kind] for kind in detail.kinds)
    if not isinstance(detail, Example):
        return detail
    value = repr(clipped(detail.text, 50))
    if detail.label:
        return f"{value} under the label {detail.label!r}"
    return f"{value} in <{detail.tag}>" if detail.tag else value


def _short(value: str | None) -> str:
    return "null" if value is None else repr(clipped(value, _WIDTH))
