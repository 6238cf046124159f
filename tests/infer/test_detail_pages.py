import json
import random

import pytest

import wiccap_scrapy
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.writer import write_rule

WORDS = ["harbour", "lantern", "copper", "meadow", "thimble", "orchard", "granite", "willow", "saddle", "ember"]
MENU = "<nav><a href=/>Home</a> <a href=/help>Help</a></nav>"


def sentence(seed, length=14):
    return " ".join(random.Random(seed).choices(WORDS, k=length)).capitalize() + "."


def rule_for(sources, is_list=False, **options):
    pages = [Page(url=f"http://shop.test/{number}", source=source) for number, source in enumerate(sources)]
    return wiccap_scrapy.parse_rule(write_rule(infer(pages, "T", is_list=is_list, **options).rule))


def read(rule, source):
    return wiccap_scrapy.extract(rule, source, url="http://shop.test/").tree["T"]


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def product(name, price, rows, paragraphs=2, was=""):
    about = "".join(f"<p>{sentence(f'{name}{n}')}</p>" for n in range(paragraphs))
    related = "".join(
        f'<li class="Card_root__x8Ab1"><a href="/p/{name}{n}"><img src="/{name}{n}.jpg"><h3>Other {name} {n}</h3></a>'
        f"<span>${len(name)}{n}.50</span></li>"
        for n in range(4)
    )
    return (
        f"<title>{name} | Shop</title>{MENU}<main><div class='flex gap-4'><h1 class='text-2xl'>{name}</h1>"
        f"<s>{was}</s><p data-testid=now>{price}</p><button>Add to basket</button></div>"
        f"<div class=about>{about}</div>"
        f"<table>{''.join(f'<tr><th>{label}<td>{value}' for label, value in rows.items())}</table>"
        f"<section class=recently-viewed><h2>Recently viewed</h2><ul>{related}</ul></section></main>"
    )


PRODUCTS = [
    product("Kettle", "$24.00", {"Maker": "Brightware", "Material": "Steel"}, was="$30.00"),
    product("Teapot", "$18.50", {"Maker": "Clayworks", "Material": "Steel"}),
]


def test_two_product_pages_give_the_main_data_once_in_page_order():
    tree = read(rule_for(PRODUCTS), product("Mug", "$7.25", {"Material": "Clay"}, paragraphs=3, was="$9.00"))
    assert list(tree.items()) == [
        ("title", "Mug"),
        ("price", 7.25),
        ("price_text", "$7.25"),
        ("description", " ".join(sentence(f"Mug{n}") for n in range(3))),
        ("maker", None),
        ("material", "Clay"),
    ]


def test_everything_adds_the_related_items():
    assert "/p/Mug3" in json.dumps(read(rule_for(PRODUCTS, everything=True), product("Mug", "$7.25", {})))


def post(title, author, tags):
    paragraphs = "".join(f"<p>{sentence(f'{title}{n}', 40)}</p>" for n in range(5))
    links = ", ".join(f'<a rel=tag href="/tag/{tag}">{tag}</a>' for tag in tags)
    return (
        f"{MENU}<main><article class=author-{len(author)}><h1>{title}</h1><div class=entry-content>{paragraphs}"
        f"<div class=share-bar><a href=/share>Share this post</a></div></div>"
        f'<footer><a rel=author href="/by/{len(author)}">{author}</a> <span>{links}</span></footer></article>'
        f"<div id=comments><p>{sentence(title, 30)}</p><form><p>Leave a reply</p></form></div></main>"
    )


def test_a_post_gives_its_prose_without_the_share_bar_and_the_comments():
    rule = rule_for([post("Ferry delayed", "News desk", ["sea"]), post("Library opens", "News desk", [])])
    assert read(rule, post("Storm ahead", "Weather desk", ["wind", "rain"])) == {
        "title": "Storm ahead",
        "body": [sentence(f"Storm ahead{n}", 40) for n in range(5)],
        "author": ["Weather desk"],
        "tags": ["wind", "rain"],
    }


