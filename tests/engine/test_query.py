import json
import random

import pytest

from support.simulation import simulate
from wiccap_scrapy import RuleError

LIBRARY = """
<Region Name="Genres"><Record Name="Genre" Css="li">
  <Item Name="genre" Css="a"/>
  <Region Name="Authors" Follow="a" Next="a.next"><Record Name="Author" Css="li">
    <Item Name="name" Css="a"/>
    <Section Name="life" Follow="a">
      <Item Name="born" Css="time" As="Integer" Optional="True"/>
      <Region Name="Books"><Record Name="Book" Css="li" Optional="True">
        <Item Name="name" Css="a"/>
        <Item Name="tags" Css="i" Multiple="True" Optional="True"/>
        <Item Name="price" Follow="a" Css="b" As="Decimal"/>
      </Record></Region>
    </Section>
  </Record></Region>
</Record></Region>"""
CONDITIONS = {
    "genre=crime": ("genre", lambda record: record["genre"] == "Crime"),
    "genre != Poetry": ("genre", lambda record: record["genre"] != "Poetry"),
    "Author.name~1": ("author", lambda record: "1" in record["name"]),
    "born>=1902": ("author", lambda record: (record["life"]["born"] or 0) >= 1902),
    "life/born!=1901": ("author", lambda record: record["life"]["born"] not in (None, 1901)),
    "tags=new": ("book", lambda record: "new" in record["tags"]),
    "price<5": ("book", lambda record: record["price"] < 5),
}


def library(rng):
    genres = ("Poetry", "Crime", "Travel")
    pages = {"/": "".join(f"<li><a href=/{genre}/0>{genre}</a>" for genre in genres)}
    for genre in genres:
        last = rng.randrange(3)
        for number in range(last + 1):
            authors = [f"{genre}-{number}{each}" for each in range(rng.randint(1, 2))]
            pages[f"/{genre}/{number}"] = "<ul>" + "".join(f"<li><a href=/{a}>{a}</a>" for a in authors) + "</ul>"
            pages[f"/{genre}/{number}"] += f"<a class=next href={number + 1}>more</a>" * (number < last)
            for author in authors:
                pages[f"/{author}"] = rng.choice(["<hr>", *(f"<time>{year}</time>" for year in range(1900, 1904))])
                for book in (f"{author}-{each}" for each in "abc"[: rng.randrange(4)]):
                    tags = "".join(f"<i>{tag}</i>" for tag in rng.sample(["new", "old", "rare"], rng.randrange(3)))
                    pages[f"/{author}"] += f"<li><a href=/{book}>{book}</a>{tags}"
                    pages[f"/{book}"] = f"<b>{rng.randrange(10)}</b>"
    return pages


def filtered(genres, chosen):
    tests = [CONDITIONS[text] for text in chosen]
    levels = {level for level, _ in tests}

    def kept(level, records):
        return [record for record in records if all(test(record) for each, test in tests if each == level)]

    for genre in genres:
        for author in genre["Authors"]:
            author["life"]["Books"] = kept("book", author["life"]["Books"])
        genre["Authors"] = [a for a in kept("author", genre["Authors"]) if a["life"]["Books"] or "book" not in levels]
    return [genre for genre in kept("genre", genres) if genre["Authors"] or levels == {"genre"}]


@pytest.mark.parametrize("seed", range(60))
def test_a_query_gives_the_filtered_tree_in_any_order_and_fetches_less(seed):
    rng = random.Random(seed)
    pages, chosen = library(rng), rng.sample(sorted(CONDITIONS), rng.randint(1, 3))
    full = simulate(LIBRARY, pages)
    result = simulate(LIBRARY, pages, rng, where=" and ".join(chosen))
    assert result.tree == {"Genres": filtered(full.tree["Genres"], chosen)}
    assert [{k: v for k, v in item.items() if k[0] != "_"} for item in result.items] == result.tree["Genres"]
    assert (result.errors, result.warnings, result.failed_checks) == ([], [], [])
    assert set(result.targets) <= set(full.targets)
    if "price<5" not in chosen:  # A book's page is then needed only for the answer.
        books = [book for g in result.tree["Genres"] for a in g["Authors"] for book in a["life"]["Books"]]
        assert {t for t in result.targets if t.count("-") == 2} == {f"/{book['name']}" for book in books}
    if "genre=crime" in chosen:
        assert all(target.startswith("/Crime") for target in result.targets[1:])


