import pytest

from support.wizard_user import HOME, User
from wiccap_scrapy import dump_rule, extract
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.rule.tree import EditError, node_at
from wiccap_scrapy.wizard.editing import assistants
from wiccap_scrapy.wizard.editing.form_fields import form_fields
from wiccap_scrapy.wizard.editing.trial import Trial

CARDS = "".join(
    f"<div class=card><div class=field><b>Name:</b> <i>{n}</i></div><div class=field><b>Size:</b> <i>{len(n)}</i></div></div>"
    for n in ("Mug", "Lamp", "Kettle")
)
GRID = "".join(
    "<div class=line>" + "".join(f"<div class=tile><h3>{n}</h3><p>{len(n)}</p></div>" for n in line) + "</div>"
    for line in (("Mug", "Lamp"), ("Kettle",))
)
TWO_ROWS = (
    "<table>"
    + "".join(
        f"<tr class=t><td><a href=/{n}>{n}</a><tr class=m><td><span>{len(n)}</span>" for n in ("Mug", "Lamp", "Kettle")
    )
    + "</table>"
)
TABLE = (
    "<table><tr><th>Name<th>Size" + "".join(f"<tr><td>{n}<td>{len(n)}" for n in ("Mug", "Lamp", "Kettle")) + "</table>"
)
TERMS = "<dl>" + "".join(f"<dt>{n}<dd>{len(n)}" for n in ("Mug", "Lamp", "Kettle")) + "</dl>"


@pytest.mark.parametrize(
    ("page", "record", "name", "size"),
    [
        (CARDS, ("i", 2), ("i", 2), ("i", 3)),
        (GRID, ("h3", 0), ("h3", 0), ("p", 0)),
        (TWO_ROWS, ("a", 1), ("a", 1), ("span", 1)),
        (TWO_ROWS, ("span", 1), ("a", 1), ("span", 1)),
        (TABLE, ("td", 3), ("td", 2), ("td", 3)),
        (TABLE, ("table", 0), ("td", 0), ("td", 1)),
        (TERMS, ("dd", 0), ("dt", 0), ("dd", 0)),
    ],
    ids=["cards", "grid", "first of two rows", "second of two rows", "cell", "table", "terms"],
)
def test_one_click_finds_every_record(page, record, name, size):
    user = User("<ul class=menu><li>Home<li>Help</ul>" + page)
    user.click("record", *record)
    user.click("item", *name)
    user.click("item", *size)
    assert user.rows == [["Mug", "3"], ["Lamp", "4"], ["Kettle", "6"]]


def test_matches_are_given_as_element_numbers_and_fill_rates_are_counted():
    user = User("<ul><li><b>Pen</b><i>2</i><li><b>Ink</b><li><b>Pad</b><i>5</i></ul>")
    user.click("record", "b")
    user.click("item", "b")
    user.click("item", "i")
    assert Trial(user.rule, user, user.page).matches(user.selected) == [[user.number("i", 0)], [user.number("i", 1)]]
    assert [(column["filled"], column["total"]) for column in user.preview["columns"]] == [(3, 3), (2, 3)]


def test_an_image_a_part_of_a_text_and_a_second_click_for_the_link():
    user = User(
        "".join(
            f'<p class=hit><img src="/{n}.png"><a href="/{n}">Lot {n}</a> <u>by {who}</u></p>'
            for n, who in ((1, "Kiln"), (2, "Forge"))
        )
    )
    user.click("record", "p")
    for css, text in (("img", None), ("a", None), ("a", None), ("u", "Kiln")):
        user.click("item", css, text=text)
    assert user.rows[1] == [f"{HOME}2.png", "Lot 2", f"{HOME}2", "Forge"]


def test_a_click_on_a_wrong_record_leaves_its_kind_out_and_one_on_a_missed_record_takes_it_in():
    rows = "".join(
        f"<li class='row {extra}'><b>{n}</b>"
        for n, extra in (("Mug", ""), ("Buy!", "promo"), ("Jug", ""), ("Now!", "promo"))
    )
    user = User(
        f"<ul>{rows}</ul><section><div class=lead><b>Lamp</b></div></section>",
        '<Region Name="r"><Record Name="e" Css="li"><Item Name="n" Css="b"/></Record></Region>',
    )
    user.selected = (0, 0)
    user.click("refine", "b", 1)
    assert user.rows == [["Mug"], ["Jug"]]
    user.click("refine", "div.lead")
    assert user.rows == [["Mug"], ["Jug"], ["Lamp"]]


@pytest.mark.parametrize(
    ("clicked", "rows"),
    [(("s", 0), [["2"], [None], [None]]), (("em", 0), [["2"], ["4"], [None]])],
)
def test_a_click_corrects_an_item_in_one_record_and_keeps_the_others(clicked, rows):
    page = "<ul><li><b>Pen</b><span class=v>2</span><li><b>Ink</b><span><s>9</s></span><em>4</em><li><b>Pad</b></ul>"
    user = User(
        page,
        '<Region Name="r"><Record Name="e" Css="li"><Item Name="n" Css="b"/><Item Name="v" Css="span"/></Record></Region>',
    )
    user.selected = (0, 0, 1)
    user.click("refine", "s")
    if clicked[0] == "em":
        user.click("refine", *clicked)
    assert [row[1:] for row in user.rows] == rows


def test_a_second_like_value_makes_an_item_a_list():
    user = User("<h1>Mug</h1><div><p class=note>Blue</p></div><div><h2>More</h2><p class=note>Large</p></div>")
    user.click("item", "p")
    assert user.rows == [["Blue"]]
    user.click("refine", "p", 1)
    assert user.rows == [["Blue; Large"]]


def test_region_then_record_then_the_next_page():
    def page(names, more):
        return (
            "<ul class=ads><li>Buy<li>Now</ul><ol id=hits>"
            + "".join(f"<li><b>{n}</b>" for n in names)
            + f"</ol><a href=/>First</a> {more}"
        )

    user = User({"/": page(["Mug", "Jug"], "<a href=/2>Onward</a>"), "/2": page(["Pan"], "")})
    user.click("region", "#hits b")
    user.click("record", "#hits b")
    user.click("item", "#hits b")
    user.click("next", "a", 1)
    assert user.rows == [["Mug"], ["Jug"], ["Pan"]]
    assert 'Css="#hits"' in dump_rule(user.rule)


def test_a_skeleton_is_defined_click_by_click():
    skeleton = '<Section Name="Sale"><Region Name="Lots"><Record Name="Lot"><Item Name="name"/><Item Name="url" Type="Link"/></Record></Region></Section>'
    user = User({"/": "<a href=/sale>Offers</a>", "/sale": TWO_ROWS}, skeleton)
    user.selected = (0,)
    user.click("follow", "a")
    user.selected = (0, 0)
    for tool in ("record", "item", "item"):
        user.click(tool, "a")
    assert user.preview["tree"]["T"]["Sale"]["Lots"][2] == {"name": "Kettle", "url": f"{HOME}Kettle"}


def test_copies_that_do_not_fit_or_whose_page_fails_are_marked():
    menu = "<nav>" + "".join(f"<a href=/{name}>{name}</a> " for name in ("Tea", "Pots", "About", "Gone")) + "</nav>"
    user = User({"/": menu, "/Tea": menu + CARDS, "/Pots": menu + CARDS, "/About": menu + "<p>Hello"})
    user.click("sections", "a")
    user.click("record", "i")
    user.click("item", "i")
    user.take(assistants.copy_structure(user.context, None))
    assert {node_at(user.rule, place[:1]).name for place in user.done.notes} == {"About", "Gone"}
    assert user.preview["tree"]["T"]["Pots"] == user.preview["tree"]["T"]["Tea"] != {}


