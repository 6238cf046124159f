"""Where a few failed fetches end, and an outage begins."""

import pytest

from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code

RECORDS = '<Region Name="G"><Record Name="R" {}</Record></Region>'
DETAIL = RECORDS.format('Css="li"><Item Name="v" Follow="a" Css="b" {}/>')
OPTIONAL_LINK = RECORDS.format('Css="li, p"><Item Name="n"/><Item Name="v" Follow="a" Css="b"/>')
WHOLE_RECORD = RECORDS.format('Follow="li a"><Item Name="v" Css="b" Required="True"/>')
PAGED = '<Region Name="L" Next="a.next" {}><Record Name="R" Css="b"><Item Name="v" Required="True"/></Record></Region>'
LISTS = RECORDS.format('Css="li">' + PAGED.format('Follow="a"'))
SECTION = '<Section Name="S" Follow="a" {}><Item Name="v" Css="b"/></Section>'


def outages(children, links, down, are_errors_allowed=False, code=Code.HTTP_STATUS):
    """Each page but the start has a value and, up to its fifth, a next page. Those that `down` names fail."""
    plan = compile_rule(parse_rule(f'<Wiccap Name="T" Url="http://shop.test/start">{children}</Wiccap>'))
    run = OfflineRun(plan)
    for task in run.tasks():
        url = task.fetch.url
        name = url.rpartition("/")[2]
        rows = "".join(f'<li><a href="/{n}">{n}</a></li>' for n in range(links)) + "<p>Plain</p>" * 50
        further = f'<a class="next" href="/{name}-">Next</a>' if name.count("-") < 4 else ""
        source = f"{rows if name == 'start' else ''}<b>{name}</b>{further}"
        run.settle(task, NoPage("HTTP 503", 503, code) if name in down.split() else Page(url, source))
    assembler = Assembler(plan)
    assembler.build(run.rows)
    return [problem.node for problem in assembler.tally.fetches.outages(are_errors_allowed)]


@pytest.mark.parametrize(
    ("children", "links", "down", "expected"),
    [
        (DETAIL.format(""), 6, "0 1 2 3 4 5", ["T/G/R/v"]),
        (DETAIL.format(""), 6, "0 1 2", ["T/G/R/v"]),
        (DETAIL.format(""), 7, "0 1 2", []),
        (DETAIL.format(""), 3, "0 1", []),
        (DETAIL.format(""), 2, "0 1", ["T/G/R/v"]),
        (DETAIL.format(""), 1, "0", []),
        (OPTIONAL_LINK, 3, "0 1 2", ["T/G/R/v"]),
        (DETAIL.format('Required="True"'), 20, "7", ["T/G/R/v"]),
        (WHOLE_RECORD, 20, "7", ["T/G/R/v"]),
        (SECTION.format(""), 1, "0", ["T/S"]),
        (SECTION.format('Optional="True"'), 1, "0", []),
        ('<Item Name="v" Follow="a" Css="b"/>', 1, "0", []),
        (PAGED.format(""), 0, "start-", ["T/L"]),
        (PAGED.format(""), 0, "start---", []),
        (PAGED.format(""), 0, "start", []),
        (LISTS, 4, "0- 1- 2- 3-", ["T/G/R/L"]),
        (LISTS, 4, "0 1 2", ["T/G/R/L"]),
        (LISTS, 4, "0 1-", []),
    ],
)
def test_what_is_an_outage(children, links, down, expected):
    assert outages(children, links, down) == expected


@pytest.mark.parametrize(("links", "expected"), [(3, ["T/G/R/v"]), (4, [])])
def test_allowed_errors_excuse_all_but_a_total_loss(links, expected):
    assert outages(DETAIL.format('Required="True"'), links, "0 1 2", are_errors_allowed=True) == expected


def test_links_that_the_settings_rule_out_are_no_outage():
    assert outages(DETAIL.format(""), 3, "0 1 2", code=Code.REQUEST_REFUSED) == []
