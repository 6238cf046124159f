"""A first pick gives the right Records and values, also where some entries are built in another way."""

import pytest
from lxml import html

from support.card_pages import NAMES, PRODUCTS, STYLES, card, page
from support.wizard_user import HOME, User
from wiccap_scrapy import extract
from wiccap_scrapy.rule.tree import node_at
from wiccap_scrapy.wizard.editing import structure


def listing(style):
    user = User(page(card(each, style) for each in PRODUCTS))
    user.click("record", "h3 a")
    user.click("item", "h3 a")
    return user


def data(user):
    (records,) = extract(user.rule, user.page.source).tree["T"].values()
    return [tuple(record.values()) for record in records]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("field", "css"),
    [
        ("rating", "li:nth-child(1) p > :first-child"),
        ("price", "li:nth-child(1) p > :last-child"),
        ("price", "li:nth-child(7) p > :last-child"),
        ("was", "li:nth-child(7) p > :nth-child(2)"),
        ("tags", "li:nth-child(1) div > span"),
        ("tags", "li:nth-child(3) div > span"),
    ],
)
def test_one_click_gives_a_field_in_every_card(style, field, css):
    user = listing(style)
    user.click("item", css)
    values = ["; ".join(each["tags"]) if field == "tags" else each[field] for each in PRODUCTS]
    assert user.rows == [list(row) for row in zip(NAMES, values, strict=True)]
    assert f"a value in {sum(map(bool, values))} of 24" in user.done.message


@pytest.mark.parametrize("sale", ["<s>{was}</s> <em>{price}</em>", "<del>{was}</del> {price}"])
def test_a_sale_inside_the_prices_own_element_gives_the_current_price(sale):
    prices = [(sale if each["was"] else "{price}").format(**each) for each in PRODUCTS]
    user = User(
        page(f"<li><h3>{name}</h3><p class=price>{price}</p>" for name, price in zip(NAMES, prices, strict=True))
    )
    user.click("record", "h3")
    user.click("item", "p.price")
    assert user.column() == [each["price"] for each in PRODUCTS]


@pytest.mark.parametrize(
    "between", ["<aside><span>Try our kettles today</span></aside>", "<div><span>Try our kettles today</span></div>"]
)
def test_an_advert_between_each_two_entries_is_outside_them(between):
    user = User(page([between.join(card(each, "bare") for each in PRODUCTS)]))
    user.click("record", "h3 a")
    assert not node_at(user.rule, (0, 0)).siblings
    user.click("item", "h3 a")
    user.click("item", "p > span")
    assert user.column() == [each["rating"] for each in PRODUCTS]


@pytest.mark.parametrize("shades", [("text-gray-500", "text-gray-900"), ("text-gray-500", "text-gray-500")])
def test_two_lines_that_differ_at_most_in_a_shade_are_two_items(shades):
    lines = '<p class="mt-1 text-sm {}">Estate of {name}</p><p class="mt-1 text-sm {}">Hills near {name}</p>'
    user = User(page(f"<li><h3>{name}</h3>{lines.format(*shades, name=name)}" for name in NAMES))
    user.click("record", "h3")
    user.click("item", "li p", 0)
    user.click("item", "li p", 1)
    assert user.rows == [[f"Estate of {name}", f"Hills near {name}"] for name in NAMES]


@pytest.mark.parametrize(
    "line",
    [
        "{} bedrooms, {} bathrooms",
        "{}<!-- --> bedrooms, <!-- -->{}<!-- --> bathrooms",
        "<b>{}</b> bedrooms, <b>{}</b> bathrooms",
        "{} / {}",
    ],
)
@pytest.mark.parametrize("earlier", [0, 1])
def test_a_drag_means_the_one_of_two_equal_texts_that_it_went_over(line, earlier):
    rooms = [(2, 2), (3, 1), (4, 2), (1, 1), (5, 3)]
    user = User(
        page(f"<li><h3>{name}</h3><p>{line.format(*each)}</p>" for name, each in zip(NAMES, rooms, strict=False))
    )
    user.click("record", "h3")
    user.click("item", "li p", text="2", earlier=earlier)
    assert user.column() == [str(each[earlier]) for each in rooms]


