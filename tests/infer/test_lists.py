"""`infer` on list pages in today's styles."""

import json
import random

import pytest

import wiccap_scrapy
from support import command
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.writer import write_rule

NAMES = ["Oak desk lamp", "Linen table runner", "Copper kettle", "Wool throw", "Stoneware mug", "Walnut tray"]
NAMES += ["Cast iron pan", "Glass carafe", "Bamboo steamer"]
INTRODUCTION = "Our kitchen goods are made in small workshops, and are built to be handed down to your children."


def links(names):
    return "<ul>" + "".join(f'<li><a href="/c/{n}">{name}</a></li>' for n, name in enumerate(names)) + "</ul>"


def page(content, head=""):
    menu = links(f"Department of {name}" for name in ("toys", "books", "shoes", "garden", "tools", "pets"))
    return (
        f"<html><head>{head}</head><body><header><nav>{menu}</nav></header><main><h1>Kitchen goods</h1>"
        f'<p class="lead">{INTRODUCTION}</p>{content}</main><footer>{links(["Terms", "Privacy", "Jobs"])}</footer>'
    )


def card(number, price=None, extra=""):
    price = price or f'<span class="Card_price__x7Gh2">${number + 10}.50</span>'
    return (
        f'<a class="flex flex-col gap-2" data-testid="product-card" href="/p/{number}">'
        f'<img src="data:image/gif;base64,R0lG" data-src="/i/{number}.jpg"><h3 class="text-sm">{NAMES[number]}</h3>'
        f'<div class="mt-1">{price}</div>{extra}<button>Add to cart</button></a>'
    )


def grid(cards, classes="grid"):
    return f'<div class="{classes}">{"".join(cards)}</div>'


def tree_of(source, **options):
    inferred = infer([Page(url="http://shop.test/", source=source)], "T", **options)
    rule = wiccap_scrapy.parse_rule(write_rule(inferred.rule))
    return wiccap_scrapy.extract(rule, source, url="http://shop.test/").tree["T"]


def only_list(source):
    (records,) = (value for value in tree_of(source).values() if isinstance(value, list))
    return records


def column(records, name):
    return [record[name] for record in records]


def test_a_shop_page_gives_its_heading_introduction_and_products_and_nothing_else():
    filters = f'<aside class="filters">{links(["Under ten", "In stock", "On sale"])}</aside>'
    tree = tree_of(page(filters + grid(map(card, range(6)))))
    assert list(tree) == ["title", "introduction", "products"]
    assert (tree["title"], tree["introduction"]) == ("Kitchen goods", INTRODUCTION)
    assert len(tree["products"]) == 6
    assert tree["products"][2] == {
        "url": "http://shop.test/p/2",
        "image": "http://shop.test/i/2.jpg",
        "title": "Copper kettle",
        "price": 12.5,
        "price_text": "$12.50",
    }


CARDS = [card(number) for number in range(6)]
ADVERT = '<div class="banner"><p>Free delivery this week</p></div>'


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(grid(CARDS[:3], "row") + grid(CARDS[3:], "row"), id="rows"),
        pytest.param(
            "".join(
                f"<section><h2>{heading}</h2>{grid(CARDS[start:end])}</section>"
                for heading, start, end in [("New", 0, 3), ("Classic", 3, 5), ("Last one", 5, 6)]
            ),
            id="headings",
        ),
        pytest.param(grid([*CARDS[:2], ADVERT, *CARDS[2:]]), id="advert"),
        pytest.param(grid(CARDS, "desktop-grid") + grid(CARDS, "phone-grid"), id="twins"),
        pytest.param(grid(CARDS) + grid(map(card, range(6, 9)), "recently-viewed"), id="related"),
    ],
)
def test_each_card_comes_once_in_page_order_in_one_list(content):
    assert column(only_list(page(content)), "title") == NAMES[:6]


@pytest.mark.parametrize(
    "sale",
    [
        '<s>$99.00</s> <em class="now">${}.50</em>',
        '<span class="price-was">$99.00</span><span class="price-sale">${}.50</span>',
        '<b>${}.50</b><span class="line-through">$99.00</span>',
    ],
)
def test_sale_prices_share_the_price_column_and_struck_ones_have_their_own(sale):
    records = only_list(page(grid(card(n, sale.format(n + 10) if n % 3 == 0 else None) for n in range(9))))
    assert column(records, "price") == [n + 10.5 for n in range(9)]
    assert column(records, "old_price") == [99, None, None] * 3


