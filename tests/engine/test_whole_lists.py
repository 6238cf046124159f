"""A list ends cleanly only on evidence that it has ended."""

import json

import pytest

from support.simulation import simulate
from wiccap_scrapy import RuleError, extract, parse_rule

RECORD = '<Record Name="R" Css="li.row"><Item Name="n"/></Record>'
KEYED = RECORD.replace("Css=", 'Key="n" Css=')
COUNTING = '<Next><Link Type="Static">/?page={page}</Link></Next>'
COUNT = '<Item Name="count" Css=".count"/>'


def region(attributes='Next="a.on"', inside="", record=RECORD):
    return f'<Region Name="L" {attributes}>{inside}{record}</Region>'


def rows(names, after="", before=""):
    return f"{before}<ul class=rows>{''.join(f'<li class=row>{name}</li>' for name in names)}</ul>{after}"


def on(number):
    return f'<a class=on href="/?page={number}">Next</a>'


def pager(current, last):
    links = (f"<b>{n}</b>" if n == current else f'<a href="/?page={n}">{n}</a>' for n in range(1, last + 1))
    return f"<div>{' '.join(links)}</div>"


def site(*pages):
    return {"/" if number == 1 else f"/?page={number}": page for number, page in enumerate(pages, 1)}


def names(result):
    return "".join(record["n"] for record in result.tree["L"])


def outcome(result):
    return "failed" if result.failed_checks else "error" if result.errors else "warning" if result.warnings else "clean"


@pytest.mark.parametrize(
    ("markup", "seen"),
    [
        ('<a href="/?page=2" rel="next">Cheaper teas</a>', "/?page=2"),
        ('<link rel="next" href="/page/2/">', "/page/2/"),
        ('<ul class=pager><li class=nxt><a href="catalogue/page-2.html">next</a></ul>', "page-2.html"),
        ('<a href="/2">Next »</a>', "/2"),
        ('<a href="/liste/2">Nächste Seite</a>', "/liste/2"),
        ('<a href="/?after=x7Qa">下一页</a>', "after=x7Qa"),
        ('<a href="/?offset=20">›</a>', "offset=20"),
        ('<a href="/?c=k" aria-label="Go to next page"><svg></svg></a>', "c=k"),
        ('<a href="/?c=k"><img src=r.gif alt="Suivant"></a>', "c=k"),
        ('<ul><li class=active><a href="/">1</a><li><a href="/b">2</a><li><a href="/c">3</a></ul>', "/b"),
        ('<p>Pages: 1 <a href="/?s=10">2</a> <a href="/?s=20">3</a>', "s=10"),
        ('<a href="/?page=2">Show me even more tea</a>', "page=2"),
        ('<a href="/?page=1">Next page</a>', "page=1"),
        ('<nav class=pagination><span>1</span><a href="#">2</a></nav>', "runs a script"),
        ("<a href=\"javascript:__doPostBack('grid','Page$2')\">Next</a>", "runs a script"),
    ],
)
@pytest.mark.parametrize("side", ["before", "after"])
def test_a_pager_that_next_misses_fails_the_run(markup, seen, side):
    result = simulate(region(), {"/": rows("ab", **{side: markup})})
    (failure,) = result.failed_checks
    assert seen in failure and seen in result.tree["_errors"][0]["reason"]


@pytest.mark.parametrize(
    "markup",
    [
        "",
        '<li class="next disabled"><a href="/?page=2">Next</a>',
        '<a href="/?page=2" aria-disabled="true">Next</a>',
        '<a href="/?page=2" style="display: none">Next</a>',
        '<nav class=pagination><b>1</b><a href="#">Next</a></nav>',
        '<div class=carousel><a href="?slide=2">Next</a><div class=pagination><b>1</b><a href="#s2">2</a></div></div>',
        '<a rel=next href="/how-to-brew">Next article</a><link rel=next href="/how-to-brew">',
        '<a rel=next href="/tea-in-2">Next: tea in two minutes</a>',
        '<nav class=post-pager><a href="/how-to-brew">Next</a></nav>',
        '<a href="/story?id=2">Next</a>',
        '<h2>Reviews</h2><p>Good</p><a href="/?page=2">Next</a>',
        '<div><ul><li>Good tea<li>Fine tea</ul><a href="/reviews?page=2">Next</a></div>',
        '<aside><a href="/news?page=2">Next</a></aside>',
        '<a href="/?per_page=48">48</a> <a href="/?page_size=96">96</a> <a href="/?page=1">1</a>',
        '<a href="http://other.test/?page=2">Next</a>',
    ],
)
def test_a_list_of_one_page_passes(markup):
    result = simulate(region(), {"/": rows("ab", markup)})
    assert (result.errors, result.failed_checks) == ([], [])