@pytest.mark.parametrize("clicked", ["td td td", "td td tr"])
def test_in_nested_layout_tables_only_the_data_rows_are_records(clicked):
    rows = "".join(f"<tr><td><a href=/{each['id']}>{each['name']}</a><td>{each['price']}" for each in PRODUCTS[:8])
    user = User(
        "<table><tr><td><a href=/>Home</a><td>Tea Ltd<tr><td><table><tr><td><a href=/help>Help</a><td>Call us"
        f"<tr><td><table>{rows}</table><td>News</table><td>Offers<tr><td><a href=/legal>Legal</a><td>1999</table>"
    )
    user.click("record", clicked)
    user.click("item", "td td td a")
    assert user.column() == NAMES[:8]


def test_a_record_that_was_added_outside_a_region_repeats_once_it_is_mapped():
    user = User(page(map(card, PRODUCTS[:5])))
    user.rule, user.selected = structure.add(user.rule, (), "Record", "tea")
    user.click("record", "h3 a")
    assert user.done.message.startswith("Found 5 Records.")
    user.click("item", "h3 a")
    assert user.column() == NAMES[:5]


@pytest.mark.parametrize(
    "entry", ["<li><a href=/{}>{}</a>", "<a href=/{}>{}</a><br>", "<a href=/{}><div class=card><b>{}</b></div></a>"]
)
def test_a_second_click_gives_the_link_in_a_plain_list_of_links(entry):
    user = User(page(entry.format(*each) for each in enumerate(NAMES[:6])))
    target = "main b" if "<b>" in entry else "main a"
    user.click("record", target)
    user.click("item", target)
    assert "Click it again for its link" in user.done.message
    user.click("item", target)
    assert user.rows == [[name, f"{HOME}{number}"] for number, name in enumerate(NAMES[:6])]


def words(element):
    return "".join(element.text_content().split())


@pytest.fixture(scope="module")
def python_docs(require):
    return require("/usr/share/doc/python3.11/html/glossary.html", "python3.11-doc").parent


@pytest.mark.slow
@pytest.mark.parametrize(
    ("term", "definition"),
    [
        ("#term-2to3", "#term-2to3 + dd p"),
        ("#term-0 span", "#term-0 + dd p"),
        ("#term-bytecode", "#term-bytecode + dd"),
    ],
)
def test_every_term_of_pythons_glossary_gets_its_own_definition(python_docs, term, definition):
    source = (python_docs / "glossary.html").read_text()
    user = User(source)
    user.click("record", definition)
    user.click("item", term)
    user.click("item", definition)
    terms = html.fromstring(source).xpath("//dl[@class='glossary']/dt")
    assert len(terms) > 100
    found = [tuple("".join(value.split()) for value in row) for row in data(user)]
    assert found == [(words(each).removesuffix("¶"), words(each.getnext())) for each in terms]


@pytest.mark.slow
@pytest.mark.parametrize("module", ["abc", "crypt", "json.tool"])
def test_every_module_of_pythons_index_gets_its_own_summary(python_docs, module):
    source = (python_docs / "py-modindex.html").read_text()
    user, row = User(source), f"tr:has(a[href$='#module-{module}'])"
    user.click("record", f"{row} code")
    user.click("item", f"{row} code")
    user.click("item", f"{row} td:last-child em")
    rows = html.fromstring(source).xpath("//tr[td/a/code or td/code]")
    assert len(rows) > 300
    found = [(name, "".join((summary or "").split())) for name, summary in data(user)]
    assert found == [(words(each.find(".//code")), words(each[2].find("em"))) for each in rows]