def recipe(name, ingredients, wrap):
    thing = {"@type": "Recipe", "name": name, "author": {"name": "Test kitchen"}, "recipeIngredient": ingredients}
    site = {"@type": "WebSite", "name": "Cookery", "url": "http://shop.test/"}
    return f"{json_ld(wrap(site, thing))}<h1>{name}</h1>"


def test_declared_fields_hold_when_the_json_ld_is_wrapped_and_ordered_differently():
    samples = [recipe(name, [name.lower(), "salt"], lambda *things: things) for name in ("Leeks", "Beans")]
    other = recipe("Toast", "bread", lambda site, thing: {"@graph": [thing, site]})
    assert read(rule_for(samples), other) == {"title": "Toast", "author": "Test kitchen", "ingredients": ["bread"]}


def test_a_page_that_a_script_draws_gives_the_subject_of_its_state():
    def shell(name, colour):
        state = json.dumps({"props": {"menu": {"open": "no"}, "item": {"name": name, "colour": colour}}})
        return f"<title>{name} | Shop</title><div id=app></div><script id=state type=application/json>{state}</script>"

    rule = rule_for([shell("Kettle", "red"), shell("Teapot", "blue")])
    assert read(rule, shell("Saucer", "green")) == {"title": "Saucer", "colour": "green"}


def test_a_list_of_lines_is_one_field_named_after_its_heading():
    def page(name, count):
        lines = "".join(f"<li>{sentence(f'{name}{n}', 3)}" for n in range(count))
        return f"{MENU}<h1>{name}</h1><h2>Method</h2><ol>{lines}</ol>"

    tree = read(rule_for([page("Leeks", 3), page("Beans", 2)]), page("Toast", 5))
    assert tree == {"title": "Toast", "method": [sentence(f"Toast{n}", 3) for n in range(5)]}


@pytest.mark.parametrize("last", ["$1.234,5.6", "on request"])
def test_a_field_is_typed_only_if_every_sample_converts(last):
    rule = rule_for([f"<h1>Lot {n}x</h1><dl><dt>Bid<dd>{bid}</dl>" for n, bid in enumerate(["$4.00", "$5.50", last])])
    assert read(rule, "<h1>Lot</h1><dl><dt>Bid<dd>$6.00</dl>")["bid"] == "$6.00"


def test_the_fields_of_a_list_have_the_names_that_a_person_would_give():
    cards = "".join(
        f'<li class=col-3><article class=product_pod><img src="/{word}.jpg"><h3><a href="/p/{word}">{word} {n}</a></h3>'
        f'<p class=price_color>£{n}.50</p><p class="gt-ellipsis">{n % 5 + 1} out of 5</p>'
        f'<a class=muted href="/author/{n}">{word[::-1]}</a></article></li>'
        for n, word in enumerate(WORDS)
    )
    source = f"{MENU}<main><ol class=list-unstyled>{cards}</ol></main>"
    first = read(rule_for([source], is_list=True), source)["products"][0]
    assert {"image", "url", "title", "price", "rating", "author"} <= set(first)


def test_a_short_unlabelled_fact_is_kept_though_a_list_on_the_page_repeats_it():
    def diner(name, *dishes):
        menu = "".join(f"<li>{dish}</li>" for dish in dishes)
        return f"{MENU}<h1>{name}</h1><p class=pick>Slow {dishes[0]}</p><ul class=dishes>{menu.replace('<li>', '<li>Slow ')}</ul>"

    rule = rule_for(
        [
            diner("Anchor", "roasted shoulder of mountain lamb", "beans", "rice"),
            diner("Bell", "braised cheek of ox with parsnips", "leeks", "oats", "kale"),
            diner("Crown", "baked celeriac with brown butter", "peas", "figs"),
        ]
    )
    tree = read(rule, diner("Dove", "smoked eel", "beets", "plums"))
    assert "Slow smoked eel" in tree.values() or "smoked eel" in tree.values()