def test_a_records_own_pager_is_not_the_lists():
    page = rows(['a <b>1</b> <a href="/thread?page=2">2</a>', "b"])
    assert not simulate(region(), {"/": page}).failed_checks


def test_next_may_miss_on_a_later_page_unless_the_rule_allows_it():
    pages = site(rows("ab", on(2)), rows("cd", pager(2, 3)), rows("e"))
    assert "?page=3" in simulate(region(), pages).failed_checks[0]
    allowing = '<Next IgnorePager="True"><Link Type="Dynamic"><Locator Type="ByPath" Css="a.on"/></Link></Next>'
    assert outcome(simulate(region("", allowing), pages)) == "clean"


@pytest.mark.parametrize("first", ["/", "/?page=1"])
@pytest.mark.parametrize("has_third", [True, False])
def test_a_next_that_goes_backwards_fails_if_there_is_a_further_page(first, has_third):
    links = f'<p><a class=on href="{first}">Previous</a>{on(3) if has_third else ""}'
    pages = site(rows("ab", on(2)), rows("cd", links), rows("e")) | {"/?page=1": rows("ab", on(2))}
    result = simulate(region(), pages)
    assert ["?page=3" in failure for failure in result.failed_checks] == ([True] if has_third else [])


def test_a_next_that_jumps_to_the_last_page_fails():
    pages = site(rows("ab", pager(1, 3)), rows("cd", pager(2, 3)), rows("e", pager(3, 3)))
    assert "skips" in simulate(region('Next="b ~ a:last-child"'), pages).failed_checks[0]


def test_a_list_may_be_read_from_its_last_page_backwards():
    pages = {f"/?page={n}": rows(str(n), pager(n, 3)) for n in (1, 2, 3)}
    result = simulate(region('Next="a:has(+ b)"'), pages, root='Url="http://shop.test/?page=3"')
    assert (names(result), outcome(result)) == ("321", "clean")


SORRY = "<p>Nothing for you just now, we are afraid."


@pytest.mark.parametrize(
    ("pages", "found", "expected"),
    [
        ([rows("ab"), rows("cd"), None], "abcd", "clean"),
        ([rows("ab"), rows("cd"), rows("")], "abcd", "clean"),
        ([rows("ab"), rows("cd"), rows("ab")], "abcd", "clean"),
        ([rows("ab"), rows("cd"), SORRY, SORRY], "abcd", "clean"),
        ([rows("ab"), rows("cd"), SORRY, rows("g")], "abcdg", "error"),
        ([rows("ab", pager(1, 2)), rows("cd", pager(2, 2)), SORRY], "abcd", "clean"),
        *(
            ([rows("ab", pager(1, 3)), rows("cd", pager(2, 3)), end], "abcd", "error")
            for end in (None, rows(""), SORRY, rows("ab"))
        ),
        ([rows("ab", on(2)), rows("c", on(3)), None], "abc", "clean"),
        ([rows("ab", on(2)), rows("cd", on(3)), None], "abcd", "error"),
        ([rows("ab", on(2)), rows("cd", on(3)), rows(""), rows("")], "abcd", "warning"),
        ([rows("ab", on(2)), rows("cd", on(3)), rows(""), rows("g")], "abcdg", "error"),
    ],
)
def test_the_end_of_counted_pages(pages, found, expected):
    result = simulate(region("", COUNTING), site(*pages))
    assert (names(result), outcome(result)) == (found, expected)


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (["<p class=none>No more"], "clean"),
        ([SORRY], "error"),
        ([rows("")], "warning"),
        ([rows("", on(4)), rows("g")], "error"),
    ],
)
def test_a_next_link_to_a_page_with_no_records(rest, expected):
    pages = site(rows("ab", on(2)), rows("cd", on(3)), *rest)
    assert outcome(simulate(region('Next="a.on" NoResults=".none"'), pages)) == expected