def test_a_row_of_facts_gives_a_column_for_each():
    def facts(number):
        each = [f"{number + 2} beds", f"{number + 3} baths", f"{number + 4} floors"][number % 2 :]
        return "<ul class=facts>" + "".join(f"<li>{fact}</li>" for fact in each) + "</ul>"

    records = only_list(page(grid(card(number, extra=facts(number)) for number in range(8))))
    assert column(records, "bed")[:2] == ["2 beds", None]
    assert column(records, "bath")[:2] == ["3 baths", "4 baths"]


def test_each_term_gets_its_own_definition():
    rows = [(name, f"What is meant by {name.lower()}, in entry {number}.") for number, name in enumerate(NAMES)]
    records = only_list(
        page("<dl>" + "".join(f"<dt>{term}</dt><dd><p>{text}</p></dd>" for term, text in rows) + "</dl>")
    )
    assert [tuple(record.values())[:2] for record in records] == rows


THINGS = [{"name": name, "url": f"/p/{n}", "offers": {"price": n + 10}} for n, name in enumerate(NAMES)]
ITEM_LIST = json.dumps({"@type": "ItemList", "itemListElement": [{"item": thing} for thing in THINGS]})
STATE = json.dumps({"props": {"menu": [{"name": f"Aisle {n}", "url": f"/{n}"} for n in range(20)], "hits": THINGS}})


@pytest.mark.parametrize(
    ("content", "script"),
    [
        ("", f'<script type="application/ld+json">{ITEM_LIST}</script>'),
        ("", f'<script id="__NEXT_DATA__" type="application/json">{STATE}</script>'),
        (grid(CARDS[:4]), f'<script type="application/ld+json">{ITEM_LIST}</script>'),
    ],
    ids=["json-ld", "state", "more-than-shown"],
)
def test_a_list_that_is_only_whole_in_structured_data_is_read_there(content, script):
    records = only_list(page(content, script))
    assert column(records, "title") == NAMES
    assert column(records, "price") == list(range(10, 19))


@pytest.mark.parametrize("odd", ["", " ", "\x01", "Si\x0bze:"])
def test_empty_values_and_control_characters_still_give_a_rule(odd):
    extras = [f"<p><b>Wei\x02ght:</b> <i>{odd if number == 3 else number + 2}</i></p>" for number in range(6)]
    assert column(only_list(page(grid(card(n, extra=extras[n]) for n in range(6)))), "title") == NAMES[:6]


def test_all_gives_the_menus_too_and_the_preview_doubts_them(tmp_path):
    (tmp_path / "shop.html").write_text(page(grid(CARDS)))
    usual, everything = (command("wiccap", "infer", "shop.html", *flags, cwd=tmp_path) for flags in ([], ["--all"]))
    assert "Department of toys" not in usual.stderr
    assert "Department of toys" in everything.stderr
    assert "Copper kettle" in everything.stderr
    assert "doubtful" in everything.stderr


def test_random_bytes_are_not_a_web_page(tmp_path):
    (tmp_path / "noise.html").write_bytes(random.Random(1).randbytes(20_000))
    result = command("wiccap", "infer", "noise.html", "-o", "rule.xml", cwd=tmp_path)
    assert result.returncode != 0
    assert "not a web page" in result.stderr.lower()
    assert not (tmp_path / "rule.xml").exists()


def test_terms_stay_with_their_definitions_when_a_few_have_another_label():
    entries = "".join(
        f'<dt>{"Offer" if n == 4 else "Article"}: <a href="/p/{n}">{name}</a></dt>'
        f"<dd>{' '.join(INTRODUCTION.split()[n:])}</dd>"
        for n, name in enumerate(NAMES)
    )
    records = only_list(page(f"<dl>{entries}</dl>"))
    assert [record["term"].partition(": ")[2] for record in records] == list(NAMES)
    assert INTRODUCTION in records[0].values()


@pytest.mark.parametrize("markup", ["<h3>{}</h3>", '<h3><a href="/p">{}</a></h3>', '<cite class="title">{}</cite>'])
def test_the_few_titles_that_open_with_a_word_and_a_colon_stay_whole(markup):
    titles = [f"Review: {name}" if n % 4 == 1 else name for n, name in enumerate(NAMES)]
    entries = (
        f"<article><b>Workshop {n}</b>{markup.format(title).replace('/p', f'/p/{n}')}"
        f"{'' if ':' in title else f'<p>${n + 10}.50</p>'}</article>"
        for n, title in enumerate(titles)
    )
    records = only_list(page(grid(entries)))
    assert [record["title"] for record in records] == titles
    assert "review" not in records[1]


