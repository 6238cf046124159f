"""Typed text, drafts, and several tabs or wizards at once, through the wizard's HTTP API."""

import json

import pytest

RULE = """<Wiccap Version="1" Name="Café" Url="site/index.html">

  <Region Name="Teas"><Record Name="Tea" Css="li"><Item Name="name" Css="h2"/><Item Name="price" Css="b"/></Record></Region>
  <Item Name="title"   Css="h1"/> <!-- why -->
</Wiccap>
"""


def fill(folder):
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site" / "index.html").write_text("<h1>Tea</h1><li><h2>Assam</h2><b>4</b>")
    (folder / "rule.xml").write_text(RULE, encoding="utf-8")


@pytest.fixture
def app(shared_wizard):
    fill(shared_wizard.folder)
    shared_wizard.post("open", path="rule.xml")
    return shared_wizard


def text_of(app):
    return app.get("state")["text"]["xml"]


def restarted(app, wizard, *arguments):
    app.process.kill()
    app.process.wait()
    return wizard(*arguments)


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_typing_and_properties_change_only_their_own_bytes(app, encoding, line_end):
    path = app.folder / "rule.xml"
    path.write_bytes(RULE.replace("\n", line_end).encode(encoding))
    assert app.post("open", path="rule.xml")["text"]["xml"] == RULE
    app.post("xml/type", xml=RULE + "<!-- typed -->\n")
    app.post("node/set", node="1", property="Css", value="h3")
    app.post("save")
    assert path.read_bytes() == (RULE.replace("h1", "h3") + "<!-- typed -->\n").replace("\n", line_end).encode(encoding)


def test_what_is_typed_in_one_go_is_one_undo_and_the_selection_stays_on_its_node(app):
    app.post("select", node="1")
    for added in ("<Ite", '<Item Name="first" Css="i"/>'):
        state = app.post("xml/type", xml=RULE.replace("\n\n", f"\n{added}\n"))
    assert (state["selected"], state["problems"]) == ("2", [])
    state = app.post("undo")
    assert (state["text"]["xml"], state["can_undo"]) == (RULE, False)


def test_nothing_is_fetched_for_a_half_typed_address(app, serve):
    site = serve({"*": "<h1>Live</h1>"})
    for path in ("/de", "/delete", "/deleted-teas"):
        app.post("xml/type", xml=RULE.replace("site/index.html", site.url + path))
    assert app.get("state")["page"]["url"].endswith("/deleted-teas")
    assert [target for target in site.targets if target != "/robots.txt"] == ["/deleted-teas"]


def test_an_error_is_at_its_own_node_when_a_line_holds_several(app):
    state = app.post("xml", xml=RULE.replace('"h2"', '"h2["'))
    assert [(each["node"], each["line"]) for each in state["problems"]] == [("0.0.0", 3)]
    assert state["preview"]["tree"]["Café"]["Teas"] == [{"name": None, "price": "4"}]


def test_a_rule_with_a_warning_can_be_edited(app):
    (app.folder / "rule.xml").write_text(single := RULE.replace("Region", "Section"), encoding="utf-8")
    assert [each["warning"] for each in app.post("open", path="rule.xml")["problems"]] == [True]
    app.post("node/set", node="0.0", property="Css", value="ul")
    app.post("node/rename", node="1", name="heading")
    assert text_of(app) == single.replace('"li"', '"ul"').replace('"title"', '"heading"')


def test_a_file_that_is_not_well_formed_opens_to_be_mended(app):
    (app.folder / "rule.xml").write_text(broken := RULE.replace('"h1"', '"h1 & h2"'), encoding="utf-8")
    state = app.post("open", path="rule.xml")
    assert (state["text"]["xml"], [each["line"] for each in state["problems"]]) == (broken, [4])
    assert "Line 4" in app.refusal("node/add", parent="", kind="Item")
    assert "well-formed" in app.refusal("crawl") and "well-formed" in app.refusal("skeleton", path="rule.xml")
    assert app.post("xml", xml=RULE)["preview"]["tree"]["Café"]["title"] == "Tea"
    (app.folder / "feed.xml").write_text("<rss/>")
    assert "not a rule" in app.refusal("open", path="feed.xml")


def test_an_invalid_property_outlasts_a_save_and_the_edit_of_another(app):
    app.post("node/set", node="0", property="MaxPages", value="many")
    app.post("node/set", node="0", property="Description", value="All")
    state = app.post("save")
    [shown] = [each for each in state["properties"] if each["error"]]
    assert (shown["name"], shown["value"]) == ("MaxPages", "many") and "invalid MaxPages" in state["message"]
    assert "MaxPages was not changed" in app.post("select", node="1")["message"]


@pytest.mark.parametrize(
    ("route", "body"),
    [("node/delete", {"node": "0"}), ("select", {"node": "1"}), ("reload", {}), ("open", {"path": "rule.xml"})],
)
def test_a_tab_that_has_not_seen_a_change_is_refused(app, route, body):
    def rename(state):
        headers = {"X-Wiccap-Token": app.token, "X-Wiccap-Revision": str(state["revision"])}
        return app.request("POST", "/api/node/rename", {"node": "0", "name": "mine"}, headers)

    stale, fresh = app.get("state"), app.post(route, **body)
    answer = rename(stale)
    assert (answer.status, answer.json()["stale"], text_of(app)) == (409, True, fresh["text"]["xml"])
    assert rename(fresh).status == 200


def test_typed_text_is_back_after_a_kill_but_not_over_newer_work(wizard, tmp_path):
    fill(tmp_path)
    app = wizard("rule.xml")
    app.post("xml/type", xml=(broken := RULE.replace("</Region>", "</Regi")))
    app = restarted(app, wizard, "rule.xml")
    assert (text_of(app), len(app.get("state")["tree"]["children"])) == (broken, 2)

    other = wizard("rule.xml")
    assert (text_of(other), other.get("files")["drafts"]) == (RULE, [])
    assert "another wizard" in other.refusal("draft/discard", id=app.get("state")["text"]["document"])
    newer = other.post("node/rename", node="1", name="newer")["text"]["xml"]
    other.post("save")
    app = restarted(app, wizard)
    state, [old] = app.get("state"), app.get("files")["drafts"]
    assert (state["text"]["xml"], state["file"]) == (
        newer,
        {"path": "rule.xml", "dirty": False, "changed_on_disk": False},
    )
    assert old["outdated"] and app.post("draft/open", id=old["id"])["text"]["xml"] == broken
    assert app.api("POST", "save", {}).status == 409


def test_a_draft_of_a_later_format_is_left_alone(app):
    path = app.folder / ".wiccap" / "draft-later.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        json.dumps({"version": 3, "path": None, "on_disk": None, "xml": RULE, "selected": [], "open": True})
    )
    assert "gone" in app.refusal("draft/discard", id="later") and path.exists()


def test_work_is_not_lost_where_no_draft_can_be_written(wizard, tmp_path):
    fill(tmp_path)
    (tmp_path / ".wiccap").write_text("A file, where the folder should be.")
    app = wizard("rule.xml")
    mine = app.post("node/rename", node="1", name="mine")
    assert "won't survive a restart" in mine["message"]
    app.post("open", path="rule.xml")
    assert app.post("draft/open", id=app.get("files")["drafts"][0]["id"])["text"] == mine["text"]
