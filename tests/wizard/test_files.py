"""Opening, saving and unsaved work, through the wizard's HTTP API."""

import re

import pytest

from support import REPOSITORY
from wiccap_scrapy.rule.reader import read_rule, read_rule_file

RULE = '<Wiccap Name="Café" Url="site/index.html">\n<!-- why -->\n<Item Name="title"   Css="h1"/></Wiccap>'
COOKBOOK = re.findall(r"```xml\n(.*?)\n```", (REPOSITORY / "docs" / "cookbook.md").read_text("utf-8"), re.DOTALL)
BUNDLED = [path.read_text("utf-8") for path in sorted((REPOSITORY / "rules").glob("*.xml"))]


def fill(folder):
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site" / "index.html").write_text("<h1>Tea</h1>")
    (folder / "rule.xml").write_text(RULE, encoding="utf-8")


@pytest.fixture
def app(shared_wizard):
    fill(shared_wizard.folder)
    shared_wizard.post("open", path="rule.xml")
    return shared_wizard


def first_name(state):
    return state["tree"]["children"][0]["name"]


def comments(xml):
    return sorted(re.findall(r"<!--.*?-->", xml, re.DOTALL))


def test_hand_written_rules_keep_their_meaning_and_comments_through_edits(app):
    path = app.folder / "hand.xml"
    for xml in BUNDLED + COOKBOOK:
        xml = re.sub(r"https?://(?!www\.w3\.org)[\w.-]+", "site", xml)  # Opening a rule fetches its first page.
        path.write_text(xml, encoding="utf-8")
        app.post("open", path="hand.xml")
        for node in ("", "0"):
            for each in app.post("select", node=node)["properties"]:
                if each["value"] and each["name"] in ("Mapping", "Params", "Login", "Next", "Css", "Url"):
                    state = app.post("node/set", node=node, property=each["name"], value=each["value"])
                    assert not any(shown["error"] for shown in state["properties"])
        app.post("node/delete", node=app.post("node/add", parent="", kind="Item", name="extra")["selected"])
        path.unlink()
        app.post("save", overwrite=True)
        assert read_rule_file(path) == read_rule(xml)
        assert comments(path.read_text("utf-8")) == comments(xml)


def test_a_file_that_was_only_looked_at_keeps_its_bytes(app):
    assert app.post("save")["file"] == {"path": "rule.xml", "dirty": False, "changed_on_disk": False}
    assert (app.folder / "rule.xml").read_text("utf-8") == RULE


def test_nothing_is_overwritten_unasked(app):
    path, theirs = app.folder / "rule.xml", RULE.replace("h1", "h2")
    app.post("node/rename", node="0", name="mine")
    path.write_text(RULE, encoding="utf-8")
    assert app.get("file-status") == {"changed_on_disk": False}
    for each in (path, app.folder / "other.xml"):
        each.write_text(theirs, encoding="utf-8")
        assert app.api("POST", "save", {"path": each.name}).status == 409
        assert each.read_text("utf-8") == theirs
    assert app.get("file-status") == {"changed_on_disk": True}
    app.post("save", overwrite=True)
    assert 'Name="mine"' in path.read_text("utf-8") and not list(app.folder.glob(".*.tmp"))


def test_only_xml_under_the_working_folder_is_read_or_written(app, tmp_path):
    (tmp_path / "secret.xml").write_text(RULE, encoding="utf-8")
    (app.folder / "out").symlink_to(tmp_path)
    (app.folder / "link.xml").symlink_to(tmp_path / "secret.xml")
    for route in ("open", "save", "skeleton"):
        for name in (f"../{tmp_path.name}/secret.xml", str(tmp_path / "secret.xml"), "out/secret.xml", "link.xml"):
            assert "outside the working folder" in app.refusal(route, path=name, overwrite=True)
        assert ".xml" in app.refusal(route, path="site/index.html", overwrite=True)
        assert "name" in app.refusal(route, path="a\0.xml")
    assert "rule.xml" in app.get("files")["rules"] and "link.xml" not in app.get("files")["rules"]


def test_save_as_keeps_a_saved_site_in_reach_also_after_undo(app):
    app.post("node/rename", node="0", name="heading")
    assert app.post("save", path="deep/er/copy")["file"]["path"] == "deep/er/copy.xml"
    assert app.post("undo")["preview"]["rows"] == [["Tea"]]
    assert 'Url="../../site/index.html"' in app.get("xml")["xml"]


def test_a_rule_with_errors_is_saved_and_opens_again(app):
    app.post("node/set", node="0", property="Css", value="h1[")
    assert "has errors" in app.post("save")["message"]
    assert app.post("open", path="rule.xml")["tree"]["children"][0]["problem"] == "error"


def test_what_the_reader_rejects_is_shown_and_never_dropped(app):
    (app.folder / "typo.xml").write_text(RULE.replace("Css", "Cs"), encoding="utf-8")
    assert [each["node"] for each in app.post("open", path="typo.xml")["problems"]] == ["0"]
    assert "Did you mean Css" in app.refusal("node/rename", node="0", name="x")
    app.post("save", path="typo2.xml")
    assert 'Cs="h1"' in (app.folder / "typo2.xml").read_text("utf-8")
    assert app.post("xml", xml=RULE)["problems"] == []


@pytest.mark.parametrize(
    ("route", "body"), [("new", {}), ("open", {"path": "rule.xml"}), ("skeleton", {"path": "bbc"})]
)
def test_work_that_was_replaced_is_listed_and_out_of_undos_reach(app, route, body):
    mine = app.post("node/rename", node="0", name="mine")["text"]["document"]
    state = app.post(route, **body)
    assert "Open lists it" in state["message"] and not state["can_undo"]
    assert app.post("undo")["text"] == state["text"]
    assert app.get("files")["drafts"][0]["id"] == mine
    state = app.post("draft/open", id=mine)
    assert (first_name(state), state["file"]["path"], state["file"]["dirty"]) == ("mine", "rule.xml", True)


def test_a_skeleton_has_the_tree_and_no_mappings(app):
    app.post("new")
    app.post("go", address="site/index.html")
    app.post("skeleton", path="bbc")
    root, model = read_rule(app.get("xml")["xml"]).root, read_rule_file(REPOSITORY / "rules" / "bbc.xml").root
    assert [node.name for node in root.walk()][1:] == [node.name for node in model.walk()][1:]
    assert [node for node in root.walk() if node.steps] == [root]


def test_unsaved_work_survives_a_kill_and_a_start_on_something_else(wizard, tmp_path):
    fill(tmp_path)
    first = wizard("rule.xml")
    first.post("node/rename", node="0", name="mine")
    first.process.kill()
    (tmp_path / ".wiccap" / "draft-torn.json").write_text("{")
    other = wizard("site/index.html")
    assert other.get("state")["tree"]["children"] == [] and len(other.get("files")["drafts"]) == 1
    again = wizard("rule.xml")
    assert first_name(again.get("state")) == "mine"
    again.post("save")
    assert [path.name for path in (tmp_path / ".wiccap").iterdir()] == ["draft-torn.json"]
