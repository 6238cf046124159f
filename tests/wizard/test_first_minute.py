"""The offer of a list, sampling, odd rows and the assistants' dialogs, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from support import QUICK, command
from support.card_pages import NAMES, PRODUCTS, page, shop
from support.wizard_browser import chromium, chromium_page, click_on, open_site, press, site_in  # noqa: F401
from support.wizard_flows import point_at_text

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


def test_one_click_takes_the_offered_list_and_its_run_gives_every_page(serve, shared_wizard, chromium_page):
    open_site(chromium_page, shared_wizard, serve(shop()).url + "/")
    expect(chromium_page.get_by_role("group", name="Offer")).to_contain_text("page 3 has 6 new Records")
    assert not shared_wizard.get("state")["tree"]["children"]
    press(chromium_page, "Use this list")
    press(chromium_page, "Save")
    name = shared_wizard.get("state")["file"]["path"]
    done = command("wiccap", "run", name, *QUICK, cwd=shared_wizard.folder)
    assert done.returncode == 0, done.stderr
    (records,) = json.loads((shared_wizard.folder / "output" / name).with_suffix(".json").read_bytes())["Shop"].values()
    assert [record.get("title") or record["name"] for record in records] == NAMES
    assert [str(record["price"]).lstrip("$").rstrip("0") for record in records] == [
        each["price"][1:].rstrip("0") for each in PRODUCTS
    ]


def test_further_pages_come_unasked_and_a_click_shows_an_odd_row_on_its_page(serve, shared_wizard, chromium_page):
    nodes = """<Region Name="teas" Next="a[rel=next]"><Record Name="tea" Css="main li">
    <Item Name="price" Css=".font-bold"/><Section Name="more" Follow="h3 a"><Item Name="origin" Css="b"/></Section>
    </Record></Region>"""
    open_site(chromium_page, shared_wizard, serve(shop()).url + "/", nodes)
    table = chromium_page.get_by_role("table")
    expect(table.get_by_role("columnheader").last).to_contain_text("100% of 5")
    expect(table.get_by_role("cell", name="not fetched")).to_have_count(13)
    expect(table.get_by_role("cell", name="null")).to_have_count(0)
    expect(chromium_page.get_by_role("list", name="Odd rows")).to_have_text("price has a struck-out value in row718")
    press(chromium_page, "Show row 18")
    expect(site_in(chromium_page).locator("h3").last).to_have_text(NAMES[17])
    expect(chromium_page.locator("#path [aria-current]")).to_have_text("span.text-sm.font-bold")
    assert chromium_page.get_by_label("Address").input_value().endswith("page=3")
    chromium_page.get_by_role("treeitem", name="price").click()
    press(chromium_page, "Refine")
    expect(chromium_page.locator("#hint")).to_contain_text("Refining the Item price")
    click_on(chromium_page, ".text-red-600")
    expect(chromium_page.get_by_role("list", name="Odd rows")).to_have_count(0)
    expect(table.get_by_role("cell", name=PRODUCTS[6]["price"])).to_have_count(1)


def test_a_drag_over_the_second_of_two_equal_numbers(serve, shared_wizard, chromium_page):
    flats = page(
        f"<li style='font-size:40px'><p>{beds} bedrooms,<!----> {baths} bathrooms</p>"
        for beds, baths in ((22, 22), (31, 11))
    )
    open_site(
        chromium_page, shared_wizard, serve({"/": flats}).url + "/", '<Record Name="flat" Css="li" Repetitive="True"/>'
    )
    press(chromium_page, "Extract Item")
    point_at_text(chromium_page, "li p", " 22")
    expect(chromium_page.get_by_role("table").locator("td:last-child")).to_have_text(["22", "11"])