def test_a_link_with_fixed_words_is_kept_unless_it_is_a_button():
    entries = (
        f'<article><h3><a href="/p/{n}">{name}</a></h3><p>${n + 10}.50</p><div><a href="/manual/{n}.pdf">Manual</a>'
        f'</div><a class="btn" href="/cart/{n}">Buy</a></article>'
        for n, name in enumerate(NAMES)
    )
    first = only_list(page(grid(entries)))[0]
    assert "http://shop.test/manual/0.pdf" in first.values()
    assert "http://shop.test/cart/0" not in first.values()


def test_a_value_between_separators_with_tags_of_their_own_is_kept():
    comma = '<span class="sr-only">,</span>'
    facts = [
        f'<div class="meta"><time>May {n + 1}, 2024</time>{comma}<span></span>{comma}<span>Lot {n}7-K{n}</span>'
        f"{comma}<span>Listed</span></div>"
        for n in range(len(NAMES))
    ]
    records = only_list(page(grid(card(n, extra=each) for n, each in enumerate(facts))))
    assert "37-K3" in json.dumps(records[3])


def test_the_words_before_a_colon_in_some_titles_are_no_label():
    makers = {0: "Acme: ", 11: "Birch: ", 21: "Acme: ", 31: "Birch: "}
    titles = [f"{makers.get(n, '')}{NAMES[n % 9]} and {NAMES[n // 9].lower()}" for n in range(45)]
    entries = "".join(
        f'<a href="/like/{n}"><img src="/star.gif"></a> {90 - n}% <a href="/p/{n}"><b>{title}</b></a> '
        f'<a href="/summary/{n}">(summary)</a><br>'
        for n, title in enumerate(titles)
    )
    records = only_list(page(f"<div>{entries}</div>"))
    assert titles[0] in records[0].values()
    assert {"acme", "birch"}.isdisjoint(name for record in records for name in record)


def test_categories_with_headings_of_their_own_and_rich_cards_are_list_pages():
    def category(heading, start):
        cards = (
            f'<div class="card"><a href="/p/{n}"><h3>{NAMES[n % 9]} no. {n}</h3></a>'
            + "".join(f'<div class="fact-{letter}">{letter}{n * 7} mm</div>' for letter in "abcdefghij")
            + "</div>"
            for n in range(start, start + 4)
        )
        source = page(grid(cards), '<meta property="og:type" content="article">').replace("Kitchen goods", heading)
        return Page(url=f"http://shop.test/{start}", source=source)

    assert infer([category("Lamps", 10), category("Garden tools", 20), category("Bedding", 30)], "T").main_list


@pytest.mark.parametrize(
    ("plain", "sale"),
    [
        (
            '<span class="cost"><span class="sr-only">Regular price: </span>${}.50</span>',
            '<span class="cost"><span class="sr-only">Sale price: </span>${}.50</span>'
            '<span class="compare"><span class="sr-only">Regular price: </span>$99.00</span>',
        ),
        (
            '<p class="full">${}.50</p>',
            '<div class="deal"><i>Save $7.00</i><b class="now">${}.50</b><del>$99.00</del></div>',
        ),
        (
            '<p class="cost">${}.50</p><p class="terms">$3.00/mo</p>',
            '<p class="was">$99.00</p><p class="offer">Now only ${}.50</p><p class="terms">$2.00/mo</p>',
        ),
    ],
    ids=["spoken-labels", "saving-first", "worded-with-instalments"],
)
def test_the_current_price_has_one_column_however_a_sale_is_marked_up(plain, sale):
    records = only_list(page(grid(card(n, (plain if n % 3 else sale).format(n + 10)) for n in range(9))))
    assert column(records, "price") == [n + 10.5 for n in range(9)]
    assert column(records, "old_price") == [99, None, None] * 3
    assert {name for name in records[0] if "price" in name} == {"price", "price_text", "old_price", "old_price_text"}


def test_a_title_in_pieces_is_one_column():
    entries = (
        f'<article><h2><a href="/r/{n}"><span class="owner">maker{n} /</span> {name}</a></h2><p>{n + 2} parts</p></article>'
        for n, name in enumerate(NAMES)
    )
    assert column(only_list(page(grid(entries))), "title")[1] == "maker1 / Linen table runner"


