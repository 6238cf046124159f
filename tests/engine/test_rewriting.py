from datetime import UTC, datetime

import pytest

import wiccap_scrapy
from support import extraction, value_of
from support.simulation import simulate
from wiccap_scrapy.api import extract_page
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.page.page import Page


@pytest.mark.parametrize(
    ("attributes", "page", "expected"),
    [
        (r'Css="p" Replace="\s*\(.*?\)"', "<p>Assam (new) tea (loose)", "Assam tea"),
        (r'Css="p" Replace="(?P&lt;last>\w+), (\w+)" With="\2 \g&lt;last>"', "<p>Grey, Earl", "Earl Grey"),
        (r'Css="p" Replace="USD (\d+)" With="$\1"', "<p>USD 5", "$5"),
        ('Css="p" Replace="k$" With="000" As="Integer"', "<p>12k", 12000),
        ('Css="p" Replace="from " As="Price"', "<p>from <s>$9.00</s> $7.50", 7.5),
        ('Css="p" Replace="n/a" As="Integer" Default="0" Optional="True"', "<p>n/a", 0),
        ('Css="img" Type="Image" Replace="_small" With="_large"', "<img src=a_small.jpg>", "http://shop.test/a_large.jpg"),
        (r'Json="id" Replace="^" With="no-"', '{"id": 7}', "no-7"),
        ('Css="i" Multiple="True" Join=""', "<i>a</i><i></i><i>b</i>", "ab"),
        ('Json="sizes" Multiple="True" Join="/"', '{"sizes": [1, "x", null, 2.5]}', "1/x/2.5"),
        ('Css="p" Multiple="True" As="Text" Join="&#10;"', "<p>a<br>b<p>c", "a\nb\nc"),
        ('Css="i" Multiple="True" Join="," Optional="True"', "<p>None", None),
    ],
)  # fmt: skip
def test_values(attributes, page, expected):
    assert value_of(attributes, page) == expected
    rule = wiccap_scrapy.parse_rule(f'<Wiccap><Item Name="v" {attributes}/></Wiccap>')
    assert wiccap_scrapy.parse_rule(wiccap_scrapy.dump_rule(rule)) == rule


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('With="x"', "Add Replace"),
        ('Replace="("', "not a valid regular expression"),
        (r'Replace="(a)" With="\2"', "no group of Replace"),
        (r'Replace="a" With="C:\dir"', "A plain backslash"),
        ('Replace="(a)" With="$1"', "Write a group as"),
        ('Join=","', "Add Multiple"),
        ('Multiple="True" Join="," As="Integer"', "Keep one"),
        ('Follow="a" Multiple="True" Join=","', "follows many links"),
        ('As="Markdown" TagFilter="Off"', "reads the content"),
    ],
)
def test_mistakes(attributes, message):
    with pytest.raises(wiccap_scrapy.RuleError, match=message):
        value_of(attributes, "<p>a")


def test_a_joined_text_is_never_given_with_a_part_missing():
    found = extraction('<Item Name="v" Css="a" Type="Link" Multiple="True" Join=" "/>', "<a href=/a></a><a href='http://['></a>")  # fmt: skip
    assert found.tree["T"]["v"] is None and "not a valid URL" in found.problems[0]


def test_a_joined_item_is_one_value_behind_a_link_and_in_a_later_value():
    items = """<Item Name="far" Follow="a" Css="i" Multiple="True" Join="+"/>
        <Item Name="near" Css="i" Multiple="True" Join="+"/><Item Name="both" Value="[{item:near}]"/>"""
    result = simulate(items, {"/": "<i>a</i><i>b</i><a href=/d>d</a>", "/d": "<i>c</i><i>d</i>"})
    assert result.tree == {"far": "c+d", "near": "a+b", "both": "[a+b]"}


@pytest.mark.parametrize(
    ("attributes", "text", "expected"),
    [
        ('As="Date"', "3 days ago", "2026-02-27"),
        ('As="Date"', "Yesterday", "2026-03-01"),
        ('As="Date"', "4 March 2025", "2025-03-04"),
        ('As="DateTime"', "an hour ago", "2026-03-02T11:30:00+00:00"),
        ('As="DateTime"', "yesterday at 14:05", "2026-03-01T14:05:00"),
        ('As="Date" Locale="de"', "vor 2 Wochen", "2026-02-16"),
        ('As="Date"', "in 2 days", "2026-03-04"),
        ('As="Date"', "March 1", None),
        ('As="Date"', "soon", None),
    ],
)
def test_relative_dates_count_from_the_fetch(attributes, text, expected):
    rule = wiccap_scrapy.parse_rule(f'<Wiccap Name="T"><Item Name="v" Css="p" Format="Relative" {attributes}/></Wiccap>')  # fmt: skip
    page = Page("http://shop.test/", f"<p>{text}")
    page.fetched = datetime(2026, 3, 2, 12, 30, tzinfo=UTC).timestamp()
    found = extract_page(compile_rule(rule), page)
    assert (found.tree["T"]["v"], found.ok) == (expected, expected is not None)


def test_a_relative_date_that_was_not_asked_for_names_the_fix():
    assert 'Format="Relative"' in extraction('<Item Name="v" As="Date"/>', "<p>3 days ago").problems[0]
