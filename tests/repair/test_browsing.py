"""Paging templates, WaitFor and browser actions are mended or flagged, and never passed unchecked."""

import pytest

from wiccap_scrapy import dump_rule, parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.fetch.saved_site import SavedSites
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.repair.page_pairs import PagePair, PagePairs
from wiccap_scrapy.repair.report import describe
from wiccap_scrapy.repair.walk import repair

URL = "http://shop.test/list"
ROWS = '<Record Name="Row" Css="li.row"><Item Name="name" Css="b"/><Item Name="price" Css="i"/></Record>'


def rows(count, name="row", start=0):
    entries = (f'<li class="{name}"><b>Teapot no{n}x</b> <i>${n}.50</i></li>' for n in range(start, start + count))
    return f'<ul id="{name}s">{"".join(entries)}</ul>'


class Site:
    """Answers by address, and fails as a browser does if what it waits for or clicks is missing."""

    def __init__(self, pages):
        self.pages = pages

    def fetch(self, fetches):
        return list(map(self.answer, fetches))

    def answer(self, fetch):
        if fetch.url not in self.pages:
            return NoPage("404")
        page = Page(fetch.url, self.pages[fetch.url])
        wait_for, actions = fetch.rendering or (None, ())
        needed = [wait_for, *(css for kind, css, _ in actions if kind == "Click")]
        return page if all(page.root.select_one(css) for css in needed if css) else NoPage("matched nothing")


def live(old, new, link="", inside="", paging="", further=None):
    rule = parse_rule(f"""<Wiccap Name="T"><Mapping><Link Type="Static" {link}>{URL}{inside}</Link></Mapping>
      <Region Name="All">{paging}{ROWS}</Region></Wiccap>""")
    plan = compile_rule(rule)
    samples = {(plan.root.path, 1): [PagePair(plan.start, Page(URL, old))]}
    found = repair(plan, PagePairs(samples, SavedSites(), Site({URL: new, **(further or {})})))
    return found, dump_rule(found.rule()), describe(found)


@pytest.mark.parametrize("left", ["", '<button id="more" hidden>Show the rest</button>'], ids=["removed", "hidden"])
def test_a_renamed_button_for_more_is_found_by_its_words(left):
    button = f'<button>Help</button><button id="further">{"Show the rest" if left else "Load more"}</button>'
    found, xml, _ = live(rows(47) + left, rows(10) + button, 'Render="True"', '<LoadMore Css="#more"/>')
    assert found.is_whole and '<LoadMore Css="#further"' in xml


@pytest.mark.parametrize("action", ['<LoadMore Css="#more"/>', "<Scroll/>"])
@pytest.mark.parametrize(("count", "is_whole"), [(10, False), (45, True)])
def test_a_list_that_no_longer_loads_whole_is_flagged(action, count, is_whole):
    found, _, report = live(rows(47), rows(count) + '<span class="plus">+</span>', 'Render="True"', action)
    assert found.is_whole == is_whole == ("much shorter" not in report) and not found.diff()


def test_a_wait_for_renamed_markup_waits_for_the_mended_list():
    found, xml, _ = live(rows(5), rows(5, "card"), 'Render="True" WaitFor="#rows"')
    assert found.is_whole and Page(URL, rows(5, "card")).root.select(found.rule().root.steps[0].wait_for), xml


@pytest.mark.parametrize(("new", "is_whole"), [('<button class="ok">Accept</button>', True), ("", False)])
def test_a_click_follows_its_button_or_is_flagged(new, is_whole):
    found, xml, _ = live(
        '<button id="yes">Accept</button>' + rows(5), new + rows(5), 'Render="True"', '<Click Css="#yes"/>'
    )
    assert found.is_whole == is_whole == ("#yes" not in xml)


def test_an_expect_that_fails_is_flagged_and_kept():
    found, xml, report = live(rows(5), rows(5, "card"), 'Expect="#rows"')
    assert not found.is_whole and 'Expect="#rows"' in xml and "Expect '#rows' no longer matches" in report


def pager(address):
    return f'<nav class="pager"><a rel="next" href="{address}">Next</a></nav>'


@pytest.mark.parametrize(
    ("new", "second", "verdict"),
    [
        (pager("/list?page=2"), None, "unchanged"),
        ("", rows(5, start=5), "unchanged"),
        (pager("/list/p/2"), rows(5), "mended"),
        ("", rows(5), "unsure"),
        ("", None, "unsure"),
    ],
    ids=["same pager", "no pager, but a further page", "moved", "number ignored", "no such page"],
)
def test_numbered_addresses_are_checked(new, second, verdict):
    further = {f"{URL}?page=2": second} if second else {}
    paging = '<Next><Link Type="Static">?page={page}</Link></Next>'
    found, xml, report = live(rows(5) + pager("/list?page=2"), rows(5) + new, paging=paging, further=further)
    assert {each.path: each.result.verdict for each in found.findings}["T/All (next page)"] == verdict, report
    assert ("{page}" in xml) == (verdict != "mended")


def test_a_mended_rule_keeps_what_repair_has_no_business_with(repaired):
    nodes = f"""<Item Name="count" Css="#count" As="Integer"/><Item Name="source" Value="{{page:url}}"/>
      <Region Name="All" Total="count">{ROWS}</Region>
      <Section Name="Shop" Url="/about" Session="Own" Expect="h1" Optional="True"><Item Name="name" Css="h1"/></Section>"""
    done = repaired(nodes, ['<p id="count">5</p>' + rows(5)], ['<p id="count">5</p>' + rows(5, "card")])
    assert done.verdicts["Row"] == "mended"
    assert all(each in done.xml for each in ('Total="count"', 'Value="{page:url}"', 'Session="Own"', 'Expect="h1"'))