def test_a_form_that_counts_its_pages_may_overshoot():
    form = '<Next><Link Type="Form"><Form><Input Name="page">{page}</Input></Form></Link></Next>'
    pages = site(*(rows(each, '<form action="/"><input name=page></form>') for each in ("ab", "cd", "")))
    assert outcome(simulate(region("", form), pages)) == "clean"


API = region(
    "",
    '<Next><Link Type="Dynamic" Template="/?page={value}"><Locator Type="ByJson" Json="cursor"/></Link></Next>',
    '<Record Name="R" Json="rows"><Item Name="n" Json="n"/></Record>',
)


def answer(names, **more):
    return json.dumps({"rows": [{"n": name, "has_more": True} for name in names], **more})


@pytest.mark.parametrize(
    ("second", "third", "expected"),
    [
        (answer("c", has_more=False, next="/x"), None, "clean"),
        (answer("c", meta={"page": 2, "total_pages": 2}), None, "clean"),
        (answer("cd", cursor=3), answer("", has_more=False), "clean"),
        (answer("cd", cursor=3), answer("", cursor=3), "clean"),
        (answer("", cursor=3), answer("e"), "warning"),
        (answer("cd", has_more=True), None, "failed"),
        (answer("cd", cursor=2, pageInfo={"hasNextPage": True}), None, "failed"),
        (answer("cd", links={"next": "/x"}), None, "failed"),
        (answer("cd", meta={"page": 2, "total_pages": 5}), None, "failed"),
    ],
)
def test_the_end_of_a_cursor(second, third, expected):
    assert outcome(simulate(API, site(answer("ab", cursor=2), second, third))) == expected


def test_paging_that_never_ends_stops_at_a_limit_that_max_pages_raises(monkeypatch):
    monkeypatch.setattr("wiccap_scrapy.engine.paging.turn.MAX_PAGES", 5)

    def endless(fetch):
        return rows([fetch.url])

    result = simulate(region("", COUNTING), endless)
    assert len(result.fetches) == 5 and "higher MaxPages" in result.errors[0]
    result = simulate(region('MaxPages="8"', COUNTING), endless)
    assert (len(result.fetches), outcome(result)) == (8, "clean")


def counted_site(count, *pages):
    return site(*(rows(page, before=f"<p class=count>{count}</p>") for page in pages))


TOTALLED = COUNT + region('Total="count"', COUNTING)


@pytest.mark.parametrize(
    ("count", "message"),
    [
        ("4 results", None),
        ("Showing 1–2 of 4", None),
        ("Treffer 1 bis 2 von 4", None),
        ("9 results", "4 of 9"),
        ("3", "4 of 3"),
        *((text, "4 of 1,204") for text in ("1,204 results", "1.204 Treffer", "1\u202f204 résultats", "1-20 / 1204")),
        *((text, "Pick it with Regex") for text in ("1.2k results", "4 results for model 15", "many")),
    ],
)
def test_total(count, message):
    result = simulate(TOTALLED, counted_site(count, "ab", "cd", "ab"))
    assert [message in error for error in result.errors] == ([True] if message else [])
    assert ("_errors" in result.tree, result.warnings) == (bool(message), [])


def test_total_is_not_checked_where_the_list_is_left_on_purpose():
    pages = counted_site(9, "ab", "cd")
    assert outcome(simulate(TOTALLED.replace("Total=", 'MaxPages="2" Total='), pages)) == "clean"
    assert extract(parse_rule(f'<Wiccap Name="T" Url="http://shop.test/">{TOTALLED}</Wiccap>'), pages["/"]).ok


def test_a_total_that_is_met_settles_the_doubts():
    page = rows("ab", '<a href="/?page=2">Next</a>', "<p class=count>2</p>")
    assert outcome(simulate(COUNT + region('Next="a.on" Total="count"'), {"/": page})) == "clean"
    always_next = site(rows("ab", on(2), "<p class=count>4</p>"), rows("cd", on(3)))
    assert outcome(simulate(TOTALLED, always_next)) == "clean"


