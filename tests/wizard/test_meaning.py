"""What a click means on a blog, and in a list that is read from embedded JSON."""

import json

import pytest

from support.card_pages import NAMES, page
from support.wizard_user import HOME, User
from wiccap_scrapy import extract
from wiccap_scrapy.analysis.item_values import read_values
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage
from wiccap_scrapy.rule.tree import EditError, node_at


def paragraphs(number):
    return [f"{NAMES[number]} is brewed in way number {way}, and no other." for way in range(2 + number % 3)]


def blog(post):
    """A list of six posts, each with a page of its own. `{}` in `post` is its paragraphs."""
    entries = (
        f"<article class='post post-{n}'><h2><a href=/p/{n}>{name}</a></h2>"
        f"<time class='entry-date updated'>May {n + 1}, 2025</time> <a rel=author href=/who/{n}>Writer {n}</a> "
        f"<a rel='category tag' href=/c/{n % 2}>Kind {n % 2}</a></article>"
        for n, name in enumerate(NAMES[:6])
    )
    pages = {f"/p/{n}": post.format("".join(f"<p>{each}</p>" for each in paragraphs(n))) for n in range(6)}
    user = User({"/": f"<main>{''.join(entries)}</main>", **pages})
    user.click("record", "h2 a")
    return user


def on_a_post(post):
    user = blog(post)
    user.click("follow", "h2 a")
    user.click("item", "p")
    return user


def last_item(user, number):
    """What the selected Item gives on a post's page."""
    return next(read_values(node_at(user.rule, user.selected), [WholePage(user.site[f"{HOME}p/{number}"])]))


def test_picked_nodes_are_named_by_their_markup():
    user = blog("{}")
    for css in ("h2 a", "time", "[rel=author]", "[rel~=category]"):
        user.click("item", css)
    assert [node.name for node in user.rule.root.walk()][1:] == ["posts", "post", "title", "date", "author", "category"]
    assert node_at(user.rule, (0, 0, 1)).steps[0].css != "time.updated"


def test_a_heading_that_is_all_link_gives_its_text_then_its_link_and_nothing_twice():
    user = blog("{}")
    user.click("item", "h2")
    user.click("item", "h2")
    assert user.rows == [[name, f"{HOME}p/{n}"] for n, name in enumerate(NAMES[:6])]
    with pytest.raises(EditError, match="is the Item link already"):
        user.click("item", "h2")


@pytest.mark.parametrize("more", ["", "<h2>Next steps</h2><ul><li>Boil</ul>"])
def test_a_click_on_a_paragraph_takes_the_whole_text_and_a_second_one_the_paragraph(more):
    user = on_a_post(f"<h1>Tea</h1><div class=text>{{}}{more}</div><footer>Ours</footer>")
    assert "Click again for the paragraph alone" in user.done.message
    for number in range(6):
        assert last_item(user, number) == (" ".join(paragraphs(number)) + (more and " Next steps Boil"),)
    user.click("item", "p")
    assert last_item(user, 4) == (paragraphs(4)[0],)


@pytest.mark.parametrize("rest", ["<div class=code><pre>boil()</pre></div>", "<ul><li>boil()</ul>"])
def test_a_lone_paragraph_goes_on_in_the_code_or_the_list_after_it(rest):
    user = User(f"<h1>Tea</h1><div class=text><p>Do as follows.</p>{rest}</div>")
    user.click("item", "p")
    assert extract(user.rule, user.page.source).tree["T"].popitem()[1] == "Do as follows. boil()"


def test_paragraphs_with_no_element_of_their_own_become_a_list():
    user = on_a_post("<article><h1>Tea</h1>{}</article>")
    assert [list(last_item(user, number)) for number in range(6)] == [paragraphs(number) for number in range(6)]


def test_one_tag_becomes_a_list_by_other_pages_whose_outer_classes_differ():
    user = blog("{}")
    for n in range(6):
        tags = ", ".join(f"<a href=/t/{tag}>{tag}</a>" for tag in ["malty", "green", "smoky"][: min(n, 2) + 1])
        source = f"<body class=postid-{n}><h1>Tea</h1><p>Tags:</p><div class=terms>{tags}</div>"
        user.site[f"{HOME}p/{n}"] = Page(f"{HOME}p/{n}", source)
    user.click("follow", "h2 a")
    user.click("item", ".terms a")
    assert last_item(user, 2) == ("malty", "green", "smoky")


def test_two_sentences_that_every_card_has_stay_two_fields():
    user = User(page(f"<li><h3>{name}</h3><div><p>We like {name}.</p><p>It ships today.</p></div>" for name in NAMES))
    user.click("record", "h3")
    user.click("item", "li p")
    assert user.column() == [f"We like {name}." for name in NAMES]


@pytest.fixture
def embedded():
    teas = [{"name": name, "path": f"/t/{n}"} for n, name in enumerate(NAMES[:6])]
    cards = "".join(f"<li><a href={tea['path']}>{tea['name']}</a> <i>Tin {tea['path'][-1]}</i>" for tea in teas[:4])
    state = f'<script type="application/json" id="__NEXT_DATA__">{json.dumps({"teas": teas})}</script>'
    pages = {tea["path"]: f"<h1>All about {tea['name']}</h1>" for tea in teas}
    return User(
        {"/": f"<h1>Our teas</h1><ul>{cards}</ul>{state}", **pages},
        '<Region Name="teas"><Record Name="tea" Json="teas"><Item Name="name" Json="name"/>'
        '<Item Name="url" Type="Link" Json="path"/></Record></Region>',
    )


def test_follow_link_in_an_embedded_list_follows_every_records_link(embedded):
    embedded.click("follow", "li a", 1)
    embedded.click("item", "h1")
    assert embedded.selected[:2] == (0, 0)
    found = [(row[0], row[-1]) for row in embedded.rows if row[-1]]
    assert len(found) > 2
    assert found == [(name, f"All about {name}") for name, _ in found]


def test_a_value_in_an_embedded_list_is_refused_and_one_beside_it_is_taken(embedded):
    with pytest.raises(EditError, match="tea is read from JSON"):
        embedded.click("item", "li i")
    embedded.click("item", "h1")
    assert extract(embedded.rule, embedded.page.source).tree["T"]["title"] == "Our teas"
