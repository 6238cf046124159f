import pytest

from support import extraction, tree_of
from support.simulation import simulate
from wiccap_scrapy import RuleError

FOLDERS = """<Region Name="in"><Record Css="a"><Item Name="n"/>
  <Section Name="page" Follow=":scope" Like="T" {}/></Record></Region>"""
PAGES = {"/": '<a href="/a">a</a>', "/a": '<a href="/b">b</a><a href="/">home</a>', "/b": '<a href="/a">a</a>'}
SECTIONS = """<Section Name="World" Url="/w"><Item Name="h" Css="h1"/><Section Name="Asia" Url="/a" Like="Sport"/></Section>
  <Section Name="Sport" Url="/s"><Item Name="h" Css="h1"/></Section>"""


def test_recursion_stops_at_a_link_back_up():
    result = simulate(FOLDERS.format(""), PAGES)
    back = {"in": [{"n": "a", "page": None}]}
    assert result.tree == {"in": [{"n": "a", "page": {"in": [{"n": "b", "page": back}, {"n": "home", "page": None}]}}]}
    assert result.targets == ["/", "/a", "/b"]


def test_max_depth():
    assert simulate(FOLDERS.format('MaxDepth="1"'), PAGES).targets == ["/", "/a"]


def test_an_endless_site_ends_in_an_error():
    result = simulate(FOLDERS.format(""), lambda fetch: f'<a href="/{len(fetch.url)}{fetch.url[17:]}">x</a>')
    assert "Set MaxDepth" in result.errors[0]


def test_nested_records_on_one_page_appear_once():
    rule = """<Region Name="L"><Record Name="C" Css="li"><Item Name="t" Css="b"/>
      <Region Name="re"><Record Css="li" Like="C"/></Region></Record></Region>"""
    tree = tree_of(rule, "<ul><li><b>1</b><ul><li><b>2</b><ul><li><b>3</b></ul></ul><li><b>4</b></ul>")
    assert tree["L"] == [{"t": "1", "re": [{"t": "2", "re": [{"t": "3", "re": []}]}]}, {"t": "4", "re": []}]
    assert (
        "Set MaxDepth" in extraction(rule.replace('Css="li" Like', 'XPath="//li" Like'), "<li><b>x</b>" * 9).problems[0]
    )


def test_each_use_of_a_like_is_checked_on_its_own():
    result = simulate(SECTIONS, {"/": "", "/w": "<h1>W", "/a": "<h2>A", "/s": "<h1>S"})
    assert [check.split()[0] for check in result.failed_checks] == ["T/World/Asia/h"]


@pytest.mark.parametrize(
    ("select", "tree", "targets"),
    [
        ("World/*", {"World": {"h": "x", "Asia": {"h": "x"}}}, ["/", "/w", "/a"]),
        ("t/world/asia", {"World": {"Asia": {"h": "x"}}}, ["/", "/w", "/a"]),
        ("World/h, Sport", {"World": {"h": "x"}, "Sport": {"h": "x"}}, ["/", "/w", "/s"]),
    ],
)
def test_select_fetches_only_its_branches(select, tree, targets):
    result = simulate(SECTIONS, lambda fetch: "<h1>x", select=select)
    assert (result.tree, result.targets) == (tree, targets)


def test_a_selection_that_names_nothing_is_refused():
    with pytest.raises(RuleError, match="Did you mean Sport"):
        simulate(SECTIONS, {}, select="Sprot")


def calendar(fetch):
    return "".join(f'<a href="/{month}">{month}</a>' for month in range(9))


def test_a_recursion_that_keeps_coming_back_to_its_pages_is_stopped(monkeypatch):
    monkeypatch.setattr("wiccap_scrapy.engine.recursion.MAX_RETURNS", 10)
    result = simulate(FOLDERS.format(""), calendar)
    assert len(result.fetches) < 200
    assert "came to one page 100 times" in result.errors[0] and "MaxDepth" in result.errors[0]


def test_max_depth_lifts_the_limit_on_returns_and_a_shared_leaf_never_meets_it(monkeypatch):
    monkeypatch.setattr("wiccap_scrapy.engine.recursion.MAX_RETURNS", 2)
    pages = {"/": "".join(f'<a href="/{n}">x</a>' for n in range(5)), "/leaf": "<p>End"}
    pages |= {f"/{n}": '<a href="/shared">x</a>' for n in range(5)}
    assert not simulate(FOLDERS.format(""), pages | {"/shared": "<p>End"}).errors
    pages["/shared"] = '<a href="/leaf">x</a>'
    assert simulate(FOLDERS.format(""), pages).errors
    assert not simulate(FOLDERS.format('MaxDepth="9"'), pages).errors
