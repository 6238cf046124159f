"""The front end, used with mouse and keyboard in a real Chromium."""

import json
import threading

import pytest
from playwright.sync_api import expect

from support import Reply
from support.wizard_browser import chromium, chromium_page, press, retype_xml, settle, site_in  # noqa: F401
from support.wizard_flows import point_at_text

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
SHOP = """<!doctype html><title>Shop</title><h1>Teas</h1><a href="/about">About</a><ul>
<li class="tea"><h2>Assam</h2> <span class="price">Only 4.50 today</span></li>
<li class="tea"><h2>Sencha</h2> <span class="price">Only 6.25 today</span></li>
<li class="tea"><h2>Oolong</h2></li></ul>"""
TEAS = """<Region Name="Teas" Css="ul"><Record Name="Tea" Css="li">
<Item Name="name" Css="h2"/><Item Name="price" Css=".price"/></Record></Region>"""

pytestmark = pytest.mark.slow


@pytest.fixture
def start(chromium_page, shared_wizard, serve):
    """Opens the wizard on a rule with these nodes, for a site with this first page."""

    def open_rule(nodes="", html=SHOP, **pages):
        site = serve({"/": html, **{f"/{name}": page for name, page in pages.items()}})
        (shared_wizard.folder / "shop.xml").write_text(f'<Wiccap Name="Shop" Url="{site.url}/">{nodes}</Wiccap>')
        shared_wizard.post("open", path="shop.xml")
        chromium_page.goto(shared_wizard.address)
        settle(chromium_page)
        return chromium_page

    return open_rule


