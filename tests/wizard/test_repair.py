"""A rule that has run well, a redesign, and its repair in the wizard."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from support import QUICK, Site, command
from support.wizard_browser import chromium, chromium_page, press, settle  # noqa: F401
from support.wizard_server import Wizard

MARKUP = "<img src=x onerror=alert(1)> Chai"
TEAS = [
    ("Assam Gold", "£4.50", "India", "A-104"),
    (MARKUP, "£6.25", "Nepal", "B-221"),
    ("Sencha Superior", "£7.10", "Japan", "C-930"),
    ("Iron Goddess", "£9.80", "China", "D-418"),
    ("Uva Highlands", "£5.35", "Sri Lanka", "E-657"),
]
OLD = '<li class="tea"><h2>{}</h2><span class="price">{}</span><i class="origin">{}</i><code>{}</code></li>'
NEW = '<article class="card"><h3>{}</h3><p class="cost">{}</p><p class="from">{}</p></article>'
RULE = """<Wiccap Name="Shop" Url="{}/?key={{env:SHOP_KEY}}">
  <Item Name="heading" Css="h1"/>
  <Record Name="Tea" Css="li.tea" Repetitive="True">
    <!-- as listed -->
    <Item Name="name" Css="h2"/>
    <Item Name="price" Css=".price"/>
    <Item Name="origin" Css=".origin"/>
    <Item Name="code" Css="code"/>
  </Record>
</Wiccap>"""
ENV = {"SHOP_KEY": "k3y-of-the-shop"}


def shop(entry):
    teas = "".join(entry.format(*(value.replace("<", "&lt;") for value in tea)) for tea in TEAS)
    return {f"/?key={ENV['SHOP_KEY']}": f"<!doctype html><h1>Loose teas</h1><div>{teas}</div>"}


def run(folder):
    return command("wiccap", "run", "shop.xml", *QUICK, cwd=folder, env=ENV)


@pytest.fixture(scope="module")
def redesigned(tmp_path_factory):
    """The wizard was started, and had fetched the page, before the site changed."""
    folder, site = tmp_path_factory.mktemp("repair"), Site(shop(OLD))
    (folder / "shop.xml").write_text(RULE.format(site.url))
    assert run(folder).returncode == 0
    started = Wizard(folder, "shop.xml", env=ENV)
    site.pages.update(shop(NEW))
    yield started, RULE.format(site.url)
    started.stop()
    site.close()


@pytest.fixture
def app(redesigned):
    started, rule = redesigned
    (started.folder / "shop.xml").write_text(rule)
    started.post("open", path="shop.xml")
    return started


def test_a_repair_is_accepted_node_by_node_undone_saved_and_crawled(app, chromium_page):
    page, before = chromium_page, (app.folder / "shop.xml").read_text()
    page.goto(app.address)
    settle(page)
    press(page, "Repair")
    dialog = page.get_by_role("dialog", name="Repair")
    diff = dialog.get_by_role("group", name="Changes to the rule")

    def cells(name):
        return dialog.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name)).get_by_role("cell")

    def box(path):
        return dialog.get_by_role("checkbox", name=f"Accept Shop/{path}", exact=True)

    expect(cells("price")).to_contain_text(["", "mended", "Css: .price£4.50", "cost£4.50"])
    expect(cells("code")).to_contain_text(["", "gone", "A-104", "No change"])
    expect(cells("name").last).to_contain_text(MARKUP)
    expect(dialog.locator("img")).to_have_count(0)

    box("Tea/origin").press("Space")
    box("Tea").uncheck()
    expect(box("Tea/price")).to_be_disabled()
    expect(box("Tea/price")).not_to_be_checked()
    expect(diff).to_be_empty()
    box("Tea").check()
    expect(diff).to_contain_text("cost")
    expect(diff).not_to_contain_text("origin")
    expect(cells("origin").nth(1)).to_contain_text("Declined")
    press(page, "Apply")
    assert "declined" in app.get("state")["tree"]["children"][1]["children"][2]["note"]
    assert (app.folder / "shop.xml").read_text() == before

    press(page, "Undo")
    assert not app.get("state")["file"]["dirty"]
    press(page, "Redo")
    press(page, "Save")
    assert "<!-- as listed -->" in (app.folder / "shop.xml").read_text()
    done = run(app.folder)
    assert (done.returncode, "failed: Shop/Tea/origin" in done.stderr) == (1, True), done.stderr
    teas = json.loads((app.folder / "output/shop.partial.json").read_bytes())["Shop"]["Tea"]
    assert teas == [{"name": name, "price": price, "origin": None, "code": None} for name, price, *_ in TEAS]


def test_a_child_needs_its_parent_and_a_stale_repair_is_refused(app):
    older, proposal = app.post("repair"), app.post("repair")
    at = {finding["name"]: position for position, finding in enumerate(proposal["findings"])}
    before, both = app.get("xml"), [at["Tea"], at["price"]]
    assert "holds only with that to Shop/Tea" in app.refusal("repair/apply", id=proposal["id"], accepted=both[1:])
    assert "no change" in app.refusal("repair/apply", id=proposal["id"], accepted=[-1])
    assert "no longer held" in app.refusal("repair/apply", id=older["id"], accepted=both)
    assert app.get("xml") == before
    app.post("node/delete", node="0")
    assert "has changed" in app.refusal("repair/apply", id=proposal["id"], accepted=both)
    assert (proposal["notes"], "unsaved edits" in app.post("repair")["notes"][0]) == ([], True)


def test_a_rule_with_no_samples_is_told_how_to_get_them(app):
    app.post("save", path="copy.xml")
    assert "a good `wiccap run copy.xml`" in app.refusal("repair")
    app.post("node/set", node="0", property="Css", value="h1[")
    assert "has errors" in app.refusal("repair")
    app.post("new")
    assert "Save the rule, and run it" in app.refusal("repair")


@pytest.mark.slow
def test_flags_outlast_a_restart_saved_or_not_until_their_nodes_are_mended(app, tmp_path):
    def flagged(wizard):
        return [each["name"] for each in wizard.get("state")["tree"]["children"][-1]["children"] if each["note"]]

    def flagged_after_a_start(name):
        again = Wizard(shutil.copytree(app.folder, tmp_path / name), "shop.xml", env=ENV)
        try:
            return flagged(again)
        finally:
            again.stop()

    proposal = app.post("repair")
    accepted = [at for at, each in enumerate(proposal["findings"]) if each["new"] and each["name"] != "origin"]
    app.post("repair/apply", id=proposal["id"], accepted=accepted)
    app.post("node/delete", node="0")
    assert flagged_after_a_start("unsaved") == ["origin", "code"]
    app.post("node/set", node="0.2", property="Css", value=".from")
    app.post("save")
    assert flagged_after_a_start("saved") == ["code"]
    app.post("node/dismiss", node="0.3")
    app.post("open", path="shop.xml")
    assert flagged(app) == []
