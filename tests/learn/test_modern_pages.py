"""Learning on today's pages: structured data, lists of mixed elements, sale prices, and examples that are off."""

import json

import pytest

from wiccap_scrapy import dump_rule, extract, parse_rule
from wiccap_scrapy.learn.learn import PageExample, is_one_of_a_list, learn
from wiccap_scrapy.page.page import Page

URL = "http://shop.test/"


def taught(source, values=(), records=(), others=()):
    return learn(
        [PageExample(Page(URL, source), dict(values), records), *(PageExample(Page(URL, each)) for each in others)]
    )


def run(learned, source):
    return extract(parse_rule(dump_rule(learned.rule)), source, url=URL).tree["Site"]


def declared(kind, **keys):
    return f'<script type="application/ld+json">{json.dumps({"@type": kind, **keys})}</script>'


def test_a_list_that_only_the_declared_data_spells_that_way():
    def recipe(*parts):
        shown = "".join(f"<li>{part.replace('tbsp', 'spoons')}" for part in parts)
        return declared("Recipe", recipeIngredient=parts) + f"<h1>Soup</h1><ul>{shown}</ul>"

    learned = taught(recipe("1 leek", "2 tbsp oil"), {"parts": ["1 leek", "2 tbsp oil"]})
    assert run(learned, recipe("3 tbsp rice", "salt", "1 egg")) == {"parts": ["3 tbsp rice", "salt", "1 egg"]}


def test_declared_steps_are_found_when_another_page_groups_them():
    def steps(*texts):
        return [{"@type": "HowToStep", "text": text} for text in texts]

    learned = taught(
        declared("Recipe", recipeInstructions=steps("Chop it.", "Fry it.")), {"steps": ["Chop it.", "Fry it."]}
    )
    section = {"@type": "HowToSection", "name": "Sauce", "itemListElement": steps("Melt.", "Stir.")}
    assert run(learned, declared("Recipe", recipeInstructions=[section, "Serve."])) == {
        "steps": ["Melt.", "Stir.", "Serve."]
    }


def test_a_plural_name_for_one_of_a_kind_makes_a_list():
    def story(*names):
        return declared("NewsArticle", author=[{"name": name} for name in names], keywords="tea, trade")

    learned = taught(story("Ann Reed"), {"authors": "Ann Reed", "lead": "Ann Reed", "topics": ["tea", "trade"]})
    assert run(learned, story("Bo Lind", "Cy Moss")) == {
        "authors": ["Bo Lind", "Cy Moss"],
        "lead": "Bo Lind",
        "topics": ["tea", "trade"],
    }


def test_a_value_that_is_not_found_costs_no_other():
    page = "<h1>{}</h1><ul class=tags><li>{}<li>{}</ul>".format
    learned = taught(page("Mug", "red", "big"), {"name": "Mug", "code": "A-77", "tags": ["red", "big", "new"]})
    assert run(learned, page("Jug", "old", "tall")) == {"name": "Jug", "tags": ["old", "tall"]}
    assert learned.left_out == ("code",)
    assert [warning.partition(" is not on")[0] for warning in learned.warnings] == ["code: 'A-77'", "tags: 'new'"]


def test_a_value_outside_its_record_costs_no_other():
    rows = [{"name": name, "price": f"${n}.50"} for n, name in enumerate(["Mug", "Jug", "Cup", "Pot"])]
    source = "".join("<div class=card><h3>{name}</h3><b>{price}</b></div>".format(**row) for row in rows)
    source += "<p>Kitchen things</p>"
    learned = taught(source, records=[row | {"shelf": "Kitchen things"} for row in rows[:2]])
    assert (run(learned, source), learned.left_out) == ({"records": rows}, ("shelf",))


def test_a_list_of_headings_and_entries():
    def page(*groups):
        lists = "".join(
            f"<h3>{first}</h3><ul>{''.join(f'<li>{each}' for each in rest)}</ul>" for first, *rest in groups
        )
        return f"<ul><li>Home<li>Shop</ul><div class=method>{lists}<p>Enjoy!</p></div><h3>Comments</h3>"

    learned = taught(
        page(["Dough", "Mix", "Knead"], ["Top", "Slice", "Bake"]),
        {"steps": ["Dough", "Mix", "Knead", "Top", "Slice", "Bake"]},
    )
    assert run(learned, page(["One", "Wash"], ["Two", "Peel", "Cut"], ["Three", "Eat"]))["steps"] == [
        "One",
        "Wash",
        "Two",
        "Peel",
        "Cut",
        "Three",
        "Eat",
    ]


