import pytest

from support.simulation import simulate, target_of

RECORD = '<Record Css="li"><Item Name="n"/></Record>'
BY_LINK = f'<Region Name="L" Next="a.next">{RECORD}</Region>'
NUMBERED = f'<Region Name="L"><Next><Link Type="Static">/?p={{page}}</Link></Next>{RECORD}</Region>'


def page(names, following=None):
    return (
        "<ul>"
        + "".join(f"<li>{name}" for name in names)
        + "</ul>"
        + (f'<a class=next href="{following}">' if following else "")
    )


def names(result):
    return "".join(record["n"] for record in result.tree["L"])


@pytest.mark.parametrize(
    ("rule", "pages", "warning"),
    [
        (BY_LINK, {"/": page("ab", "/2"), "/2": page("c", "/")}, None),
        (BY_LINK, {"/": page("ab", "/2"), "/2": page("c", "#")}, None),
        (BY_LINK, {"/": page("ab", "/2"), "/2": page("c", "javascript:void(0)")}, None),
        (BY_LINK, {"/": page("ab", "/2"), "/2": page("c", "/1"), "/1": page("ab", "/2")}, "repeats an earlier page"),
        (BY_LINK, {"/": page("ab", "/2"), "/2": page("c", "/3"), "/3": page("", "/4")}, "has no Records"),
        (BY_LINK, {"/": page("abc")}, "Next matched nothing"),
        (BY_LINK, {"/": page("abc", "#")}, "use Render"),
        (BY_LINK.replace("Next=", 'MaxPages="2" Next='), {"/": page("ab", "/2"), "/2": page("c", "/3")}, None),
        (NUMBERED, {"/": page("ab"), "/?p=2": page("c")}, None),
        (NUMBERED, {"/": page("ab"), "/?p=2": page("c"), "/?p=3": page("")}, None),
        (NUMBERED, lambda fetch: page("ab" if target_of(fetch) == "/" else "c"), None),
        (NUMBERED, lambda fetch: page("abc"), "repeats the first"),
        (
            NUMBERED.replace("<Next>", '<Next Start="20" Step="20">'),
            {"/": page("a"), "/?p=20": page("b"), "/?p=40": page("c")},
            None,
        ),
    ],
)
def test_pages_join_one_list_and_end_cleanly(rule, pages, warning):
    result = simulate(rule.replace('Css="li"', 'Css="li" Required="True"'), pages)
    assert (names(result), result.errors, result.failed_checks) == ("abc", [], [])
    assert [warning in text for text in result.warnings] == [True] * bool(warning)


def test_a_failed_page_keeps_the_earlier_ones_and_is_an_error():
    result = simulate(BY_LINK, {"/": page("ab", "/2")})
    assert names(result) == "ab"
    assert result.tree["_errors"] == [{"node": "T/L", "url": "http://shop.test/2", "reason": "HTTP 404"}]


@pytest.mark.slow
def test_a_chain_of_ten_thousand_pages():
    def pages(fetch):
        number = int(target_of(fetch)[1:] or 0)
        return page([number], f"/{(number + 1) % 10_000}")

    assert [int(record["n"]) for record in simulate(BY_LINK, pages).tree["L"]] == list(range(10_000))


def test_a_next_link_that_drops_a_parameter_is_named():
    pages = {"/?q=tea": page("a", "?q=tea&p=2"), "/?q=tea&p=2": page("b", "?p=3"), "/?p=3": page("c")}
    (warning,) = simulate(BY_LINK, pages, root='Url="http://shop.test/?q=tea"').warnings
    assert "drops the parameter q," in warning


def test_later_pages_are_narrowed_as_the_first_was():
    pages = {"/": "<li>menu</li><main>" + page("a", "/2"), "/2": "<li>menu</li><main>" + page("b")}
    assert simulate(f'<Section Name="S" Css="main">{BY_LINK}</Section>', pages).tree["S"]["L"] == [
        {"n": "a"},
        {"n": "b"},
    ]


def test_no_results_passes_only_when_the_page_says_so():
    rule = f'<Region Name="L" Css="ul" NoResults="p.none">{RECORD}</Region>'
    said = simulate(rule, {"/": "<p class=none>Nothing found"})
    assert (said.tree, said.failed_checks) == ({"L": []}, [])
    assert "never matched" in simulate(rule, {"/": "<p>Gone for lunch"}).failed_checks[0]
    assert names(simulate(rule, {"/": "<p class=none hidden></p>" + page("a")})) == "a"
