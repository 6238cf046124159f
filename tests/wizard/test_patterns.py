"""Induce patterns fits its patterns to the other Records too."""

import pytest

from support.card_pages import NAMES, PRODUCTS
from support.wizard_user import HOME, User
from wiccap_scrapy import dump_rule
from wiccap_scrapy.wizard.editing import assistants
from wiccap_scrapy.wizard.editing.trial import Trial

NODES = """<Region Name="teas"><Record Name="tea"><Item Name="name"/><Item Name="price"/>
<Item Name="link" Type="Link"/></Record></Region>"""
LINK = '<a id="t{id}" href="/tea/{id}">{name}</a>'
LISTS = {
    "plain table": (
        "<table>\n<tr><th>Tea</th><th>Price</th></tr>\n{}</table>",
        f"<tr><td>{LINK}</td><td>{{price}}</td></tr>\n",
    ),
    "striped table": (
        "<table>{}</table>",
        f'<tr class="{{stripe}}"><td>{LINK}</td><td align=right>{{price}}</td></tr>',
    ),
    "paragraphs": ("<H2>Teas</H2>{}<HR>", f"<P>{LINK} costs <B>{{price}}</B>\n"),
    "cards": (
        "<ul>{}</ul>",
        f'<li class="p-4" data-id="{{id}}"><h3>{LINK}</h3><span class="font-bold">{{price}}</span></li>',
    ),
}


def induce(user, place, first, last):
    source = user.page.source
    start = source.index(first)
    user.selected = place
    user.take(assistants.induce_patterns(user.context, (start, source.index(last, start) + len(last))))


@pytest.mark.parametrize("kind", LISTS)
def test_patterns_from_the_first_record_fit_all(kind):
    frame, entry = LISTS[kind]
    entries = "".join(entry.format(**each, stripe=("odd", "even")[each["id"] % 2]) for each in PRODUCTS)
    user = User(
        "<table><tr><td><a href=/>Home</a></td></tr></table>" + frame.format(entries) + "<div>Tea Ltd</div>", NODES
    )
    opening, closing = {"paragraphs": ("<a id", "</B>"), "cards": ("<h3>", "</span>")}.get(
        kind, ("<td><a id", "$3.10</td>")
    )
    induce(user, (0, 0), opening, closing)
    assert user.done.message.endswith("They have 24 matches here.")
    for position, value in enumerate((NAMES[0], "$3.10", "/tea/0")):
        induce(user, (0, 0, position), value, value)
        assert "a value in 24 of 24" in user.done.message
    assert user.rows == [[each["name"], each["price"], f"{HOME}tea/{each['id']}"] for each in PRODUCTS]
    assert "t0" not in dump_rule(user.rule)
    trial = Trial(user.rule, user, user.page)
    assert len(trial.matches((0, 0))) == 24
    assert trial.matches((0, 0, 0)) == [[user.number("a[id]", n)] for n in range(24)]


def test_patterns_that_miss_entries_say_so():
    user = User(
        "<ul>"
        + "".join(f"<li>{'<b>New</b> ' * (n % 2 == 0)}<i>{name}</i> in stock</li>" for n, name in enumerate(NAMES))
        + "</ul>",
        NODES,
    )
    induce(user, (0, 0), "New", "New")
    assert "They miss 12 of the 24 like entries" in user.done.message


def test_a_click_adds_an_item_to_a_record_that_patterns_cut():
    entries = "".join(LISTS["paragraphs"][1].format(**each) for each in PRODUCTS)
    user = User(entries, '<Region Name="teas"><Record Name="tea" Begin="&lt;P>"/></Region>')
    user.click("item", "a", 2)
    user.click("item", "b", 2)
    assert user.rows == [[each["name"], each["price"]] for each in PRODUCTS]