def test_a_list_in_one_text():
    learned = taught("<h1>Mug</h1><p class=tags>red, very big, new</p>", {"tags": ["red", "very big", "new"]})
    assert run(learned, "<h1>Jug</h1><p class=tags>old, tall</p>") == {"tags": ["old", "tall"]}


def test_a_second_source_fills_the_gaps_of_the_first():
    def page(shown, stated):
        return (
            (declared("Product", sku=stated) if stated else "")
            + "<h1>Mug</h1>"
            + (f"<p class=sku>{shown}</p>" if shown else "")
        )

    learned = taught(
        page("A17", "A17"),
        {"sku": "A17"},
        others=[*(page(f"B2{n}", f"B2{n}") for n in range(3)), page("", "C31"), page("D44", "")],
    )
    assert [run(learned, page(*pair))["sku"] for pair in [("E5", ""), ("", "F6"), ("", "")]] == ["E5", "F6", None]


def test_a_locator_that_other_pages_do_not_bear_out_is_doubtful():
    page = "<h1>{}</h1><div><span>{}</span></div>".format
    learned = taught(
        page("Mug", "17.50"),
        {"name": "Mug", "price": "17.50"},
        others=["<h1>Jug</h1>", "<h1>Cup</h1>"],
    )
    assert learned.confidences["price"] < 0.5 < learned.confidences["name"]


def test_thousands_that_a_space_parts_are_kept():
    learned = taught("<p class=cost>Nur 149,00 € heute</p>", {"price": "149,00 €"})
    assert run(learned, "<p class=cost>Nur 1\xa0488,00 € heute</p>") == {"price": "1 488,00 €"}


def test_a_control_character_in_a_label_stays_out_of_the_rule():
    page = "<dl><dt>Co\x01de:</dt><dd>{}</dd><dt>Si\x0bze</dt><dd>{}</dd></dl><p class='a\x02b'>To\x03tal {} now</p>".format
    learned = taught(page("A7", "big", "nine"), {"code": "A7", "size": "big", "total": "nine"})
    assert run(learned, page("B9", "tiny", "ten")) == {"code": "B9", "size": "tiny", "total": "ten"}


@pytest.mark.parametrize("colon", [":", "："])
@pytest.mark.parametrize("tried", [0, 1])
def test_a_row_that_a_page_lacks_gives_null(colon, tried):
    def page(**rows):
        return "<h1>本</h1><div>" + "".join(f"<p>{name}{colon}{value}</p>" for name, value in rows.items()) + "</div>"

    others = [page(著者="太宰治", 装丁="文庫")][:tried]
    learned = taught(page(著者="夏目漱石", 出版社="新潮社", 装丁="単行本"), {"publisher": "新潮社"}, others=others)
    assert run(learned, page(著者="森鷗外", 装丁="新書")) == {"publisher": None}


@pytest.mark.parametrize("given", [[0], [1], [1, 2], [4]])
def test_each_term_of_a_glossary_gets_its_own_definition(given):
    terms = ["argument", "bytecode", "class", "decorator", "expression"]
    rows = [{"term": term, "meaning": f"What is meant by word {n} of this list."} for n, term in enumerate(terms)]
    source = (
        "<dl class=glossary>"
        + "".join('<dt id="term-{term}">{term}</dt>\n<dd><p>{meaning}</p></dd>\n'.format(**row) for row in rows)
        + "</dl>"
    )
    assert run(taught(source, records=[rows[n] for n in given]), source) == {"records": rows}


NAMES = [
    "Amber mug",
    "Birch bowl",
    "Cedar tray",
    "Delta jug",
    "Ember pan",
    "Fjord cup",
    "Grove pot",
    "Heath dish",
    "Inlet vase",
]
GOODS = [{"name": name, "price": f"${11 + 7 * n}.50"} for n, name in enumerate(NAMES)]
CARD = '<div class="flex p-2"><a href="/p"><h3 class="text-lg">{name}</h3></a><div class="mt-1"><span class="font-bold">{price}</span></div></div>'
SALE = CARD.replace('<span class="font-bold">', '<s class="text-sm">$99.00</s><span class="font-bold text-red-500">')
ADVERT = '<div class="flex p-2 sponsored"><h3 class="text-lg">Try our app</h3></div>'


def cards(goods=GOODS, card=CARD):
    return "".join(card.format(**each) for each in goods)