def node(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def outline(page):
    settle(page)
    script = "rows => rows.map(row => '-'.repeat(row.ariaLevel - 1) + row.ariaLabel).join(' ')"
    return page.get_by_role("treeitem").evaluate_all(script)


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
    settle(page)


def name_it(page, name):
    settle(page)
    expect(page.get_by_label("Name of node")).to_be_focused()
    page.keyboard.type(name)
    keys(page, "Enter")


def column(page, number):
    settle(page)
    return page.locator(f"#preview td:nth-child({number + 1})").all_inner_texts()


def test_the_tree_is_edited_by_keyboard_and_by_drag(start):
    page = start(TEAS)
    node(page, "name").click()
    keys(page, "Alt+ArrowDown", "F2")
    name_it(page, "title")
    assert outline(page) == "Shop -Teas --Tea ---price ---title"
    keys(page, "Control+c", "ArrowLeft", "Control+v")
    assert outline(page) == "Shop -Teas --Tea ---price ---title ---title_2"
    keys(page, "Escape", "Delete", "Delete")
    assert outline(page) == "Shop -Teas --Tea ---price"
    keys(page, "Control+z", "Control+z", "Control+y")
    assert outline(page) == "Shop -Teas --Tea ---price ---title"

    node(page, "price").drag_to(node(page, "title"), target_position={"x": 100, "y": 22})
    assert outline(page) == "Shop -Teas --Tea ---title ---price"
    node(page, "price").drag_to(node(page, "Shop"))
    assert outline(page) == "Shop -Teas --Tea ---title -price"

    node(page, "Teas").click()
    keys(page, "ArrowLeft")
    assert outline(page) == "Shop -Teas -price"
    keys(page, "Home", "Insert")
    keys(page, "Enter")
    name_it(page, "Extras")
    assert outline(page) == "Shop -Teas -price -Extras"
    expect(node(page, "Extras")).to_be_focused()


def test_picks_by_mouse_by_keyboard_and_from_a_part_of_the_text(start):
    page = start()
    site = site_in(page)
    press(page, "Extract Record")
    site.get_by_text("Assam").hover()
    keys(page, "ArrowUp")
    expect(page.locator("#path [aria-current]")).to_have_text("li.tea")
    site.get_by_text("Assam").click()
    name_it(page, "Teas")
    expect(page.locator(".box.match")).to_have_count(3)
    expect(page.get_by_role("button", name="Extract Item")).to_have_attribute("aria-pressed", "true")

    keys(page, "ArrowDown", "Enter")
    name_it(page, "name")
    assert column(page, 1) == ["Assam", "Sencha", "Oolong"]

    point_at_text(page, ".price", "4.50")
    name_it(page, "price")
    assert [text.rstrip("0") for text in column(page, 2)] == ["4.5", "6.25", "null"]
    expect(page.get_by_role("columnheader", name="price")).to_contain_text("66%")


def test_the_source_and_the_page_follow_each_other_on_a_long_page(start):
    filler = "".join(f"<p>Line {n} 🍵 {'tea ' * 120}</p>\r\n" for n in range(1000))
    page = start(html=f"<!doctype html><h1>Top</h1>{filler}<h3 id=end>Bottom</h3>")
    page.get_by_role("tab", name="Source").click()
    site_in(page).get_by_text("Bottom").click()
    settle(page)
    assert "".join(page.locator("#source-rows mark").all_inner_texts()) == "<h3 id=end>Bottom</h3>"
    assert page.locator("#source-rows > div").count() < 100

    page.get_by_label("Search the source").fill("<H1***")
    keys(page, "Enter")
    expect(page.locator("#search-count")).to_have_text("1 of 1")
    expect(site_in(page).get_by_text("Top")).to_be_in_viewport()
    page.locator("#source-rows").get_by_text("Line 0 ").click()
    expect(page.locator("#path [aria-current]")).to_have_text("p")


def test_selected_text_is_marked_in_the_source_and_gives_patterns(start):
    page = start(TEAS)
    node(page, "price").click()
    page.get_by_role("tab", name="Source").click()
    settle(page)
    price = site_in(page).get_by_text("Only 6.25 today")
    price.evaluate("e => e.ownerDocument.getSelection().setBaseAndExtent(e.firstChild, 5, e.firstChild, 9)")
    price.dispatch_event("click")
    settle(page)
    assert "".join(page.locator("#source-rows mark").all_inner_texts()) == "6.25"
    press(page, "Induce patterns")
    expect(page.get_by_label("Begin", exact=True)).to_have_value('<span class="price">Only ')
    page.get_by_role("tab", name="Preview").click()
    assert column(page, 2)[:2] == ["4.50", "6.25"]


def test_a_bad_property_is_explained_in_place_and_can_be_mended(start):
    page = start(TEAS)
    node(page, "name").click()
    settle(page)
    css = page.get_by_label("Css", exact=True)
    css.fill("h2[")
    keys(page, "Enter")
    expect(css).to_have_attribute("aria-invalid", "true")
    expect(css).to_have_value("h2[")
    expect(page.locator("#property-Css-error")).to_contain_text("h2[")
    css.fill("span")
    keys(page, "Enter")
    expect(css).to_have_attribute("aria-invalid", "false")
    assert column(page, 1) == ["Only 4.50 today", "Only 6.25 today"]


def test_unsaved_work_survives_a_reload_and_a_change_on_disk(start, shared_wizard):
    page = start(TEAS)
    file = shared_wizard.folder / "shop.xml"
    node(page, "price").click()
    keys(page, "Delete")
    press(page, "Rule")
    retype_xml(page, shared_wizard.get("xml")["xml"].replace('"name"', '"title"'))
    file.write_text('<Wiccap Name="Theirs"/>')
    page.reload()
    assert outline(page) == "Shop -Teas --Tea ---title"
    expect(page.get_by_role("alert")).to_contain_text("file has changed")

    keys(page, "Control+s")
    expect(page.get_by_role("dialog", name="Overwrite the file?")).to_be_visible()
    assert "Theirs" in file.read_text()
    press(page, "Overwrite")
    assert 'Name="title"' in file.read_text()
    assert "price" not in file.read_text()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_site_text_stays_text(start):
    escaped = MARKUP.replace("<", "&lt;")
    html = f'<p id="{escaped}">{escaped}</p><form><label>{escaped}<input name="q"></label></form>'
    page = start(f'<Item Name="{escaped}" Css="p"/>', html)
    injected = page.locator("b, img[src=x]")
    assert column(page, 1) == [MARKUP]
    expect(injected).to_have_count(0)
    page.locator("#as-tree").click()
    page.get_by_role("tab", name="Source").click()
    site_in(page).locator("p").click()
    expect(page.locator("#path")).to_contain_text(MARKUP)
    press(page, "Fill form")
    site_in(page).locator("input").click()
    expect(page.get_by_role("dialog").get_by_label(MARKUP)).to_be_visible()
    expect(injected).to_have_count(0)


def test_browsing_a_failed_fetch_and_a_lost_server(start):
    page = start(about=Reply("Gone", 404))
    site_in(page).get_by_text("About").click()
    expect(page.get_by_role("alert")).to_contain_text("404")
    press(page, "Back")
    expect(site_in(page).get_by_text("Assam")).to_be_visible()
    page.context.set_offline(True)
    press(page, "Reload")
    expect(page.get_by_role("alert")).to_contain_text("doesn't answer")
    page.context.set_offline(False)
    press(page, "Reconnect")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_crawl_is_cancelled_then_run_and_downloaded(start):
    released = threading.Event()
    about = '<Section Name="About" Follow="a"><Item Name="text" Css="p"/></Section>'
    page = start(TEAS + about, about=lambda _: released.wait(60) and "<p>Since 1890</p>")
    press(page, "Run test crawl")
    press(page, "Cancel")
    released.set()
    expect(page.locator("#crawl-status")).to_have_text("Cancelled", timeout=30_000)
    press(page, "Run test crawl")
    expect(page.locator("#crawl-status")).to_have_text("Complete", timeout=30_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON", exact=True).click()
    data = json.loads(download.value.path().read_text())["Shop"]
    assert [tea["name"] for tea in data["Teas"]] == ["Assam", "Sencha", "Oolong"]
    assert data["About"] == {"text": "Since 1890"}
