"""The path to a list's next page, followed from the first page to the last."""

from types import SimpleNamespace

import pytest

from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

URL = "http://shop.test/mugs"
LAST = 5
ICON = "<svg><path d='M0 0'/></svg>"


def pager(back, onward, off="", between=lambda number: ""):
    """Makes a page's pager from the insides of its two links. `off` stands where there is no page to link to."""

    def link(number, inside):
        return f'<a href="?page={number}" {inside.format(number)}</a>' if 1 <= number <= LAST else off

    return lambda number: link(number - 1, back) + between(number) + link(number + 1, onward)


def numbers(current):
    mark = {current: 'aria-current="page"'}
    return "".join(f'<a class="px-2" href="?page={n}" {mark.get(n, "")}>{n}</a>' for n in range(1, LAST + 1))


PAGERS = {
    "words": pager(">Previous", ">Next"),
    "counted labels": pager(
        f'aria-label="Go to previous page, page {{}}">{ICON}', f'aria-label="Go to next page, page {{}}">{ICON}'
    ),
    "named icons": pager("><i class='fa fa-angle-left'></i>", "><i class='fa fa-angle-right'></i>"),
    "bare arrows": pager(f">{ICON}", f">{ICON}", off=f"<span>{ICON}</span>"),
    "bare arrows and numbers": pager(f">{ICON}", f">{ICON}", between=numbers),
    "numbers": numbers,
    "numbers, then a link to all": lambda n: numbers(n) + "<a href='?all=1'>Show all</a>",
    "hashed classes": pager("class='Pager_prev__a8Bc1'>Zpět", "class='Pager_next__9xKq2'>Vpřed"),
    "an arrow to the end": lambda n: pager(">‹", ">›")(n) + (f"<a href='?page={LAST}'>»</a>" if n < LAST else ""),
}


def site(make_pager):
    def page(url):
        number = int(url.partition("=")[2] or 1)
        rows = "".join(f"<li><a href='/mug/{number}{row}'>Mug {number}{row}</a></li>" for row in range(3))
        return Page(url, f"<div id=__next><ul>{rows}</ul><div class='flex gap-2'>{make_pager(number)}</div></div>")

    return SimpleNamespace(page=page, fetch=lambda fetches: [page(fetch.url) for fetch in fetches])


def walked(source, checked_on):
    page = source.page(URL)
    paging = LinkPlan(find_next(TextIndex(WholePage(page)), checked_on).link, {})
    visited = []
    while len(visited) < 2 * LAST and (fetches := paging.fetches(WholePage(page), False, print)):
        page = source.page(fetches[0].url)
        visited.append(int(page.url.partition("=")[2]))
    return visited


@pytest.mark.parametrize("is_checked", [True, False])
@pytest.mark.parametrize("name", PAGERS)
def test_the_path_leads_through_every_page_once(name, is_checked):
    source = site(PAGERS[name])
    assert walked(source, source if is_checked else None) == [2, 3, 4, 5]


def test_a_name_that_the_link_back_shares_is_found_out_on_the_second_page():
    source = site(pager("class='next-btn'>Previous", "class='next-btn'>Next"))
    assert walked(source, source) == [2, 3, 4, 5]


def test_a_second_page_that_cannot_be_had_leaves_the_path_unchecked():
    broken = SimpleNamespace(fetch=lambda fetches: [NoPage("HTTP 503", 503) for _ in fetches])
    assert walked(site(PAGERS["words"]), broken) == [2, 3, 4, 5]


def test_the_next_article_is_no_next_page():
    page = Page(URL, "<nav class='post-navigation'><a rel=next href='/cups'>Next post: Cups</a></nav>")
    assert find_next(TextIndex(WholePage(page))) is None