def test_a_specification_in_sections_keeps_its_labelled_values_where_it_might_be_a_list(monkeypatch):
    sections = {"Body": ["Colour", "Finish"], "Lens": ["Mount", "Coating"], "Power": ["Battery", "Charger"]}

    def camera(name):
        def rows(labels):
            return "".join(f"<tr><td>{label}:<td>{sentence(name + label, 3)}" for label in labels)

        boxes = "".join(
            f"<div class=part><h3>{head}</h3><table>{rows(each)}</table></div>" for head, each in sections.items()
        )
        return f"{MENU}<h1>{name}</h1><div>{boxes}</div>"

    monkeypatch.setattr("wiccap_scrapy.infer.lists.listing.Listing.probability", lambda _: 0.6)
    rule = rule_for([camera(name) for name in ("Alpha", "Bravo", "Comet")], is_list=None)
    assert read(rule, camera("Delta"))["mount"] == sentence("DeltaMount", 3)


@pytest.mark.parametrize("list_odds", [0.1, 0.6])
def test_a_long_fact_sheet_in_an_accordion_keeps_every_fact(monkeypatch, list_odds):
    parts = ["Land", "People", "State", "Trade", "Energy", "Roads"]
    kinds = ["size", "growth", "rank", "outlook", "history", "share"]

    def sheet(name):
        def facts(part):
            fact = "<div class=field><a href=/defs>{0}:</a></div><div class=data>{1}</div>".format
            return "".join(fact(f"{part} {kind}", sentence(name + part + kind, 3)) for kind in kinds)

        sections = "".join(f"<li><h2>{part} :: {name}</h2></li><li>{facts(part)}</li>" for part in parts)
        return f"{MENU}<h1>{name}</h1><ul class=accordion>{sections}</ul>"

    monkeypatch.setattr("wiccap_scrapy.infer.lists.listing.Listing.probability", lambda _: list_odds)
    found = read(rule_for([sheet(name) for name in ("Alpha", "Bravo", "Comet")], is_list=None), sheet("Delta"))
    wanted = {f"{part.lower()}_{kind}": sentence(f"Delta{part}{kind}", 3) for part in parts for kind in kinds}
    assert {name: found.get(name) for name in wanted} == wanted


def test_without_a_heading_the_title_is_what_the_page_title_names_first():
    def job(role, firm):
        shown = f"<p><a href=/firms/{firm[0]} class=firm>{firm}</a></p><div><span class=role>{role}</span></div>"
        return f"<title>Jobs - {role} at {firm}</title>{MENU}{shown}"

    rule = rule_for([job("Welder", "Harbour Engineering"), job("Night porter", "Meadow Hotels Limited")])
    tree = read(rule, job("Baker", "Orchard Foods"))
    assert tree["title"] == "Baker"
    assert "Orchard Foods" in tree.values()


def test_a_fixed_link_beside_the_authors_is_no_author():
    def book(title, *authors):
        links = ", ".join(f"<a href=/by/{name[0]}>{name}</a>" for name in authors)
        return f"<h1>{title}</h1><div class=author_name>{links} (<a class=small href=#all>All contributors</a>)</div>"

    rule = rule_for([book("Emma", "Jane Austen"), book("Kim", "Rudyard Kipling")])
    assert read(rule, book("Poems", "Anne Brontë", "Emily Brontë"))["author"] == ["Anne Brontë", "Emily Brontë"]


def test_the_declared_author_of_a_post_is_not_its_subject():
    def post(title, author):
        person = json_ld({"@type": "Person", "name": author, "description": f"{author} lives by the sea."})
        return f"<title>{title}</title>{person}<meta name=description content='About {title}.'><h1>{title}</h1>"

    tree = read(rule_for([post("Soup", "Cook A"), post("Stew", "Cook B")]), post("Pie", "Cook C"))
    assert tree == {"title": "Pie", "description": "About Pie."}


