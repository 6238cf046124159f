"""Refine changes what it was told to, and nothing else."""

import pytest

from support.card_pages import NAMES, PRODUCTS, STYLES, advert, card, page
from support.wizard_user import HOME, User
from wiccap_scrapy.rule.tree import EditError, node_at

MAPPED = """<Region Name="teas" {region}><Record Name="tea" Css="{record}">
<Item Name="name" Css="h3"/><Item Name="price" Css="p > :last-child"/></Record></Region>"""


def with_adverts(style="tailwind", region="", record="main li", **marks):
    entries = [card(each, style) for each in PRODUCTS]
    for number, at in enumerate((1, 9, 20)):
        entries.insert(at, advert(number, style, **marks))
    return User(page(entries), MAPPED.format(region=region, record=record))


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    "marks",
    [
        {},
        {"attributes": "", "label": "new"},
        {"attributes": "", "rel": ""},
        {"attributes": "data-slot=7", "label": "new", "rel": ""},
        {"attributes": "data-kind=promoted", "label": "new", "rel": ""},
    ],
    ids=["all marks", "rel", "label", "unknown attribute", "value"],
)
def test_only_the_adverts_go(style, marks):
    user = with_adverts(style, **marks)
    user.selected = (0, 0)
    user.click("refine", "h3", 1)
    assert user.column(0) == NAMES
    assert "leaves out 3 matches ('Kettle 0" in user.done.message


@pytest.mark.parametrize("clicked", [0, 6, 4], ids=["first", "on sale", "unrated"])
def test_an_entry_with_no_mark_of_its_own_goes_alone(clicked):
    user = User(page(map(card, PRODUCTS)), MAPPED.format(region="", record="main li"))
    user.selected = (0, 0)
    user.click("refine", "h3", clicked)
    assert user.column(0) == NAMES[:clicked] + NAMES[clicked + 1 :]


def test_an_entry_that_was_left_out_stays_out_when_another_is_taken_in():
    user = with_adverts(record="main li:has(span.font-bold:last-child)")
    user.selected = (0, 0)
    user.click("refine", "h3", 1)
    user.click("refine", "li:has(.line-through) h3")
    assert user.column(0) == NAMES


@pytest.mark.parametrize("css", ["h3", "p > :last-child", "div > span"])
def test_a_click_on_an_advert_is_questioned_while_an_item_is_selected(css):
    user = with_adverts()
    user.selected = (0, 0, 1)
    with pytest.raises(EditError, match=r"Item price is selected.*select tea"):
        user.click("refine", f"[data-sponsored] {css}")


@pytest.mark.parametrize("css", ["h3 a", "li", "div > span"])
def test_a_click_on_another_field_does_not_turn_every_price_into_it(css):
    user = with_adverts(attributes="", rel="", label="new")
    user.selected = (0, 0, 1)
    with pytest.raises(EditError, match="does not look like a value of price"):
        user.click("refine", css, 1)


def test_a_click_inside_the_selected_region_is_about_its_records():
    user = with_adverts(region='Css="main ul"')
    user.selected = (0,)
    user.click("refine", "h3", 1)
    assert user.column(0) == NAMES
    user.selected = (0,)
    with pytest.raises(EditError, match="teas is selected, and there it would hold no tea"):
        user.click("refine", "footer")


@pytest.mark.parametrize("tool", ["refine", "record"])
@pytest.mark.parametrize("selected", [(0,), (0, 0)])
@pytest.mark.parametrize("region", ["", 'Css="main"', 'Css=".gone"'])
def test_a_record_that_matches_nothing_is_mapped_again(tool, selected, region):
    user = User(page(map(card, PRODUCTS)), MAPPED.format(region=region, record=".product"))
    user.selected = selected
    user.click(tool, "h3 a", 2)
    assert user.rows == [[each["name"], each["price"]] for each in PRODUCTS]
    assert len(list(user.rule.root.walk())) == 5


def test_a_click_on_one_of_two_values_makes_the_item_single_again():
    lines = '<p class="text-sm text-gray-500">Estate {0}</p><p class="text-sm text-gray-900">Hill {0}</p>'
    item = '<Region Name="r"><Record Name="e" Css="main li"><Item Name="n" Css="p" Multiple="True"/></Record></Region>'
    user = User(page(f"<li>{lines.format(number)}" for number in range(5)), item)
    user.selected = (0, 0, 0)
    user.click("refine", "li p", 1)
    assert user.column() == [f"Estate {number}" for number in range(5)]
    assert not node_at(user.rule, user.selected).multiple


def test_an_opening_post_goes_from_every_thread_even_where_most_threads_have_no_reply():
    replies = [["Try it colder."], [], [], ["Use more leaves.", "Or less water."]]
    post = "<div class='comment {}'><b>Somebody</b><p>{}</p></div>"
    pages = {
        f"/t/{n}": post.format("first", f"Question {n}") + "".join(post.format("", each) for each in texts)
        for n, texts in enumerate(replies)
    }
    user = User({"/": page(f"<li><a href={path}>Thread {path}</a>" for path in pages), **pages})
    for tool, css in (("record", "li a"), ("follow", "li a"), ("record", ".comment"), ("refine", ".first p")):
        user.click(tool, css)
    css = next(node for node in user.rule.root.walk() if node.name == "comment").steps[0].css
    found = [[each.select_one("p").text for each in user.site[HOME + path[1:]].root.select(css)] for path in pages]
    assert found == replies
