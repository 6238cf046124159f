"""The XML pane, tabs and unsaved work, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from support.wizard_browser import chromium, chromium_page, press, retype_xml, settle  # noqa: F401

RULE = """<Wiccap Name="Shop" Url="site/index.html">
  <Region Name="Teas" Css="ul">
    <Record Name="Tea" Css="li">
      <Item Name="name" Css="h2"/>
      <Item Name="price" Css="b"/>
    </Record>
  </Region>
</Wiccap>
"""

pytestmark = pytest.mark.slow


@pytest.fixture
def app(shared_wizard):
    (shared_wizard.folder / "site").mkdir(exist_ok=True)
    (shared_wizard.folder / "site" / "index.html").write_text("<ul><li><h2>Assam</h2><b>4</b></ul>")
    (shared_wizard.folder / "shop.xml").write_text(RULE)
    shared_wizard.post("open", path="shop.xml")
    for draft in shared_wizard.get("files")["drafts"]:
        shared_wizard.post("draft/discard", id=draft["id"])
    return shared_wizard


@pytest.fixture
def page(app, chromium_page):
    chromium_page.goto(app.address)
    settle(chromium_page)
    return chromium_page


def text_of(app):
    return app.get("xml")["xml"]


def select(page, name):
    page.get_by_role("treeitem", name=name, exact=True).click()
    settle(page)


def type_at_end(page, text):
    page.get_by_role("tab", name="Rule XML").click()
    page.get_by_label("XML of the rule").press("Control+End")
    page.keyboard.type(text)
    settle(page)


def open_rule(page, label):
    press(page, "Open")
    page.get_by_role("radio", name=label).first.check()
    press(page, "Open rule")


def test_typed_text_and_tree_edits_are_both_saved_and_undo_stays_in_its_file(app, page):
    type_at_end(page, "<!-- typed -->")
    page.get_by_role("tab", name="Preview").click()
    select(page, "price")
    press(page, "Delete node")
    press(page, "Save")
    saved = RULE.replace('      <Item Name="price" Css="b"/>\n', "") + "<!-- typed -->"
    assert (app.folder / "shop.xml").read_text() == saved

    type_at_end(page, " ")
    (app.folder / "other.xml").write_text(other := RULE.replace("Shop", "Other"))
    open_rule(page, "other.xml")
    type_at_end(page, "x")
    for _ in range(3):
        page.keyboard.press("Control+z")
    press(page, "Undo")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    press(page, "Save")
    assert [(app.folder / name).read_text() for name in ("shop.xml", "other.xml")] == [saved, other]
    open_rule(page, "shop.xml Unsaved")
    assert text_of(app) == saved + " "


def test_errors_stand_at_their_lines_and_a_broken_text_is_back_after_a_reload(app, page):
    page.get_by_role("tab", name="Rule XML").click()
    editor, marked = page.get_by_label("XML of the rule"), page.locator(".cm-line:has(.cm-lintRange-error)")
    wrong = RULE.replace('"li"', '"li" Key="nme"').replace('"h2"', '"h2["').replace('Css="b"', 'Regex="("')
    retype_xml(page, wrong)
    expect(marked).to_contain_text(['Key="nme"', "h2[", 'Regex="("'])
    expect(page.locator("#xml-problems li")).to_contain_text(["Line 3: ", "Line 4: ", "Line 5: "])
    expect(page.locator(".cm-lineNumbers")).to_contain_text("12345678")
    expect(page.locator(".cm-gutters")).to_have_css("display", "flex")  # Its styles have passed the policy.

    retype_xml(page, broken := RULE.replace("</Record>", "</Recor"))
    page.reload()
    expect(editor).to_contain_text("</Recor ")
    expect(page.locator("#xml-problems")).to_contain_text("Not well-formed")
    assert text_of(app) == broken
    retype_xml(page, RULE.replace('"h2"', '"b"'))
    page.get_by_role("tab", name="Preview").click()
    expect(page.locator("#preview td")).to_have_text(["1", "4", "4"])


def test_a_stale_tab_is_refused_and_refreshed_and_its_typing_is_kept(app, page):
    select(page, "name")
    app.post("node/delete", node="0.0.0")
    without_name = text_of(app)
    page.locator("#node-delete").evaluate("button => { button.click(); button.click() }")
    settle(page)
    expect(page.get_by_role("alert")).to_contain_text("Another tab")
    expect(page.get_by_role("treeitem", name="name", exact=True)).to_have_count(0)
    assert text_of(app) == without_name

    app.post("select", node="0")
    type_at_end(page, " ")
    assert text_of(app) == without_name + " "
    app.post("node/rename", node="0", name="Theirs")
    page.keyboard.insert_text("<!-- mine -->")
    expect(page.get_by_role("alert")).to_contain_text("Your version is kept")
    expect(page.get_by_label("XML of the rule")).to_contain_text("Theirs")
    open_rule(page, "shop.xml Unsaved")
    assert text_of(app) == without_name + " <!-- mine -->"

    press(page, "Open")
    press(page, "Discard the changes to shop.xml")
    press(page, "Discard")
    assert app.get("files")["drafts"] == []


def test_an_invalid_property_outlasts_a_save_until_it_is_reverted(page):
    select(page, "Teas")
    field = page.get_by_label("MaxPages")
    field.fill("many")
    field.press("Control+s")
    expect(page.get_by_role("status")).to_have_text("Saved shop.xml, without the invalid MaxPages.")
    expect(field).to_have_value("many")
    expect(field).to_have_attribute("aria-invalid", "true")
    field.press("Escape")
    expect(field).to_have_value("")
    expect(field).to_have_attribute("aria-invalid", "false")
