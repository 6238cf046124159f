import random
from collections import Counter
from xml.sax.saxutils import quoteattr

import pytest

from support import extraction, tree_of, value_of
from support.pattern_fuzzing import HOSTILE, try_patterns


@pytest.mark.parametrize(
    ("begin", "end", "page", "value"),
    [
        ('<B class="h***', "</B>", '<b CLASS="h10">Hi</B>', "Hi"),
        ('<B class="h***', "</B>", '<B class="h1" title="a>b">Hi</B>', "Hi"),
        ("<td***", "</td>", "<td title='a>b' x=1>Hi</td>", "Hi"),
        ('<a ***class="x">', "<", '<a id=1>no</a><i class="x">no</i><a id="a>b" class="x">yes<', "yes"),
        ('<a href="***">', "<", '<a href="u" class="x">yes<', "yes"),
        ("<a title=***", "<", '<a title="a>b">Hi<', "Hi"),
        ('<a ***">', "<", '<a title="a>b">Hi<', "Hi"),
        ("<a ***id=1>", "<", '<a href="?q=">no<b x="y" id=1>no<a id=1>yes<', "yes"),
        ("/item/***", "<", '<a href="/item/YQ==">yes</a><a href="x">no<', "yes"),
        ("<a***", "<", "<a href=?q='>yes</a><a title='x'>no<", "yes"),
        ("<a******", "<", "<a id=1>Hi<", "Hi"),
        ("<a *** id=1>", "<", "<a  id=1>no<a x id=1>yes<", "yes"),
        (r"\*\*\*", "!", "<i>a</i> *** new!", "new"),
        ("a b", "c", "a \r\n\t b1c", "1"),
        ("é", "!", "É1! é2!", "2"),
        ("(a+", ".", "aa1. (a+2.", "2"),
        ("", "<hr>", "one<hr>two", "one"),
        ("<hr>", "", "one<hr>two", "two"),
        ("[", "]", "] a [b", None),
        ("<td>", "</tr>", "<td><b>a</b></td><td>b &lt;i&gt;<script>x</script><!-- c --></tr>", "a b <i>"),
    ],
)
def test_patterns(begin, end, page, value):
    assert value_of(f"Begin={quoteattr(begin)} End={quoteattr(end)}", page) == value


def test_case_can_matter():
    assert value_of('Begin="A" End="." Case="Sensitive"', "a1. A2.") == "2"


def test_repeat_picks_the_occurrence_and_white_space_counts_only_inside_cdata():
    rule = """<Item Name="v" TagFilter="Off"><Mapping><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="2"> <![CDATA[, ]]> </BeginPattern><EndPattern Repeat="2"> , </EndPattern>
    </LocatorPattern></Locator></Mapping></Item>"""
    assert tree_of(rule, "a,z, b, c ,d ,e") == {"v": "c ,d "}


def test_an_end_is_not_sought_outside_the_record():
    rule = '<Region Name="L"><Record Begin="#" End=""><Item Name="a" End=":"/><Item Name="b" Begin=":" End=";"/></Record></Region>'
    assert tree_of(rule, "#1:x #2:y;")["L"] == [{"a": "1", "b": None}, {"a": "2", "b": "y"}]


def test_selectors_run_inside_patterns_and_patterns_inside_elements():
    page = "<table>\r\n<tr><td>a<td id=k>b\r\n<tr><td>c<td>d</table><p id=z>"
    by_pattern = (
        '<Region Name="L" End="&lt;/table>"><Record Begin="&lt;tr>"><Item Name="v" Css="td + td"/></Record></Region>'
    )
    by_path = '<Region Name="L"><Record Css="tr"><Item Name="v" Begin="&lt;td>" End="&lt;td"/><Item Name="id" Begin="id=" End=">"/></Record></Region>'
    assert tree_of(by_pattern, page)["L"] == [{"v": "b"}, {"v": "d"}]
    assert tree_of(by_path, page)["L"] == [{"v": "a", "id": "k"}, {"v": "c", "id": None}]


def test_a_link_cut_from_the_source_is_decoded_as_an_attribute():
    attributes = """Type="Link" TagFilter="Off" Begin='href="' End='"'"""
    assert value_of(attributes, '<a href="p?a=1&amp;b=2&copy=3">') == "http://shop.test/p?a=1&b=2&copy=3"


@pytest.mark.parametrize(("begin", "end", "unit"), HOSTILE)
def test_a_page_that_repeats_a_near_match_is_searched_to_its_end(begin, end, unit):
    attributes = f'Begin={quoteattr(begin)} End={quoteattr(end)} Optional="True"'
    assert extraction(f'<Item Name="v" {attributes}/>', unit * (40_000 // len(unit)) + "<>b").problems == ()


def test_patterns_agree_with_a_plain_matcher():
    outcomes = Counter(try_patterns(random.Random(seed)) for seed in range(1500))
    assert min(outcomes["pattern matched"], outcomes["pattern missed"]) > 200


@pytest.mark.parametrize(
    ("attributes", "text"),
    [('Regex="(a|aa)+(?=b|c)$"', "a" * 90 + "!"), (f'Begin="{"a***" * 4000}b"', "a" * 8000)],
    ids=["regex", "pattern"],
)
def test_a_runaway_search_is_stopped_once_a_page_and_names_its_node(attributes, text):
    rule = f'<Region Name="L"><Record Name="R" Css="p"><Item Name="slow" {attributes}/></Record></Region>'
    result = extraction(rule, f"<p>{text}</p>" * 300)
    assert result.problems[0].startswith("T/L/R/slow (<rule>, line 1)")
    assert "was stopped" in result.problems[0]
    assert len(result.tree["T"]["L"]) == 300
