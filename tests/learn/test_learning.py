import random
import re

import pytest

from wiccap_scrapy import dump_rule, extract, parse_rule
from wiccap_scrapy.analysis.class_names import is_generated
from wiccap_scrapy.analysis.item_ranking import Sample, rank_item
from wiccap_scrapy.analysis.paging import find_next
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.learn.learn import LearnError, PageExample, is_one_of_a_list, learn
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.writer import short_form

URL = "http://shop.test/"
WORDS = [
    "Amber",
    "Birch",
    "Cedar",
    "Delta",
    "Ember",
    "Fjord",
    "Grove",
    "Heath",
    "Inlet",
    "Juniper",
    "Kelp",
    "Larch",
    "Moss",
    "Nettle",
    "Oak",
    "Pine",
]
MENU = '<ul class="menu"><li><a href="/">Home</a><li><a href="/help">Help desk</a><li><a href="/in">Sign in</a></ul>'
FOOT = '<hr><p><a href="/terms">Terms of use</a><br><b>Open</b> 9 to 5</p>'
# Each layout has a wrapper, a record, and the part of it that is left out when there is no note.
LAYOUTS = {
    "cards": (
        '<div class="grid">{}</div>',
        '<div class="card"><h3><a href="{url}">{name}</a></h3>{note}<span class="price">{price}</span></div>',
        "<p>{}</p>",
    ),
    "generated": (
        "<main>{}</main>",
        '<div class="css-1x9k2p"><a class="sc-bdVaJa" href="{url}">{name}</a>{note}<span class="_3fKq7">{price}</span></div>',
        '<em class="kXyZab">{}</em>',
    ),
    "table": (
        "<table><tr><th>Name<th>Note<th>Price{}</table>",
        '<tr><td><a href="{url}">{name}</a><td>{note}<td>{price}',
        "{}",
    ),
    "two rows": (
        "<table>{}</table>",
        '<tr class=t><td><a href="{url}">{name}</a><td>{price}{note}',
        "<tr class=m><td colspan=2>{}",
    ),
    "terms": ("<dl>{}</dl>", '<dt><a href="{url}">{name}</a> ({price}){note}', "<dd>{}"),
    "flat": ("{}", '<a href="{url}"><b>{name}</b></a> costs {price}{note}<br>', " <i>{}</i>"),
    "headings": (
        "<div>{}</div>",
        '<h2><a href="{url}">{name}</a></h2>{note}<p><b>Price:</b> {price}</p>',
        "<p><b>Note:</b> {}</p>",
    ),
    "unclosed": ("{}", '<font size=2><a href="{url}">{name}</a> <b>{price}</b>{note}<br>', "<i>{}</i>"),
}


def records(rng, count):
    return [
        {
            "name": " ".join(rng.sample(WORDS, rng.randint(2, 3))),
            "url": f"{URL}p/{rng.randrange(10**6)}",
            "price": f"${rng.randint(1, 300)}.{rng.randint(10, 99)}",
            "note": " ".join(rng.sample(WORDS, 5)).lower() if index < 2 or rng.random() < 0.6 else None,
        }
        for index in range(count)
    ]


def listing(layout, rows):
    wrapper, record, note = LAYOUTS[layout]
    body = "\n".join(record.format(**row | {"note": note.format(row["note"]) if row["note"] else ""}) for row in rows)
    return f"<title>Shop</title>{MENU}<h1>Results</h1>{wrapper.format(body)}{FOOT}"


def run(learned, source):
    return extract(parse_rule(dump_rule(learned.rule)), source, url=URL).tree["Site"]


def index_of(source):
    return TextIndex(WholePage(Page(URL, source)))


@pytest.mark.parametrize("given", [1, 2])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_records_are_found_from_one_or_two(layout, seed, given):
    rng = random.Random(f"{layout}{seed}")
    shown, unseen = records(rng, 8), records(rng, 11)
    learned = learn([PageExample(Page(URL, listing(layout, shown)), records=shown[:given])])
    assert run(learned, listing(layout, unseen)) == {"records": unseen}, dump_rule(learned.rule)
    assert not re.search("css-|sc-|_3fK|kXyZ", dump_rule(learned.rule))


