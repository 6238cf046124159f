"""Problems are data: each has a code, and nothing depends on how it is worded."""

import json

import pytest

from wiccap_scrapy import RuleError, load_rule, parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.work import NoPage, Row, RowKind
from wiccap_scrapy.monitor.drift.profiler import Profiler
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.problems import Code

URL = "http://shop.test/"


def plan_of(children='<Item Name="a" Css="b"/>', **options):
    return compile_rule(parse_rule(f'<Wiccap Name="T" Url="{URL}">{children}</Wiccap>'), **options)


def stored(kind, *data):
    """A row of the root, as a journal gives it back."""
    return Row(b"", kind, 0, json.loads(json.dumps([URL, *data])))


def test_a_run_gives_each_problem_with_its_code_node_and_url():
    plan = plan_of(
        """<Item Name="price" Css="b" As="Integer"/><Item Name="gone" Css="u"/><Item Name="sku" Css="s" Required="True"/>
        <Section Name="More" Follow="a"><Item Name="text" Css="p"/></Section>"""
    )
    run = OfflineRun(plan)
    run.settle(next(run.tasks()), Page(URL, '<b>free</b><a href="/more">More</a>'))
    run.settle(next(run.tasks()), NoPage("HTTP 500", 500, Code.HTTP_STATUS))
    assembler = Assembler(plan)
    tree = assembler.build(run.rows)
    problems = assembler.tally.errors() + assembler.tally.failed_checks()
    assert [(problem.code, problem.node, problem.url) for problem in problems] == [
        ("unreadable_value", "T/price", URL),
        ("http_status", "T/More", f"{URL}more"),
        ("never_matched", "T/gone", URL),
        ("required_missed", "T/sku", URL),
    ]
    assert str(problems[1]) == f"T/More (<rule>, line 2) on {URL}more : HTTP 500"
    assert tree["T"]["More"]["_errors"] == [{"node": "T/More", "url": f"{URL}more", "reason": "HTTP 500"}]


@pytest.mark.parametrize(
    ("data", "is_cut_short", "block_pages"),
    [
        (["Reworded.", Code.STILL_LOADING], True, 0),
        (["Reworded.", Code.BLOCK_PAGE], False, 1),
        (["The page reads like a block page. Name what it needs with WaitFor.", Code.NEXT_NOT_FOUND], False, 0),
        (["From a later release.", "no_such_code"], False, 0),
        # The first release stored no codes.
        (["The page was read while it was still loading data. Name what it needs with WaitFor."], True, 0),
        (["A request of the page failed, so content may be missing. Name what it needs with WaitFor."], True, 0),
        (["The page reads like a block page, a CAPTCHA or an outage notice."], False, 1),
        (["Next matched nothing, so the list has one page."], False, 0),
    ],
)
def test_a_warning_acts_by_its_code(data, is_cut_short, block_pages):
    plan = plan_of()
    tally, profiler = Tally(plan), Profiler(plan)
    for row in profiler.watching([stored(RowKind.WARNING, *data)]):
        tally.add(row)
    assert (bool(tally.cut_short), profiler.profile().refused.count) == (is_cut_short, block_pages)
    assert [warning.message for warning in tally.warnings()] == data[:1]


def test_warnings_of_one_code_are_merged_unless_each_needs_its_own_fix():
    tally = Tally(plan_of())
    for code in (Code.NEXT_DROPS_PARAMETER, Code.UNKNOWN_FORM_FIELD):
        for message in ("{a}", "b", "b"):
            tally.add(stored(RowKind.WARNING, message, code))
    assert [str(warning).partition(" : ")[2] for warning in tally.warnings()] == [
        "{a} (and 2 more)",
        "{a}",
        "b (and 1 more)",
    ]


@pytest.mark.parametrize(
    ("act", "code"),
    [
        (lambda: load_rule("no-such-rule.xml"), "rule_unreadable"),
        (lambda: parse_rule("<Wiccap"), "malformed_xml"),
        (lambda: parse_rule('<Wiccap Name="T" Version="999"/>'), "later_format"),
        (lambda: plan_of('<Item Name="a" Cs="b"/>'), "invalid_rule"),
        (lambda: plan_of(select="nothing"), "invalid_argument"),
    ],
)
def test_a_rules_error_has_a_code(act, code):
    with pytest.raises(RuleError) as raised:
        act()
    assert {problem.code for problem in raised.value.problems} == {code}