def test_a_text_with_links_and_several_paragraphs_is_one_column():
    def entry(n):
        text = f'<p>{INTRODUCTION} See <a href="/w/{n}">workshop {n}</a>.</p>' * (n % 3) + f"<p>{n}. {INTRODUCTION}</p>"
        points = f"<ul><li>{INTRODUCTION}</li><li>Part {n}. {INTRODUCTION}</li></ul>" * (n % 2)
        return f'<article><h2><a href="/p/{n}">{NAMES[n]}</a></h2><div class="story">{text}{points}</div></article>'

    records = only_list(page(grid(map(entry, range(9)))))
    assert list(records[0]) == ["url", "title", "description"]
    assert "See workshop 1." in records[1]["description"]
    assert "Part 1." in records[1]["description"]


@pytest.mark.parametrize(
    "inside",
    [
        '<h2><a href="{url}"><span>Model:</span> 110{n}</a></h2><h2 class="card-title"><a href="{url}">{name}</a></h2>',
        '<div class="card-title"><a href="{url}">{name}</a></div><h6>Subscribe and save!</h6>',
        '<a href="{url}"><div>{name}</div><h3>Item K-10{n}</h3></a>',
    ],
    ids=["after-another-heading", "beside-a-fixed-heading", "named-by-its-address"],
)
def test_the_title_is_the_text_that_most_cues_agree_on(inside):
    def entry(n, name):
        url = f"/p/{name.lower().replace(' ', '-')}"
        picture = f'<a href="{url}"><img src="/i/{n}.jpg" alt="{name}"></a>'
        return f"<article>{picture}{inside.format(url=url, name=name, n=n)}<p>${n + 10}.50</p></article>"

    assert column(only_list(page(grid(entry(*each) for each in enumerate(NAMES)))), "title") == NAMES


def test_a_price_is_not_named_after_a_label_whose_own_value_is_empty():
    price = '<p>Maker: <span class="who"></span></p><div class="cost"><em>лв{}.50</em></div>'
    records = only_list(page(grid(card(n, price.format(n + 10)) for n in range(9))))
    assert "10.5" in str(records[0]["price"])


def test_an_inner_list_of_one_field_is_one_item():
    def extra(n):
        return "".join(
            f'<div class="by"><span><b>{NAMES[n - more][:5]}son</b></span></div>' for more in range(n % 2 + 1)
        )

    records = only_list(page(grid(card(n, extra=extra(n)) for n in range(9))))
    assert ["Linenson", "Oak dson"] in records[1].values()


def test_a_long_policy_in_a_dialog_does_not_outweigh_the_products():
    answer = f"<p>{INTRODUCTION}</p><p><b>Note</b> {INTRODUCTION}</p>" * 2
    policy = "".join(f'<div class="terms"><h4>Part {n}</h4>{answer * 40}</div>' for n in range(3))
    source = page(grid(map(card, range(9)))) + f'<footer role="dialog">{policy}</footer>'
    assert infer([Page(url="http://shop.test/", source=source)], is_list=True).main_list == "products"


def with_state(entries, extra=lambda n: ""):
    state = f'<script type="application/json">{json.dumps({"items": entries})}</script>'
    return page(grid(card(n, extra=extra(n)) for n in range(5))) + state


@pytest.mark.parametrize(
    "entries",
    [
        [{"blockId": n, "price": n + 10.5} for n in range(30)],
        [{"name": NAMES[n], "price": n + 10.5} for n in range(5)] + [{"name": "Home"}, {"name": "Kitchen"}],
    ],
    ids=["without-titles", "longer-by-breadcrumbs"],
)
def test_a_longer_list_of_other_things_in_the_state_does_not_replace_the_shown_one(entries):
    assert column(only_list(with_state(entries)), "title") == NAMES[:5]


def test_a_state_that_lacks_a_shown_field_is_read_beside_the_shown_list():
    entries = [{"name": name, "price": n + 10.5} for n, name in enumerate(NAMES)]
    source = with_state(entries, lambda n: f'<p class="code">KX-{n}7{n}</p>')
    whole, shown = (value for value in tree_of(source).values() if isinstance(value, list))
    assert column(whole, "title") == NAMES
    assert "KX-171" in shown[1].values()
    assert "has both lists" in infer([Page(url="http://shop.test/", source=source)]).warnings[0]


DAYS = [f"{month} {day}, 2023" for day, month in enumerate(["March", "April", "May", "June", "July", "August"], 3)]


def test_each_kind_of_document_has_a_column_though_some_records_lack_it():
    def entry(n, day):
        minutes = f' | <a href="/m{n}.pdf">Minutes</a>' if n % 2 else ""
        return f'<li>{day} <a href="/a{n}.pdf">Agenda</a>{minutes}</li>'

    records = only_list(page(f"<ul>{''.join(entry(*each) for each in enumerate(DAYS))}</ul>"))
    assert column(records, "agenda_url") == [f"http://shop.test/a{n}.pdf" for n in range(6)]
    assert column(records, "minutes_url") == [f"http://shop.test/m{n}.pdf" if n % 2 else None for n in range(6)]
    assert column(records, "date_text") == DAYS


