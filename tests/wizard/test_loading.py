"""Lists that a script loads are mapped with a real mouse, and the saved rule gives all their rows."""

import json

import pytest
from playwright.sync_api import expect

from support import QUICK, command
from support.styled_sites import CONSENT, TEAS, linked_shop, scripted_shop
from support.wizard_browser import chromium, chromium_page, click_on, open_site, press  # noqa: F401
from wiccap_scrapy import parse_rule

pytestmark = pytest.mark.slow

LIST = '<Region Name="Teas"><Record Name="Tea" Css="li"><Item Name="name" Css="h3"/></Record></Region>'
BUTTON = '<button class="border p-4">{}</button>'
NAMES = [tea["name"] for tea in TEAS]


@pytest.fixture
def show(chromium_page, shared_wizard, serve):
    def show_site(pages, attributes='Render="True"'):
        chromium_page.set_default_timeout(180_000)
        open_site(chromium_page, shared_wizard, f"{serve(pages).url}/", LIST, attributes)
        return chromium_page

    return show_site


def message(page):
    assert page.locator("#error").inner_text() == ""
    return page.locator("#message").inner_text()


def xml(wizard):
    return wizard.get("xml")["xml"]


def names_in_run(wizard):
    (wizard.folder / "run.xml").write_text(xml(wizard))
    done = command("wiccap", "run", "run.xml", "-a", "out=run.json", *QUICK, cwd=wizard.folder)
    assert done.returncode == 0, done.stderr
    return [tea["name"] for tea in json.loads((wizard.folder / "run.json").read_text())["Shop"]["Teas"]]


def test_load_more_under_a_consent_dialog_outlives_render_and_can_lose_its_browser(show, shared_wizard):
    page = show(scripted_shop('<a href="#" class="border p-4">Another round</a>', after=CONSENT))
    press(page, "Load more")
    click_on(page, "main a", "Another round")
    assert message(page) == "That button loads more: it took Teas from 4 to 14 Records. Then it was gone."
    mapped = xml(shared_wizard)
    press(page, "Render with JavaScript")
    assert "LoadMore" not in xml(shared_wizard)
    press(page, "Render with JavaScript")
    assert parse_rule(xml(shared_wizard)) == parse_rule(mapped)

    press(page, "Look for a rule with no browser")
    expect(page.get_by_role("dialog")).to_contain_text("/api/teas")
    press(page, "Use this rule")
    assert not any(word in xml(shared_wizard) for word in ("Render", "LoadMore"))
    assert shared_wizard.get("state")["page"]["reached"]
    assert names_in_run(shared_wizard) == NAMES


def test_a_button_that_turns_the_page_becomes_a_click_in_next(show, shared_wizard):
    page = show(scripted_shop(BUTTON.format("Previous") + BUTTON.format("Next"), replaces=True))
    press(page, "Next page")
    click_on(page, "button", "Previous")
    assert "brought no other Records" in page.locator("#error").inner_text()
    click_on(page, "button", "Next")
    assert "paged by that button. Page 2 has 4 new Records, and page 3 has 4 new Records." in message(page)
    assert names_in_run(shared_wizard) == NAMES


def test_scroll_is_kept_if_it_brings_more(show, shared_wizard):
    page = show(scripted_shop())
    press(page, "Scroll")
    assert "from 4 to 14 Records" in message(page)
    assert shared_wizard.get("state")["preview"]["rows"] == [[name] for name in NAMES]


def test_after_new_rule_a_pick_starts_the_rule_and_a_type_is_chosen_by_click(show, shared_wizard):
    page = show(linked_shop(), "")
    press(page, "New rule")
    press(page, "Extract Record")
    click_on(page, "li p")
    press(page, "Start here")
    click_on(page, "li p")
    press(page, "Value type")
    page.get_by_role("radio", name="Price", exact=True).check()
    press(page, "Use this type")
    assert shared_wizard.get("state")["preview"]["rows"] == [["3.1"], ["4.15"], ["5.2"], ["6.25"]]