@pytest.mark.parametrize(("wrapper", "separator"), [("<pre>{}</pre>", "\n"), ("<div id=list>{}</div>", "<br>")])
def test_records_that_are_lines_of_text(wrapper, separator):
    rows = [{"name": row["name"], "price": row["price"]} for row in records(random.Random(1), 6)]
    source = MENU + wrapper.format("".join(f"{row['name']} - {row['price']}{separator}" for row in rows))
    assert run(learn([PageExample(Page(URL, source), records=rows[:2])]), source) == {"records": rows}


def test_text_with_highlights_is_taken_whole():
    texts = [
        "green tea in bags",
        "loose <b>tea</b> by weight",
        "<b>tea</b> for two",
        "a pot for <b>tea</b>",
        "more <b>tea</b> now",
    ]
    source = "<ol>" + "".join(
        f'<li><a href="/{n}">{WORDS[n]}</a><br>{text}<br><i>{n} kB</i>' for n, text in enumerate(texts)
    )
    learned = learn(
        [
            PageExample(
                Page(URL, source), records=[{"t": "Amber", "s": texts[0]}, {"t": "Birch", "s": "loose tea by weight"}]
            )
        ]
    )
    assert [record["s"] for record in run(learned, source)["records"]] == [re.sub("</?b>", "", text) for text in texts]


@pytest.mark.parametrize(
    ("template", "first", "second", "locator"),
    [
        ("<table><tr><th>Id<td>1<tr><th>Weight<td>{}</table>", "2 kg", "30 g", {"Label": "Weight"}),
        ('<p>x</p><p class="a"><span itemprop="sku">{}</span>', "A7", "B12", {"Css": "span[itemprop=sku]"}),
        (
            '<p>x<p class="css-9f8e7d"><span id="ctl00_main_lblCost">{}</span><span>y</span>',
            "4",
            "5",
            {"Css": "span[id$='_lblCost']"},
        ),
        ('<h1>Shop</h1><h2 id="{0}">{0}</h2>', "kettle", "lamp", {"Css": "h2"}),
        (
            '<meta property="og:brand" content="{}"><p>x',
            "Acme",
            "Zed Ltd",
            {"Css": "meta[property='og:brand']", "Attr": "content"},
        ),
        ('<p class="stock">In stock ({} available)', "22", "1,300", None),
        ('<p class="by">Written by {} in 1815', "Jane Austen", "Mary Wollstonecraft Shelley", None),
        (
            '<script type="application/ld+json">{{"offers": {{"sku": "{}"}}}}</script>',
            "A7",
            "B12",
            None,
        ),
        ('{{"item": {{"sku": "{}"}}}}', "A7", "B12", {"Json": "item.sku"}),
        ("<div class=d><b>x</b><br>{}<br>tail</div>", "one", "two words", None),
    ],
)
def test_a_lasting_locator_from_one_page(template, first, second, locator):
    learned = learn([PageExample(Page(URL, template.format(first)), {"v": first})])
    assert run(learned, template.format(second)) == {"v": second}, dump_rule(learned.rule)
    assert locator in (None, short_form(learned.rule.root.children[0].steps))


def test_a_value_may_span_inline_tags_and_be_typed_loosely():
    learned = learn([PageExample(Page(URL, "<p>x<h1>The <i>Baker’s</i>&nbsp;Tale</h1>"), {"v": "the baker's tale"})])
    assert run(learned, "<p>y<h1>Other <b>one</b></h1>") == {"v": "Other one"}


def test_other_pages_tell_the_field_from_the_menu_entry_that_equals_it():
    page = '<ul id="brands"><li>Acme<li>Zed</ul><div><p>Model {}</p><p><u>{}</u></div>'.format
    ranked = rank_item(
        "v", [Sample(index_of(page(1, "Acme")), ("Acme",))], [index_of(page(2, "Zed")), index_of(page(3, "Orb"))]
    )
    assert ranked[0].found == (("Zed",), ("Orb",))
    assert "2 of 2 tried" in ranked[0].reason
    assert [each.score for each in ranked] == sorted((each.score for each in ranked), reverse=True)


def test_a_missing_row_gives_null_and_not_its_neighbour():
    def page(**rows):
        return "<table>" + "".join(f"<tr><td>{name}:<td>{value}" for name, value in rows.items())

    examples = [
        PageExample(Page(URL, page(Width=4, Height=9)), {"w": "4"}),
        PageExample(Page(URL, page(Height=7, Depth=2))),
    ]
    assert run(learn(examples), page(Depth=3, Height=5)) == {"w": None}


