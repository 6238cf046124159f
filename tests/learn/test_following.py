"""`learn --follow`: a list and its detail pages as one rule."""

import json

import pytest

from support import QUICK, command

TEAS = [
    ("Assam Gold", "£4.50", "Malty and strong, from the second flush.", "India", "Ann Reed"),
    ("Sencha Fine", "£6.20", "Grassy, steamed leaves of the spring.", "Japan", "Bo Lind"),
    ("Keemun Hao", "£5.10", "A soft black tea with a smoky end.", "China", "Cy Moss"),
    ("Uva Highland", "£3.90", "Brisk, with a trace of wintergreen.", "Ceylon", "Di Park"),
    ("Alishan Jade", "£9.80", "A rolled oolong that tastes of cream.", "Taiwan", "Ed Shaw"),
    ("Milima Estate", "£4.10", "Bright in the cup, and good with milk.", "Kenya", "Flo Tate"),
    ("Ilam Spring", "£7.30", "Light and flowery, picked in April.", "Nepal", "Gus Vane"),
]
CARDS = {
    "links in the card": '<li class="Card_root__a8Bc1"><a href="cart/add?tea={n}">Buy</a><a href="grower{n}.html">Grower</a><h3><a href="tea{n}.html">{0}</a></h3><p class="mt-2 font-bold">{1}</p></li>',
    "the card is a link": '<a class="flex p-4" data-testid="card" href="tea{n}.html"><h3>{0}</h3><p class="mt-2 font-bold">{1}</p></a>',
    "a link beside the text": '<li class="tea"><div class="info"><h3>{0}</h3><p>{1}</p></div><a class="more" href="tea{n}.html">More</a></li>',
}
MENU = '<nav><a href="/logout">Log out</a><ul><li><a href="in.html">India</a><li><a href="jp.html">Japan</a><li><a href="cn.html">China</a></ul></nav>'
EXAMPLE = ("origin=India", "title=Assam Gold", "price=£4.50", f"notes={TEAS[0][2]}")
EXPECTED = [
    {"title": title, "price": price, "details": {"origin": origin, "notes": notes}}
    for title, price, notes, origin, _ in TEAS
]


def shop(card):
    cards = [CARDS[card].format(*tea, n=n) for n, tea in enumerate(TEAS)]
    start = '<!doctype html><meta charset="utf-8">' + MENU
    pages = {
        "index.html": f'{start}<main><ul>{"".join(cards[:5])}</ul><a rel="next" href="page2.html">Next</a></main>',
        "page2.html": f'{start}<main><ul>{"".join(cards[5:])}</ul><a rel="prev" href="index.html">Back</a></main>',
    }
    for n, (title, price, notes, origin, grower) in enumerate(TEAS):
        award = "<dt>Award</dt><dd>Silver</dd>" if n % 2 else ""
        pages[f"tea{n}.html"] = (
            f'{start}<h1>{title}</h1><b>{price}</b><p class="Tea_notes__x1Yz2">{notes}</p><dl>{award}<dt>Origin</dt><dd>{origin}</dd></dl>'
        )
        pages[f"grower{n}.html"] = f"{start}<h1>{grower}</h1><p>A grower of ours.</p>"
    return pages


@pytest.fixture
def saved(tmp_path):
    def save(card="links in the card"):
        (tmp_path / "shop").mkdir()
        for name, source in shop(card).items():
            (tmp_path / "shop" / name).write_text(source)
        return lambda *arguments: command("wiccap", "learn", *arguments, "--follow", cwd=tmp_path)

    return save


@pytest.mark.parametrize("card", CARDS)
def test_a_saved_list_and_its_pages_become_one_rule(saved, crawl, tmp_path, card):
    done = saved(card)("shop", *EXAMPLE, "-o", "teas.xml")
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
    assert "details, on 5 pages" in done.stderr
    assert crawl(tmp_path / "teas.xml").tree == {"records": EXPECTED}


def test_a_live_site_is_asked_for_few_pages_and_for_none_that_acts(serve, crawl, tmp_path):
    site = serve({f"/{name}": source for name, source in shop("links in the card").items()})
    done = command(
        "wiccap", "learn", f"{site.url}/index.html", *EXAMPLE, "--follow", "-o", "teas.xml", *QUICK, cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    asked = [seen.path for seen in site.seen]
    assert sorted(asked) == [
        "/grower0.html",
        "/index.html",
        "/page2.html",
        "/robots.txt",
        *(f"/tea{n}.html" for n in range(5)),
    ]
    assert crawl(tmp_path / "teas.xml").tree == {"records": EXPECTED}


def test_values_behind_two_links_from_an_examples_file(saved, crawl, tmp_path):
    records = [{"title": title, "notes": notes, "grower": grower} for title, _, notes, _, grower in TEAS]
    (tmp_path / "e.json").write_text(json.dumps([{"page": "shop", "records": records[:2]}]))
    assert saved()("--examples", "e.json", "-o", "teas.xml").returncode == 0
    found = crawl(tmp_path / "teas.xml").tree["records"]
    assert [{"title": each["title"], **each["details"], **each["details_2"]} for each in found] == records


def test_a_value_that_is_nowhere_and_a_dead_link_are_reported_and_cost_nothing_else(saved, tmp_path):
    learn = saved()
    (tmp_path / "shop/tea2.html").unlink()
    done = learn("shop", *EXAMPLE, "weight=250 grams", "-o", "teas.xml")
    assert done.returncode == 1
    assert all(part in done.stderr for part in ("The rule lacks weight", "nor behind its links", "tea2.html"))
    assert 'Name="notes"' in (tmp_path / "teas.xml").read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["title=Assam Gold"], 0, "no link is followed"),
        ([EXAMPLE[3]], 1, "at least one that the list shows"),
        ([*EXAMPLE, "--single"], 2, "needs a Record"),
        ([*EXAMPLE, "-o", "shop/tea0.html"], 2, "overwrite one of the inputs"),
    ],
)
def test_what_cannot_be_followed_is_explained(saved, arguments, code, message):
    done = saved()("shop", *arguments)
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr
