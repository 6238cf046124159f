"""Next page, Render and Value type, below the browser."""

import pytest
from turbohtml import parse

from support import Reply
from support.styled_sites import TEAS, cards, document, linked_shop, teas_on

LIST = '<Region Name="Teas"><Record Name="Tea" Css="li"><Item Name="name" Css="h3"/></Record></Region>'


class Shop:
    def __init__(self, wizard, site, nodes):
        self.wizard, self.site = wizard, site
        name = f"rule-{site.url.rpartition(':')[2]}.xml"
        (wizard.folder / name).write_text(f'<Wiccap Name="Shop" Url="{site.url}/">{nodes}</Wiccap>')
        wizard.post("open", path=name)

    def number(self, css):
        return int(parse(self.wizard.view().text).select(css)[-1].attr("data-wdm"))

    def next(self, css):
        return self.wizard.post("pick", tool="next", element=self.number(css))

    def refused_next(self, css):
        message = self.wizard.refusal("pick", tool="next", element=self.number(css))
        assert "Next" not in self.wizard.get("xml")["xml"]
        return message


@pytest.fixture
def shop(shared_wizard, serve):
    return lambda pages, nodes=LIST: Shop(shared_wizard, serve(pages), nodes)


def paged(*pagers):
    """A list whose pages end with these pagers. `{}` in one is the address of the page after it."""
    return {
        "/" if number == 1 else f"/p/{number}": document(cards(teas_on(number)) + pager.format(f"/p/{number + 1}"))
        for number, pager in enumerate(pagers, start=1)
    }


NEXT = '<a href="{}">Next</a>'


def test_next_page_says_what_pages_2_and_3_held(shop):
    state = shop(linked_shop()).next("main > div a")
    assert state["message"] == (
        "Teas is paged by that link. Page 2 has 4 new Records, and page 3 has 4 new Records. "
        "Later pages were not checked."
    )
    assert state["preview"]["rows"] == [[tea["name"]] for tea in TEAS[:12]]


def test_a_link_with_unknown_words_is_found_again_where_a_link_back_takes_its_place(shop):
    first, later = (
        '<p><a href="{}">Onward</a></p>',
        '<p><a href="/">Homeward</a><span><a href="{}">Onward</a></span></p>',
    )
    state = shop(paged(first, later, "")).next("main > p a")
    assert "page 3 has 4 new Records. No way on from page 3 was found." in state["message"]


@pytest.mark.parametrize(
    ("second", "says"),
    [
        (Reply("Gone", 404), "Page 2 could not be read: HTTP 404"),
        (document("<h1>About us</h1><p>We have sold tea for years.</p>"), "has none of the list's Records"),
        (document(cards(teas_on(1))), "has only Records that an earlier page had"),
        (document(cards(TEAS[:8])), "repeats all the Records before it"),
    ],
    ids=["missing", "no list", "repeat", "longer"],
)
def test_a_link_whose_page_adds_nothing_is_refused(shop, second, says):
    assert says in shop(paged(NEXT) | {"/p/2": second}).refused_next("main > a")


def test_a_link_that_skips_a_page_is_refused(shop):
    pager = '<nav class="pagination"><b>1</b> <a href="/p/2">2</a> <a href="/p/4">Last</a></nav>'
    assert "skips" in shop(paged(pager, NEXT, NEXT, "")).refused_next(".pagination a")


def test_a_more_button_beside_the_pager_is_pointed_out(shop):
    state = shop(paged(f"<button>Show more</button>{NEXT}", "")).next("main > a")
    assert state["message"].endswith('If "Show more" adds Records to a page, use Load more on it.')


def test_a_third_page_that_fails_is_told_and_flagged(shop):
    state = shop(paged(NEXT, NEXT)).next("main > a")
    assert "Page 2 has 4 new Records. Page 3 could not be read: HTTP 404" in state["message"]
    assert "Page 3" in state["tree"]["children"][0]["note"]


def test_a_rule_can_be_started_at_the_page_that_was_browsed_to(shop):
    user = shop(linked_shop())
    assert user.wizard.post("click", element=user.number("li a"))["page"]["reached"] is False
    assert user.wizard.post("start-here")["page"]["reached"] is True
    assert f'Url="{user.site.url}/tea/3"' in user.wizard.get("xml")["xml"]


def choices(user, node):
    user.wizard.post("select", node=node)
    found = user.wizard.post("type/choices")["choices"]
    return {" ".join(filter(None, each["type"].values())): (each["examples"], each["errors"]) for each in found}


def test_each_type_is_tried_on_the_values_before_it_is_offered(shop):
    rows = [("$4.50", "03/04/2026", "<b>Malty</b> tea"), ("Ask us", "05/06/2026", "<i>Green</i>")]
    html = "".join(f"<li><u>{price}</u><time>{day}</time><p>{text}</p></li>" for price, day, text in rows)
    items = '<Item Name="price" Css="u"/><Item Name="day" Css="time"/><Item Name="text" Css="p"/>'
    user = shop({"/": document(f"<ul>{html}</ul>")}, f'<Record Name="Tea" Css="li" Repetitive="True">{items}</Record>')
    assert choices(user, "0.0")["Price"] == (["4.5"], 1)
    dates = {name: found for name, found in choices(user, "0.1").items() if name.startswith("Date ")}
    assert dates == {"Date en-GB": (["2026-04-03", "2026-06-05"], 0), "Date en-US": (["2026-03-04", "2026-05-06"], 0)}
    assert list(choices(user, "0.2")) == ["", "Text", "Markdown"]
    state = user.wizard.post("type/set", convert_to="Markdown")
    assert [row[2] for row in state["preview"]["rows"]] == ["**Malty** tea", "*Green*"]
    user.wizard.post("select", node="0")
    assert "belongs to an Item" in user.wizard.refusal("type/choices")