def listed(items, region=""):
    return f'<Region Name="L" {region}><Record Name="R" Css="li"><Item Name="n" Css="a"/>{items}</Record></Region>'


def names(result):
    return "".join(record["n"] for record in result.tree["L"])


@pytest.mark.parametrize(
    ("attributes", "values", "where", "expected"),
    [
        ("", ["True  Crime", "Crime", None], "V = true crime", "a"),
        ("", ["Crime", "Poetry", None], "v!=crime", "b"),
        ("", ["War and Peace", "War"], 'v~"R AND p" AND n=a', "a"),
        ("", ["O'Brien", 'a "b"'], "v=O'Brien", "a"),
        ("", ["O'Brien", 'a="b"'], 'v="a=""b"""', "b"),
        ("", ["Cafe\u0301", "Cafe"], "v=“CAFÉ”", "a"),
        ('Default="Other"', ["Crime", None], "v=other", "b"),
        ('Json="x"', ['{"x": 9.0}', '{"x": [1, 9]}', '{"x": 90}'], "v=9", "ab"),
        ('As="Price"', ["£9.50", "£10", "£100", None], "v>9.5 and v<=10", "b"),
        ('As="Boolean"', ["yes", "no", None], "v=False", "b"),
        ('As="Date"', ["3 March 2026", "2026-03-04"], "v<2026-03-04", "a"),
        ('As="DateTime"', ["2026-03-04T23:00+02:00", "2026-03-05T01:00"], "v<=2026-03-04", "a"),
        ('As="DateTime"', ["2026-03-04T13:00+02:00", "2026-03-04T13:00"], "v<2026-03-04T12:00Z", "a"),
    ],
)
def test_comparisons(attributes, values, where, expected):
    page = "".join(f"<li><a>{n}</a>" + (f"<b>{v}</b>" if v else "") for n, v in zip("abcd", values, strict=False))
    assert names(simulate(listed(f'<Item Name="v" Css="b" {attributes}/>'), {"/": page}, where=where)) == expected


def test_a_record_whose_deciding_value_failed_stays_with_its_error():
    rule = listed('<Section Name="d" Follow="a"><Item Name="price" Css="b" As="Decimal"/></Section>')
    pages = {"/": "".join(f"<li><a href=/{n}>{n}</a>" for n in "abcd"), "/a": "<b>1", "/b": "<b>9", "/c": "<b>ask"}
    result = simulate(rule, pages, where="price<5")
    assert (names(result), len(result.errors)) == ("acd", 2)
    assert ["_errors" in record["d"] for record in result.tree["L"]] == [False, True, True]
    assert names(simulate(rule, pages, where="price<5 and n!=d")) == "ac"


def test_a_lost_page_of_a_nested_list_keeps_its_record():
    pages = {"/": "<li><a href=/g>Crime</a>", "/g": "<li><a href=/x>x</a></li><a class=next href=/lost>more</a>"}
    result = simulate(LIBRARY, pages, where="Author.name=y")
    assert [(genre["Authors"], len(genre["_errors"])) for genre in result.tree["Genres"]] == [([], 1)]


def test_pages_with_no_answer_do_not_end_a_list():
    rule = listed('<Item Name="v" Follow="a" Css="b"/>', 'Next="link"')
    pages = {f"/{i or ''}": f"<link href=/{i + 1}><li><a href=/{n}>{n}</a>" for i, n in enumerate("abc")}
    result = simulate(rule, pages | {"/3": "<li><a href=/d>d</a>", "/d": "<b>x"}, where="n=d")
    assert (result.tree, result.warnings) == ({"L": [{"n": "d", "v": "x"}]}, [])
    assert result.targets == ["/", "/1", "/2", "/3", "/d"]


def test_never_matched_is_a_warning_only_where_pages_were_skipped():
    rule = listed('<Item Name="series" Follow="a" Css="b"/>')
    pages = {"/": "<li><a href=/a>a</a><li><a href=/b>b</a>", "/a": "<p>", "/b": "<b>x"}
    result = simulate(rule, pages, where="n=a")
    assert result.failed_checks == []
    assert ["T/L/R/series" in warning for warning in result.warnings] == [True]
    assert len(simulate(rule, pages | {"/b": "<p>"}, where="n!=c").failed_checks) == 1
    assert len(simulate(rule.replace('Css="b"', 'Css="b" Required="True"'), pages, where="n=a").failed_checks) == 1