@pytest.mark.parametrize("options", [{"where": "n = a"}, {"select": "L"}])
def test_total_counts_what_the_site_has_whatever_is_asked_for(options):
    whole = simulate(TOTALLED, counted_site(4, "ab", "cd"), **options)
    assert (outcome(whole), "count" in whole.tree) == ("clean", "select" not in options)
    assert "4 of 5" in simulate(TOTALLED, counted_site(5, "ab", "cd"), **options).errors[0]


def test_each_record_has_its_own_total():
    inner = region('Follow="a" Next="a.on" Total="count"')
    rule = f'<Region Name="Shops"><Record Css="p"><Item Name="count" Css="i"/>{inner}</Record></Region>'
    start = "".join(
        f'<p><a href="/{name}"></a><i>({count})</i>' for name, count in zip("xyzw", (2, 3, 1, 0), strict=True)
    )
    shops = simulate(rule, {"/": start, "/x": rows("ab"), "/y": rows("ab"), "/z": rows(""), "/w": rows("")}).tree[
        "Shops"
    ]
    reasons = [shop["_errors"][0]["reason"][13:19] if "_errors" in shop else None for shop in shops]
    assert reasons == [None, "2 of 3", "0 of 1", None]


def test_total_in_json_and_inside_the_region():
    rule = API.replace('Name="L"', 'Name="L" Total="count"').replace(
        "<Record", '<Item Name="count" Json="hits"/><Record'
    )
    assert outcome(simulate(rule, site(answer("ab", cursor=2, hits=3), answer("c")))) == "clean"
    assert "3 of 7" in simulate(rule, site(answer("ab", cursor=2, hits=7), answer("c"))).errors[0]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (COUNT + region('Total="cuont"'), "Did you mean count"),
        (COUNT.replace("/>", ' Multiple="True"/>') + region('Total="count"'), "one whole number"),
        (COUNT + region('Total="count"', record='<Item Name="x"/>'), "exactly one repeating Record"),
    ],
)
def test_a_misused_total_is_refused(rule, message):
    with pytest.raises(RuleError, match=message):
        simulate(rule, {})


@pytest.mark.parametrize(
    ("record", "pages", "message"),
    [
        (KEYED, ["abc", "cde", "fga"], "2 Records repeat the Key (n) of one on an earlier page, first"),
        (KEYED, ["pab", "pcd", "pef"], None),
        (KEYED, ["pab", "pbc", "pde"], "1 Record repeats"),
        (KEYED, ["aab", "cde"], None),
        (RECORD, ["abc", "bcd"], "2 Records repeat the end of the page before"),
        (RECORD, ["abc", "dae"], None),
        (RECORD, ["aab", "bbc"], None),
    ],
)
def test_rows_that_come_twice(record, pages, message, monkeypatch):
    monkeypatch.setattr("wiccap_scrapy.output.lists.KEYS_IN_MEMORY", 4)
    result = simulate(region("", COUNTING, record), site(*map(rows, pages)))
    assert [message in each and "probably missed" in each for each in result.warnings] == ([True] if message else [])


@pytest.mark.parametrize(
    ("text", "is_end"),
    [
        ("No more results.", True),
        ("Sorry, no products were found.", True),
        ("Your search returned no results.", True),
        ("Keine weiteren Treffer", True),
        ("No items in your basket", False),
        ("Our story", False),
    ],
)
def test_a_next_link_to_a_notice_of_the_end_only_warns(text, is_end):
    result = simulate(region(), site(rows("ab", on(2)), rows("cd", on(3)), f"<h1>Teas</h1><p>{text}</p>"))
    assert (names(result), bool(result.warnings), bool(result.errors)) == ("abcd", is_end, not is_end)


@pytest.mark.parametrize(
    ("link", "offers_more"),
    [
        ('<a href="/?p=25">Hello world</a>', False),
        ('<a href="/?p=2">Next</a>', True),
        ('<a href="/?cursor=abc">Show more results</a>', True),
        ('<a href="/?all=1">Show more</a>', False),
    ],
)
def test_a_link_to_a_post_or_to_a_longer_text_is_no_pager(link, offers_more):
    assert bool(simulate(region(), site(rows("ab", link))).failed_checks) == offers_more
