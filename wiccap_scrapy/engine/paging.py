"""Where a paged list goes next, and when it has ended."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from wiccap_scrapy.engine.links import Warn
from wiccap_scrapy.engine.plan import NodePlan
from wiccap_scrapy.engine.work import PART_BYTES, Fetch, NoPage, Row, RowKind, Slot, below, digest
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.problems import Code, Problem

_DOES_NOTHING = re.compile(r"javascript:\s*(void\s*\(?0?\)?)?[\s;]*", re.IGNORECASE)


class Marks(NamedTuple):
    """The digests by which a list knows a page again, whether it is asked for twice or served twice."""

    request: str
    final_url: str
    content: str


def marks(slot: Slot, fetch: Fetch, url: str, rows: list[Row], wanted: list[tuple[Fetch, Slot]]) -> Marks:
    values = [row.data[1] for row in rows if row.kind == RowKind.OPEN and row.node != slot.node]
    links = [(link.url, link.body) for link, waiting in wanted if waiting.address >= below(slot.address, 1)]
    return Marks(_mark(slot, fetch.url, fetch.body), _mark(slot, url, fetch.body), _mark(slot, values, links))


def next_page(
    node: NodePlan, page: Page, current: Fetch, slot: Slot, seen: Callable[[str], bool], warn: Warn
) -> list[tuple[Fetch, Slot]]:
    assert node.next_link and node.node.next
    counter = node.node.next.start + (slot.page_number - 1) * node.node.next.step
    found = node.next_link.fetches(WholePage(page), False, warn, page=str(counter))
    if not found:
        if slot.page_number == 1 and node.parent and not any(above.repeats for above in node.ancestors()):
            warn(Problem(Code.NEXT_NOT_FOUND, "Next matched nothing, so the list has one page."))
        return []
    fetch = found[0]
    if isinstance(fetch, PageError):
        raise fetch
    # In an own session, the site may keep the page number, and give each page the same next link.
    moves_on = current.session and slot.page_number > 1 and fetch[:2] == current[:2]
    if _DOES_NOTHING.fullmatch(fetch.url) or (seen(_mark(slot, fetch.url, fetch.body)) and not moves_on):
        if slot.page_number == 1:
            message = "The next link leads to no other page. If a script does the paging, use Render with LoadMore."
            warn(Problem(Code.NEXT_LEADS_NOWHERE, message))
        return []
    if fetch.body is None and (dropped := _dropped_parameters(page.url, fetch.url)):
        message = f"The next link drops the parameter {', '.join(dropped)}, so it may lead to another list: {fetch.url}"
        warn(Problem(Code.NEXT_DROPS_PARAMETER, message))
    if urlsplit(fetch.url).netloc == urlsplit(current.url).netloc:
        # The next page is asked for as this one was.
        own = {"content-type", *(name.lower() for name, _ in fetch.headers)}
        inherited = tuple(header for header in current.headers if header[0].lower() not in own)
        fetch = fetch._replace(headers=fetch.headers + inherited, rendering=fetch.rendering or current.rendering)
    number = slot.page_number + 1
    return [(fetch, slot._replace(address=below(slot.address[:-PART_BYTES], number), page_number=number))]


def offers_more(node: NodePlan, page: Page, slot: Slot) -> bool:
    """Whether the last page that MaxPages allows has a next link. One that can't be read counts, and is no error."""
    assert node.next_link
    try:
        return bool(node.next_link.fetches(WholePage(page), False, lambda _: None, page=str(slot.page_number + 1)))
    except PageError:
        return True


def is_past_the_end(node: NodePlan, page: NoPage) -> bool:
    return is_numbered(node) and page.status in (404, 410)


def explain_end(node: NodePlan, slot: Slot, is_repeat: bool, warn: Warn) -> None:
    """Warns if the list ended oddly. Counted pages always overshoot, but a site's next link should lead to more."""
    if not is_numbered(node):
        found = "repeats an earlier page" if is_repeat else "has no Records"
        warn(Problem(Code.LIST_ENDED_EARLY, f"The list ends here: the next link led to a page that {found}."))
    elif is_repeat and slot.page_number == 2:
        message = "The second page repeats the first. If the list is longer, the site ignores this page number."
        warn(Problem(Code.PAGE_NUMBER_IGNORED, message))


def is_numbered(node: NodePlan) -> bool:
    return node.next_link is not None and node.next_link.link.type == "Static"


def _mark(slot: Slot, *what: object) -> str:
    return digest([slot.address[:-PART_BYTES].hex(), *what])


def _dropped_parameters(current: str, following: str) -> list[str]:
    kept = parse_qs(urlsplit(following).query, keep_blank_values=True)
    return [name for name in parse_qs(urlsplit(current).query) if name not in kept]