def test_a_form_is_filled_with_only_what_was_changed():
    form = "<form action=/s><input type=hidden name=t value=7><label>Find: <input name=q></label><select name=in><option>all<option>new</select><input type=checkbox name=x></form>"
    user = User({"/": form, "/s?t=7&q=tea&in=all": CARDS})
    fields = form_fields(user.page, user.number("select"))
    assert [(each["label"], each["type"], each["value"]) for each in fields["fields"]] == [
        ("Find", "text", ""),
        ("in", "select", "all"),
        ("x", "checkbox", "False"),
    ]
    user.take(assistants.fill_form(user.context, user.number("select"), {"q": "tea", "in": "all", "x": "False"}, None))
    assert user.page.url == f"{HOME}s?t=7&q=tea&in=all"
    assert dump_rule(user.rule).count("<Input") == 1


def test_an_option_of_the_site_cannot_name_a_secret():
    form = "<form action=/s><select name=in><option>all<option>{env:TOKEN}</select></form>"
    user = User({"/": form, "/s?in=%7Benv%3ATOKEN%7D": CARDS})
    user.take(assistants.fill_form(user.context, user.number("select"), {"in": "{env:TOKEN}"}, None))
    assert Trial(user.rule, user, user.page).plan.secrets == {}


def test_a_list_is_named_in_the_plural():
    user = User("<div class=match><b>A</b> <i>1</i></div><div class=match><b>B</b> <i>2</i></div>")
    user.click("record", "div")
    assert user.rule.root.children[0].name == "matches"


def test_patterns_are_counted_from_the_parent_and_keep_the_nodes_link():
    lines = "<h1>Prices</h1><hr><p><b>Mug</b> costs 3 now</p><p><b>Lamp</b> costs 4 now</p><hr><p>Bye</p>"
    nodes = """<Region Name="r" Follow="a"><Record Name="line" Begin="&lt;p>" End="&lt;/p>">
    <Item Name="price"/></Record></Region>"""
    user = User({"/": "<a href=/list>List</a>", "/list": lines}, nodes)

    def induce(place, first, last):
        user.selected, source = place, user.page.source
        user.take(assistants.induce_patterns(user.context, (source.index(first), source.rindex(last))))

    with pytest.raises(EditError, match="not looked for there"):
        induce((0,), "List", "</a>")
    user.page = user.fetch([Fetch(HOME + "list")])[0]
    induce((0,), "<p>", "<hr>")
    induce((0, 0, 0), "4 now", " now")
    assert user.rows == [["3"], ["4"]]
    with pytest.raises(EditError, match="not looked for there"):
        induce((0, 0, 0), "Bye", "</p>")
    with pytest.raises(EditError, match="Select the"):
        induce((), "Bye", "</p>")


def test_render_goes_on_the_link_that_leads_to_the_page():
    user = User({"/": "<a href=/app>App</a>", "/app": "<p>Loading"})
    user.click("follow", "a")
    user.take(assistants.render(user.context, True))
    assert (user.rule.root.steps[0].render, user.rule.root.children[0].steps[0].render) == (False, True)


def test_suggest_adds_the_pages_list():
    user = User(CARDS)
    user.take(assistants.suggest_page(user.context))
    assert extract(user.rule, CARDS).tree == {
        "T": {"cards": [{"name": "Mug", "size": 3}, {"name": "Lamp", "size": 4}, {"name": "Kettle", "size": 6}]}
    }


@pytest.mark.parametrize(
    ("tool", "css", "says"),
    [
        ("record", "h1", "Nothing like this repeats"),
        ("follow", "h1", "not a link"),
        ("next", "a", "no list yet"),
        ("item", "hr", "no text"),
        ("follow", "a", "HTTP 404"),
    ],
)
def test_a_click_that_cannot_work_says_why(tool, css, says):
    with pytest.raises(EditError, match=says):
        User("<h1>Mug</h1><hr><p><a href=/gone>More</a>").click(tool, css)