MENU = f"""<Section Name="Crime" Url="/crime">{listed('<Item Name="p" Css="b" As="Integer"/>')}</Section>
  <Section Name="Poetry" Url="/poetry" Like="Crime"/>
  <Region Name="News" Url="/news"><Record Name="Story" Css="li"><Item Name="headline"/><Item Name="n"/></Record></Region>"""


def test_one_name_serves_all_sections_and_other_lists_are_not_fetched():
    pages = {"/": "", "/crime": "<li><a>a</a><b>1</b><li><a>b</a><b>7</b>", "/poetry": "<li><a>c</a><b>8</b>"}
    result = simulate(MENU, pages, where="p>5")
    assert result.tree == {"Crime": {"L": [{"n": "b", "p": 7}]}, "Poetry": {"L": [{"n": "c", "p": 8}]}}
    assert result.targets == list(pages)
    assert simulate(MENU, pages, where="p>5", select="Poetry").targets == ["/", "/poetry"]


def test_a_recursive_record_stays_as_the_way_to_an_answer():
    rule = listed('<Region Name="L" Follow="a"><Record Name="R2" Css="li" Like="R"/></Region>')
    pages = {"/": "<li><a href=/a>a</a><li><a>b</a>", "/a": "<li><a>c</a><li><a>d</a>"}
    assert simulate(rule, pages, where="n=d").tree == {"L": [{"n": "a", "L": [{"n": "d", "L": []}]}]}
    books = '<Region Name="B"><Record Css="p"><Item Name="title"/></Record></Region></Record></Region>'
    with pytest.raises(RuleError, match="R is recursive"):
        simulate(rule.removesuffix("</Record></Region>") + books, pages, where="n=d and title=x")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (" ", "A condition is missing"),
        ("p=1 and", "A condition is missing"),
        ("p=", "p= has no value"),
        ("headline=War and Peace", "'Peace' is not a condition"),
        ("headline='War", "closing quote"),
        ("headline='War' p=1", "closing quote"),
        ("headline=a or b", 'There is no "or"'),
        ("headline==a", "holds an operator"),
        ("headline=a, p=1", "holds an operator"),
        ("hedline=a", "Did you mean headline?"),
        ("n=a", "Write one of: R.n, Story.n."),
        ("genre=poetry", "-a 'select=Poetry'"),
        ("Story=a", "Story is not an Item"),
        ("headline<5", 'Give the Item As="Decimal"'),
        ("p<1,5", "Give a number"),
        ("p~1", "~ does not apply"),
        ("p=1 and headline=a", "No Record has p and headline together"),
        pytest.param("p=1 and " * 600, "limit", id="long"),
    ],
)
def test_a_bad_query_names_its_cause(where, message):
    with pytest.raises(RuleError) as raised:
        simulate(MENU, {}, where=where)
    assert message in str(raised.value)


def test_a_crawl_requests_only_what_can_satisfy_the_query(serve, crawl, tmp_path):
    site = serve(
        {
            "/": "<li><a href=/poetry>Poetry</a><li><a href=/crime>Crime</a>",
            "/crime": "<li><a href=/doyle>Doyle</a><li><a href=/sayers>Sayers</a>",
            "/doyle": "<time>1859</time><li><a href=/hound>Hound</a>",
            "/sayers": "<time>1893</time><li><a href=/gaudy>Gaudy Night</a>",
            "/gaudy": "<b>7</b>",
        }
    )
    rule = f'<Wiccap Name="T" Url="{site.url}/">{LIBRARY}</Wiccap>'
    refused = crawl(rule, "-a", "where=gnre=Crime")
    assert (refused.code, site.seen) == (2, [])
    assert "Did you mean genre?" in refused.log
    run = crawl(rule, "-a", "where=genre=Crime and born>1880", "-O", "feed.jsonl")
    assert run.code == 0, run.log
    assert sorted(site.targets) == ["/", "/crime", "/doyle", "/gaudy", "/sayers"]
    authors = [{"name": "Sayers", "life": {"born": 1893, "Books": [{"name": "Gaudy Night", "tags": [], "price": 7}]}}]
    assert run.tree == {"Genres": [{"genre": "Crime", "Authors": authors}]}
    assert json.loads((tmp_path / "feed.jsonl").read_text())["Authors"] == authors
    assert run.log.count("1 record, 1 left out by the query") == 3
    assert "The query left out 3 records." in run.log
