"""Pages in today's styles can be clicked, with a real mouse in Chromium."""

import pytest
from playwright.sync_api import expect

from support.styled_sites import BOTTOM_BAR, CARDS, CONSENT, PRELOADER, TEAS, cards, document, linked_shop
from support.wizard_browser import chromium, chromium_page, click_on, open_site, press, site_in  # noqa: F401
from support.wizard_flows import point_at_text

pytestmark = pytest.mark.slow

LIST = '<Region Name="Teas"><Record Name="Tea" Css="li">{}</Record></Region>'
_IS_SEEN = "element => element.checkVisibility({opacityProperty: true, visibilityProperty: true})"


@pytest.fixture
def show(chromium_page, shared_wizard, serve):
    def show_site(pages, nodes=""):
        pages = linked_shop() | {"/": pages} if isinstance(pages, str) else pages
        open_site(chromium_page, shared_wizard, f"{serve(pages).url}/", nodes)
        return chromium_page

    return show_site


def seen(page, *selectors):
    return [css for css in selectors if site_in(page).locator(css).first.evaluate(_IS_SEEN)]


@pytest.mark.parametrize("style", CARDS)
def test_a_click_means_what_is_seen_under_a_stretched_link(show, shared_wizard, style):
    page = show(linked_shop(style), LIST.format(""))
    press(page, "Extract Item")
    click_on(page, "li p")
    click_on(page, "li img")
    click_on(page, "li h3")
    [price, image, name] = shared_wizard.get("state")["preview"]["rows"][1]
    assert (TEAS[1]["price"] in price, image.rpartition("/")[2], name) == (True, "1.svg", TEAS[1]["name"])
    press(page, "Follow link")
    click_on(page, "li p")
    expect(site_in(page).locator("h1")).to_have_text(TEAS[0]["name"])


def test_text_under_a_cover_can_be_dragged_over_and_a_blank_part_gives_the_link(show, shared_wizard):
    page = show(linked_shop("empty link"), LIST.format(""))
    press(page, "Extract Item")
    box = site_in(page).locator("li p").first.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    point_at_text(page, "li p", TEAS[0]["price"])
    expect(page.get_by_role("treeitem")).to_have_count(4)
    click_on(page, "li", corner=True)
    [price, link] = shared_wizard.get("state")["preview"]["rows"][1]
    assert (price, link.endswith("/tea/1")) == (TEAS[1]["price"], True)


def test_overlays_are_out_of_the_way_and_can_be_shown_again(show, shared_wizard):
    locked = 'class="overflow-hidden pointer-events-none" style="position:fixed;width:100%"'
    page = show(
        linked_shop(after=CONSENT + BOTTOM_BAR + PRELOADER, body=locked), LIST.format('<Item Name="n" Css="h3"/>')
    )
    assert seen(page, "header", "h2", ".bottom-0") == ["header"]
    page.mouse.move(600, 300)
    page.mouse.wheel(0, 2000)
    expect(site_in(page).get_by_text("Next")).to_be_in_viewport()
    press(page, "Show 3 hidden")
    assert seen(page, "h2", ".bottom-0") == ["h2", ".bottom-0"]
    press(page, "Hide 3 overlays")
    press(page, "Next page")
    click_on(page, "main a", "Next")
    assert shared_wizard.get("state")["preview"]["total"] > 4


def test_an_element_that_is_hidden_by_hand_stays_hidden_on_the_site(show):
    page = show(linked_shop())
    press(page, "Hide an element")
    click_on(page, "header", corner=True)
    press(page, "Browse")
    click_on(page, "li p")
    assert seen(page, "header", "h1") == ["h1"]
    press(page, "Show 1 hidden")
    assert seen(page, "header") == ["header"]


def test_a_dialog_with_more_words_than_its_page_is_still_hidden(show):
    page = show(document("<h1>Assam</h1>", CONSENT.replace("cookies.", "cookies. " * 40)))
    assert seen(page, "h1", "h2") == ["h1"]


def test_a_pinned_layout_its_menus_and_its_background_stay(show):
    menu = "".join(f"<p><a href=/{n}>Part {n}</a></p>" for n in range(5))
    page = show(f"""<!doctype html><link rel=stylesheet href=/app.css><div id=sky class="fixed inset-0" style="z-index:-1"></div>
    <div id=top class="fixed inset-x-0 top-0 bg-white">Tea shop</div><aside class=fixed style="top:30px;bottom:0">{menu}</aside>
    <div id=app class=fixed style="inset:30px 0 0 150px;overflow:auto">{cards(TEAS)}{CONSENT}</div>""")
    assert seen(page, "#sky", "#top", "aside", "#app", "h2") == ["#sky", "#top", "aside", "#app"]


def test_what_a_script_would_reveal_is_shown_but_closed_menus_are_not(show):
    main = f"""{cards(TEAS[:2], "modules")}<p id=cloaked v-cloak>Fresh</p><div hidden id="S:0"><p id=late>Late</p></div>
    <p id=faded style="visibility:hidden">Faded</p><ul id=menu class="absolute opacity-0"><li>Account</ul>
    <p id=closed class=absolute x-cloak>Basket</p><p id=none hidden>Sold out</p><div class=relative style="height:60px">
    <img id=front class="absolute opacity-0" src=/1.svg><img id=back class="absolute opacity-0" src=/2.svg></div>"""
    page = show(document(main, body='style="opacity:0"'))
    shown = ["li", "li img", "#cloaked", "#late", "#faded", "#front"]
    assert seen(page, *shown, "#menu", "#closed", "#none", "#back") == shown
    assert site_in(page).locator("li img").first.evaluate("image => image.naturalWidth") == 160


def test_an_app_that_is_hidden_behind_its_preloader_is_shown(show):
    page = show(
        f'<!doctype html><link rel=stylesheet href=/app.css>{PRELOADER}<div style="display:none">{cards(TEAS)}</div>'
    )
    assert seen(page, "li", ".fixed") == ["li"]


def test_shadow_dom_keeps_its_styles_and_can_be_picked(show, shared_wizard):
    card = """<tea-card><template shadowrootmode=open><style>:host{{display:block}} h3{{color:rgb(0,128,0)}}</style>
    <h3><slot></slot></h3><b>{price}</b></template>{name}</tea-card>"""
    cloak = "<style>:not(:defined){display:none}</style><h3 id=outside>Teas</h3>"
    page = show(document(cloak + "".join(card.format(**tea) for tea in TEAS[:3])))
    expect(site_in(page).locator("tea-card h3").first).to_have_css("color", "rgb(0, 128, 0)")
    expect(site_in(page).locator("#outside")).to_have_css("color", "rgb(0, 0, 0)")
    press(page, "Extract Record")
    click_on(page, "tea-card h3")
    click_on(page, "tea-card b")
    assert shared_wizard.get("state")["preview"]["rows"] == [[tea["price"]] for tea in TEAS[:3]]