LISTS = {
    "twin layouts": f'<div class="hidden md:grid">{cards()}</div><div class="grid md:hidden">{cards()}</div>',
    "twin entries": "".join(
        f'<div class="desk">{cards([each])}</div><div class="phone">{cards([each])}</div>' for each in GOODS
    ),
    "adverts": f'<div class="grid">{cards(GOODS[:3])}{ADVERT}{cards(GOODS[3:7])}{ADVERT}{cards(GOODS[7:])}</div>',
    "a sale later": f'<div class="grid">{cards(GOODS[:4])}{cards(GOODS[4:6], SALE)}{cards(GOODS[6:])}</div>',
    "a sale first": f'<div class="grid">{cards(GOODS[:2], SALE)}{cards(GOODS[2:])}</div>',
    "other classes for a sale": cards(
        GOODS[:1], "<li class=p><h3>{name}</h3><p><del>$99.00</del><ins>{price}</ins></p>"
    )
    + cards(GOODS[1:], "<li class=p><h3>{name}</h3><b class=cost>{price}</b>"),
    "a strip of favourites": f'<section class="favourites"><div>{cards(GOODS[5:8])}</div></section><section class="results"><div class="grid">{cards()}</div></section>',
    "deep cards": cards(
        card='<div class="css-1x9k2p">' + "<div>" * 10 + "<h3>{name}</h3>" + "</div>" * 10 + "<p>{price}</p></div>"
    ),
}


@pytest.mark.parametrize("layout", LISTS)
def test_each_entry_of_a_list_is_given_once(layout):
    source = f"<!doctype html><main>{LISTS[layout]}</main>"
    learned = taught(source, records=GOODS[:2])
    assert run(learned, source) == {"records": GOODS}, dump_rule(learned.rule)


@pytest.mark.parametrize("first", [0, 2])
def test_a_value_in_the_heading_above_a_run_of_records(first):
    rows = [{"day": f"May {n // 3 + 1}", **each} for n, each in enumerate(GOODS)]
    source = "<!doctype html>" + "".join(
        f"<section><h2>{rows[n]['day']}</h2>{cards(GOODS[n : n + 3])}</section>" for n in (0, 3, 6)
    )
    learned = taught(source, records=rows[first : first + 2])
    assert run(learned, source) == {"records": rows}, dump_rule(learned.rule)


def test_the_shown_text_is_meant_where_declared_data_differs_on_another_page():
    def page(shown, stated):
        return declared("Product", offers={"price": stated}) + f"<h1>Mug</h1><p><b class=amount>{shown}</b></p>"

    learned = taught(page("17.95", "17.95"), {"price": "17.95"}, others=[page("40.00", "40"), page("8.25", "8.25")])
    assert run(learned, page("1,300.00", "1300")) == {"price": "1,300.00"}


def test_declared_data_is_kept_where_it_is_the_text_locator_that_strays():
    def page(price, before=""):
        amounts = "".join(f"<b class=amount>{each}</b>" for each in (before, price) if each)
        return declared("Product", offers={"price": price}) + f"<h1>Mug</h1><p>{amounts}</p>"

    learned = taught(page("17.95"), {"price": "17.95"}, others=[page("31.50", before="40.50"), page("18.25")])
    assert run(learned, page("12.50", before="19.50")) == {"price": "12.50"}


def test_the_shown_text_is_meant_where_no_other_page_bears_out_declared_data():
    def page(shown, stated, *names):
        links = ", ".join(f"<a class=person href=/staff>{name}</a>" for name in names)
        head = f'<head><meta name=title content="{stated}"><meta name=author content="{names[0]}"></head>'
        return f"{head}<nav><a class=person href=/me>Account</a></nav><h1>{shown}</h1><p class=author>By {links}</p>"

    learned = taught(
        page("Ferry returns", "Ferry returns", "Ann Reed"), {"title": "Ferry returns", "authors": "Ann Reed"}
    )
    assert run(learned, page("Bridge shuts", "Ten facts on bridges", "Bo Lind", "Cy Moss")) == {
        "title": "Bridge shuts",
        "authors": ["Bo Lind", "Cy Moss"],
    }


def test_a_record_gives_its_shown_text_and_not_a_shorter_hidden_copy():
    towns = ["4051 Basel", "3011 Bern", "6003 Luzern", "7000 Chur", "1950 Sion", "6300 Zug"]
    shown = [*towns[:4], "Rue Haute 12, 1950 Sion", towns[5]]
    cards = "".join(
        f'<li class=flat><h2>Flat {letter}</h2><input type=hidden name=town value="{town}"><div>{text}</div></li>'
        for letter, town, text in zip("ABCDEF", towns, shown, strict=True)
    )
    source = f"<main><ul>{cards}</ul></main>"
    learned = taught(source, records=[{"name": "Flat A", "town": towns[0]}, {"name": "Flat B", "town": towns[1]}])
    assert [record["town"] for record in run(learned, source)["records"]] == shown