def test_several_values():
    page = '<a href="/">Home</a><p class="tags">{}</p>'.format
    learned = learn([PageExample(Page(URL, page("<a>red</a>, <a>big</a>")), {"v": ["red", "big"]})])
    assert run(learned, page("<a>x</a> <a>y</a> <a>z</a>")) == {"v": ["x", "y", "z"]}


def test_a_value_that_is_not_there_gets_the_nearest_text():
    with pytest.raises(LearnError, match=r"title: 'Blue Ketle' is not on .* nearest text is: 'Blue Kettle'"):
        learn([PageExample(Page(URL, MENU + "<h1>Blue Kettle</h1>"), {"title": "Blue Ketle"})])


def test_a_record_of_a_list_is_told_from_a_fact_of_the_page():
    rows = records(random.Random(0), 5)
    facts = Page(
        URL,
        MENU + "<h1>Mug</h1><table><tr><th>Code<td>a1<tr><th>Size<td>b2<tr><th>Shade<td>c3<tr><th>Lot<td>d4</table>",
    )
    assert is_one_of_a_list(Page(URL, listing("cards", rows)), {"name": rows[1]["name"]})
    assert is_one_of_a_list(Page(URL, listing("table", rows)), {"price": rows[0]["price"]})
    assert not is_one_of_a_list(facts, {"code": "a1"})
    assert not is_one_of_a_list(facts, {"name": "Mug", "code": "a1"})


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ('<a rel="next" href="2">x</a>', '<a rel="prev" href="1">x</a><a rel="next" href="3">x</a>'),
        ('<li class="next"><a href="2">→</a>', '<li class="prev"><a href="1">←</a><li class="next"><a href="3">→</a>'),
        ('<a href="2">Next 10 results</a>', '<a href="1">Previous</a> <a href="3">Next 4 results</a>'),
        (
            '<a href="2"><img alt="Next page"></a>',
            '<a href="1"><img alt="Back"></a><a href="3"><img alt="Next page"></a>',
        ),
        (
            '<p id=pages><b>1</b> <a href="2">2</a> <a href="3">3</a>',
            '<p id=pages><a href="1">1</a> <b>2</b> <a href="3">3</a>',
        ),
    ],
)
def test_the_next_link_is_found_again_on_the_next_page(first, later):
    (path,) = find_next(index_of(MENU + first)).link.locators
    attributes = f'Css="{path.css}"' if path.css else f'XPath="{path.xpath}"'
    rule = parse_rule(f'<Wiccap Name="T"><Item Type="Link" {attributes}/></Wiccap>')
    assert extract(rule, MENU + later, url=URL).tree["T"]["Link"] == f"{URL}3"
    assert find_next(index_of(MENU + '<a href="/x">Read more</a><a href="/y">Next of kin</a>')) is None


def test_generated_names():
    made = ["css-1x9k2p", "sc-bdVaJa", "_3fKq7", "kXyZab", "Card_title__a8Bc1", "jsx-123456", "post-48213", "x1i10hfl"]
    written = [
        "product_pod",
        "priceBox",
        "card__title",
        "h2",
        "price2",
        "lblPrice",
        "msrp",
        "firstHeading",
        "isbn13",
        "navBar",
    ]
    assert [name for name in made + written if is_generated(name)] == made


@pytest.mark.parametrize(("shown", "typed"), [("Caf\xe9", "Cafe\u0301"), ("Cafe\u0301", "Caf\xe9")])
def test_accents_match_whether_composed_or_not(shown, typed):
    page = Page(URL, f"<h1>{shown}</h1><p class=place>Sold at: {shown} Roma, since May</p>")
    learned = learn([PageExample(page, {"name": typed, "place": f"{typed} Roma"})])
    assert extract(learned.rule, page.source).tree["Site"] == {"name": shown, "place": f"{shown} Roma"}


@pytest.mark.parametrize("row", ["<p>{}：{}</p>", "<p><span>{}：</span>{}</p>", "<p><span>{}</span>：{}</p>"])
def test_a_label_with_a_full_width_colon_is_followed_when_rows_move(row):
    def page(*facts):
        return "<h1>本</h1>" + "".join(row.format(*fact) for fact in facts)

    example = Page(URL, page(("著者", "夏目漱石"), ("出版社", "新潮社"), ("言語", "日本語")))
    learned = learn([PageExample(example, {"publisher": "新潮社"})])
    moved = page(("訳者", "村上春樹"), ("言語", "英語"), ("著者", "太宰治"), ("出版社", "岩波書店"))
    assert run(learned, moved) == {"publisher": "岩波書店"}
