"""Extract Sections, Copy Structure and Suggest."""

import pytest

from support import REPOSITORY
from support.card_pages import PRODUCTS, card, page, shop
from support.wizard_user import User
from wiccap_scrapy.rule.tree import EditError, node_at
from wiccap_scrapy.wizard.editing import assistants

TOPICS = {"Front": "/", "World": "/world", "Sport": "/sport", "Arts": "/arts"}


def menu(current, wrapper="{}", marks=""):
    links = (
        f'<a class="{"rounded bg-gray-900 text-white" if name == current else "px-3 text-gray-300"}" '
        f'{marks if name == current else ""} href="{path}">{name}</a>'
        for name, path in TOPICS.items()
    )
    return f'<nav><a class="logo" href="/about">Daily</a>{"".join(map(wrapper.format, links))}</nav>'


def stories(topic, lead=False):
    titles = [f'<a href="/story/{topic}-{n}">{topic} story number {n}</a>' for n in range(4)]
    cards = [f"<article class=teaser><h3>{title}</h3><p>What happened.</p></article>" for title in titles]
    first = f"<div class=hero><h1>{titles[0]}</h1></div>" if lead else cards[0]
    return f"<main>{first}{''.join(cards[1:])}<p><a href=/archive>All of our older stories</a></p></main>"


def paper():
    pages = {path: menu(name) + stories(name, lead=name == "Arts") for name, path in TOPICS.items()}
    return User(pages | {f"/story/{name}-{n}": f"<h1>{name} {n}</h1><p>Text" for name in TOPICS for n in range(4)})


@pytest.mark.parametrize("wrapper", ["{}", "<li>{}</li>", "<div>{}</div>"])
@pytest.mark.parametrize(("current", "marks"), [("Front", ""), ("Sport", "aria-current=page")])
@pytest.mark.parametrize("clicked", ["/", "/world", "/sport"])
def test_the_menus_current_entry_gets_a_section_too(wrapper, current, marks, clicked):
    user = User(menu(current, wrapper, marks))
    user.click("sections", f"a[href='{clicked}']")
    assert [child.name for child in user.rule.root.children] == list(TOPICS)


def test_the_current_entry_of_a_menu_is_no_part_of_its_submenu_and_a_list_has_entries_of_several_classes():
    user = User({"/": (REPOSITORY / "examples/bbc/world/index.html").read_text().replace("../world/index.html", "/")})
    user.click("record", "div.story b")
    assert user.done.message.startswith("Found 5 Records. Click")
    user.click("sections", ".subsection a")
    assert [child.name for child in user.rule.root.children[1:]] == ["Asia-Pacific", "Americas"]


def test_after_following_an_article_the_section_is_copied_and_a_missed_lead_story_is_flagged():
    user = paper()
    user.click("sections", "nav a", 2)
    for tool in ("record", "item", "follow"):
        user.click(tool, "h3 a")
    user.click("item", "h1")
    assert assistants.copy_sources(user.rule, user.selected)[0] == (0,)
    user.take(assistants.copy_structure(user.context, None))
    assert user.done.message.startswith("Copied Front to 3 Sections. Look at the 1 marked node.")
    assert [child.children for child in user.rule.root.children] == [user.rule.root.children[0].children] * 4
    ((place, note),) = user.done.notes.items()
    assert node_at(user.rule, place[:1]).name == "Arts"
    assert note.startswith("'Arts story number 0' stands beside")


def test_a_first_pick_says_which_entry_beside_the_matches_it_missed():
    user = User(stories("Arts", lead=True))
    user.click("record", "h3 a")
    assert "Found 3 Records. 'Arts story number 0' stands beside them" in user.done.message
    user.click("refine", "h1 a")
    assert "takes in 1 match ('Arts story number 0'), and has 4" in user.done.message


def test_suggest_twice_adds_nothing_twice():
    user = User(shop())
    user.take(assistants.suggest_page(user.context))
    with pytest.raises(EditError, match="nothing more to suggest"):
        assistants.suggest_page(user.context)


def test_suggest_for_the_site_twice_adds_nothing_twice():
    user = User(shop())
    user.take(assistants.suggest_site(user.context, print))
    with pytest.raises(EditError, match="nothing more to suggest"):
        assistants.suggest_site(user.context, print)


def test_suggest_leaves_out_a_list_that_was_picked_by_hand():
    user = User(page(map(card, PRODUCTS)), '<Region Name="r"><Record Name="e" XPath="//main//li"/></Region>')
    user.take(assistants.suggest_page(user.context))
    assert [node.name for node in user.rule.root.walk() if node.kind == "Record"] == ["e"]