def test_a_price_is_not_outvoted_by_scraps_that_a_plainer_selector_gives():
    def card(number, price):
        prices = f"<span data-part=regular-price>{price}</span>"
        if number in (3, 5, 7, 9, 11, 13):
            prices = f"<span data-part=reduced-price>{price}</span>"
            if number < 11:
                prices += "<span data-part=regular-price> - $95.00</span>"
        badge = "<span data-part=badge>New</span>"
        return f"<li class=tent><h2>Tent {number}</h2>{badge}<div class=Tile_box__a8Bc1>{prices}</div></li>"

    prices = [f"${20 + number}.50" for number in range(16)]
    source = f"<main><ul>{''.join(card(*each) for each in enumerate(prices))}</ul></main>"
    learned = taught(source, records=[{"name": f"Tent {number}", "price": prices[number]} for number in (0, 1)])
    assert [record["price"] for record in run(learned, source)["records"]] == prices


def test_a_declared_list_is_kept_where_one_entry_does_not_show_how_several_are_set_out():
    def story(*names):
        stated = declared("NewsArticle", author=[{"name": name} for name in names])
        return f"{stated}<h1>Ferry returns</h1><p class=author>{' and '.join(names)}</p>"

    learned = taught(story("Ann Reed"), {"authors": "Ann Reed"})
    assert run(learned, story("Bo Lind", "Cy Moss")) == {"authors": ["Bo Lind", "Cy Moss"]}


def test_a_labelled_value_is_read_from_declared_data_where_a_page_lacks_its_row():
    def product(brand, is_shown=True):
        row = f"<dl><dt>Brand<dd>{brand}</dl>" if is_shown else ""
        return f"<h1>Lamp</h1>{row}" + declared("Product", name="Lamp", brand={"name": brand})

    learned = taught(product("Lumen"), {"brand": "Lumen"}, others=[product("Glow"), product("Beam")])
    assert run(learned, product("Spark", is_shown=False)) == {"brand": "Spark"}
    assert run(learned, product("Spark").partition("<script")[0]) == {"brand": "Spark"}


@pytest.mark.parametrize("backup", ["heading", "declared"])
def test_a_list_is_still_found_on_a_page_in_an_older_layout(backup):
    def recipe(*parts, box="id=ingredients"):
        way = "<h2>Ingredients</h2>" if backup == "heading" else declared("Recipe", recipeIngredient=parts)
        return f"<ul><li>Home<li>About</ul><h1>Soup</h1>{way}<ul {box}>{''.join(f'<li>{part}' for part in parts)}</ul>"

    others = [recipe("2 eggs", "1 lime"), recipe("3 figs", "1 pear", "2 nuts")]
    learned = taught(recipe("1 leek", "2 yams"), {"ingredients": ["1 leek", "2 yams"]}, others=others)
    assert run(learned, recipe("4 plums", "1 bun", box="")) == {"ingredients": ["4 plums", "1 bun"]}


def test_a_declared_value_that_equals_the_example_by_chance_is_no_second_choice():
    def product(brand):
        row = f"<dl><dt>Brand<dd>{brand}</dl>" if brand else ""
        return f"<h1>Lamp</h1>{row}" + declared("Organization", name="Lumen")

    learned = taught(product("Lumen"), {"brand": "Lumen"}, others=[product("Lumen"), product("Lumen")])
    assert not run(learned, product("")).get("brand")


def test_a_title_alone_is_read_from_its_heading_and_not_from_its_copies():
    titles = ["Ferry opens", "Council plans a bridge", "Storm closes the school", "Bakery wins", "New museum"]
    posts = "".join(
        f'<article><h2><a href="/{n}">{title}</a></h2><p>Story {n}. <a class="more" href="/{n}">Continue reading '
        f'<span class="screen-reader-text">{title}</span></a></p></article>'
        for n, title in enumerate(titles)
    )
    recent = "".join(f'<li><a href="/{n}">{title}</a>' for n, title in enumerate(titles[:3]))
    source = f"<main>{posts}</main><aside><h2>Recent Posts</h2><ul>{recent}</ul></aside>"
    assert is_one_of_a_list(Page(URL, source), {"title": titles[0]})
    learned = taught(source, records=[{"title": titles[0]}])
    without_copies = source.replace("screen-reader-text", "other").replace('class="more"', "")
    assert run(learned, without_copies) == {"records": [{"title": title} for title in titles]}