@pytest.mark.parametrize(
    ("frame", "entry"),
    [
        (
            "<table><tr><th>Date</th><th>Time</th><th>Location</th></tr>{}</table>",
            "<tr><td>{1}</td><td>6:00 PM</td><td>City Hall</td></tr>",
        ),
        (
            "<div>{}</div>",
            '<div class="row"><h3><a href="/e/{0}">Meeting</a></h3><p>{1}</p><i>6:00 PM</i><p class="venue">City Hall</p></div>',
        ),
    ],
    ids=["table", "cards"],
)
def test_an_hour_and_a_place_that_all_records_share_are_kept(frame, entry):
    records = only_list(page(frame.format("".join(entry.format(*each) for each in enumerate(DAYS)))))
    assert {(each["time"], each["location"]) for each in records} == {("6:00 PM", "City Hall")}


def test_counted_facts_get_columns_among_dots_and_other_facts():
    def extra(n):
        facts = [f"{n % 3 + 2} beds", f"{n + 40} sqm", *["Ground floor", "Roof"][: n % 3][-1:]]
        return f'<div class="facts"><div>{"</div><div>·</div><div>".join(facts)}</div></div><p>4021{n} Bonn (Mitte)</p>'

    record = only_list(page(grid(card(n, extra=extra(n)) for n in range(9))))[1]
    assert (record["bed"], record["sqm"], record["location"]) == ("3 beds", "41 sqm", "40211 Bonn (Mitte)")
    assert ["Ground floor"] in record.values()


def test_a_title_keeps_the_pieces_that_punctuation_parts():
    entries = (
        f'<article><h2><a href="/m/{n}">{name} ({"RD"[n % 2]})</a></h2><p>{n}. {INTRODUCTION}</p></article>'
        for n, name in enumerate(NAMES)
    )
    assert {"Linen table runner (D)", "Linen table runner", "D"} <= set(only_list(page(grid(entries)))[1].values())


def test_a_glossary_gives_every_term_however_unlike_its_definitions_are():
    extras = ["", "<ul><li><p>It is rare.</p></ul>", "<div><pre>use()</pre></div>", "<p>See <a href=/x>more</a>.</p>"]
    definitions = [" ".join(random.Random(n).sample(INTRODUCTION.split(), 12)) + "." for n in range(len(NAMES))]
    terms = [f"<code><span>{name}</span></code>" if n % 4 == 0 else name for n, name in enumerate(NAMES)]
    entries = (
        f"<dt>{term}<a href=#t{n}>¶</a><dd><p>{definitions[n]}</p>{extras[n * n % 7 % 4]}"
        for n, term in enumerate(terms)
    )
    (records,) = (each for each in tree_of(page(f"<dl>{''.join(entries)}</dl>")).values() if isinstance(each, list))
    assert [next(iter(record.values())) for record in records] == NAMES
    assert all(text in json.dumps(record) for text, record in zip(definitions, records, strict=True))


def test_a_name_with_no_link_is_in_the_column_of_the_linked_names():
    names = [f"{name} {size}" for name in NAMES for size in ("small", "large")]
    cells = [f"<code class=name>{name}</code>" for name in names]
    cells = [cell if n == 5 else f"<a href=/p/{n}>{cell}</a>" for n, cell in enumerate(cells)]
    rows = "".join(f"<tr><td>{cell}<td><em>Made in workshop {n}</em>" for n, cell in enumerate(cells))
    (records,) = (each for each in tree_of(page(f"<table>{rows}</table>")).values() if isinstance(each, list))
    assert [record["title"] for record in records] == names


def test_a_page_whose_list_is_not_loaded_gives_its_text_and_no_menu():
    notes = [f"Note {n}: {INTRODUCTION}" for n in range(3)]
    source = page(f'<div id="app"></div><div class="description"><p>{"</p><p>".join(notes)}</p></div>')
    wrapped = source.replace("<main>", '<div class="menu-push"><main>').replace("</main>", "</main></div>")
    tree = json.dumps(tree_of(wrapped.replace("<footer>", f"<footer><p>{'All rights are kept. ' * 30}</p>")))
    assert all(note in tree for note in notes) and "Department" not in tree and "Privacy" not in tree