def test_declared_steps_are_read_on_a_page_that_groups_them():
    def recipe(name, steps):
        return json_ld({"@type": "Recipe", "name": name, "recipeInstructions": steps}) + f"<h1>{name}</h1>"

    def steps(*texts):
        return [{"@type": "HowToStep", "text": text} for text in texts]

    rule = rule_for([recipe("Soup", steps("Chop.", "Boil.")), recipe("Stew", steps("Brown.", "Simmer."))])
    section = {"@type": "HowToSection", "name": "Crust", "itemListElement": steps("Rub.", "Roll.")}
    assert read(rule, recipe("Pie", [section, *steps("Bake.")]))["instructions"] == ["Rub.", "Roll.", "Bake."]


def test_a_labelled_value_is_kept_wherever_each_page_puts_it():
    pages = [
        "<h1>Kettle</h1><div class=a><ul><li>Item code: K-17</ul></div>",
        "<h1>Teapot</h1><section><div><p>Item code: T-40</p></div></section>",
        "<h1>Jug</h1><p>Out of stock.</p>",
    ]
    assert read(rule_for(pages), "<h1>Mug</h1><p>Item code: M-3</p>")["item_code"] == "M-3"


def test_declared_markup_with_line_breaks_gives_a_value_for_each_line():
    def recipe(name, *parts):
        lines = f"<meta itemprop=ingredients content='<p>{'<br>'.join(parts)}</p>'>"
        return f"<div itemscope itemtype=http://schema.org/Recipe><h1 itemprop=name>{name}</h1>{lines}</div>"

    rule = rule_for([recipe("Soup", "1 leek", "2 yams", "salt"), recipe("Stew", "3 figs", "1 pear", "oil")])
    assert read(rule, recipe("Pie", "4 plums", "flour"))["ingredients"] == ["4 plums", "flour"]


def test_category_links_that_are_marked_as_tags_stay_apart_from_the_tags():
    def post(title, category, *tags):
        links = "".join(f"<a rel=tag href=/tag/{tag}/>{tag}</a> " for tag in tags)
        return f"<h1>{title}</h1><div><a rel=tag href=/category/{category}/>{category}</a></div><div>{links}</div>"

    rule = rule_for([post("Soup", "Lunch", "warm", "quick"), post("Tart", "Dessert", "sweet", "fruit")])
    tree = read(rule, post("Stew", "Dinner", "slow"))
    assert (tree["category"], tree["tags"]) == (["Dinner"], ["slow"])


def banded_recipe(name, author):
    person = {"@type": "Person", "@id": f"/people/{len(author)}", "name": author}
    dish = {"@type": "Recipe", "name": name, "author": {"@id": person["@id"]}, "recipeYield": len(name)}
    steps = "".join(f"<li>{sentence(f'{name}{n}')}</li>" for n in range(len(name)))
    return json_ld({"@graph": [person, dish]}) + (
        f'<div class=band><div class=inner><h1>{name}</h1><p>{sentence(name)}</p><a href="/{name}">Print</a></div></div>'
        f'<div class=band><div class=inner><p>{sentence(author)}</p><ol>{steps}</ol><a href="/">Up</a></div></div>'
    )


RECIPES = [*map(banded_recipe, ["Soup", "Risotto", "Tarts"], ["Ann Lee", "Bo Berg-Olsen", "Cy Diaz Ruiz"])]


def test_an_author_who_is_declared_by_reference_is_found():
    assert read(rule_for(RECIPES[:2]), RECIPES[2])["author"] == "Cy Diaz Ruiz"


def test_the_bands_of_a_layout_are_no_list():
    pages = [Page(url=f"http://shop.test/{number}", source=source) for number, source in enumerate(RECIPES)]
    assert infer(pages).main_list is None
