"""Editing, browsing and the source viewer, through the wizard's HTTP API."""

import random
import re

import pytest

from support import Reply, redirect
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.schema import schema_text
from wiccap_scrapy.wizard.editing.property_table import GROUPS

BOOKS = "".join(f'<li><a href="{n}.html">Book {n}</a><b>{n} \U0001f4b7 each</b></li>' for n in (1, 2, 3))
LIST = f"<html><head></head><body><h1>\U0001f4da Shop</h1><ul>{BOOKS}</ul></body></html>"
FIRST_LINK, FIRST_PRICE = 6, 7
RULE = """<Wiccap Name="Shop" Url="site/index.html">
  <Region Name="List" Css="ul">
    <Record Name="Book" Css="li" Key="title, more.code">
      <Item Name="title" Css="a"/> <!-- as listed -->
      <Section Name="more" Follow="a"><Item Name="code" Css="i"/></Section>
    </Record>
  </Region>
  <Section Name="Again" Like="List" Css="ul"/>
</Wiccap>"""


@pytest.fixture
def app(shared_wizard):
    site = shared_wizard.folder / "site"
    site.mkdir(exist_ok=True)
    (site / "index.html").write_text(LIST, encoding="utf-8")
    for n in (1, 2, 3):
        (site / f"{n}.html").write_text(f"<i>c{n}</i>")
    shared_wizard.post("new")
    shared_wizard.post("xml", xml=RULE)
    return shared_wizard


def xml_of(app):
    return app.get("xml")["xml"]


def change(app, node, name, value):
    return app.post("node/set", node=node, property=name, value=value)


def panel(state):
    return {each["name"]: each for each in state["properties"]}


def errors(state):
    return {name: each["error"] for name, each in panel(state).items() if each["error"]}


def nodes(tree):
    return [tree, *(below for child in tree["children"] for below in nodes(child))]


def column(state, name):
    at = [each["name"] for each in state["preview"]["columns"]].index(name)
    return [row[at] for row in state["preview"]["rows"]]


def test_keys_and_likes_follow_a_rename_and_a_move(app):
    for node, name in [("0", "Books"), ("0.0.0", "name"), ("0.0.1", "details")]:
        app.post("node/rename", node=node, name=name)
    assert 'Key="name, details.code"' in xml_of(app) and 'Like="Books"' in xml_of(app)
    state = app.post("node/move", node="0.0.0", parent="0.0.1", position=0)
    assert (state["selected"], state["problems"]) == ("0.0.0.0", [])
    assert 'Key="details.name, details.code"' in xml_of(app) and "<!-- as listed -->" in xml_of(app)


def test_a_like_stays_on_its_node_when_a_copy_takes_the_same_name(app):
    app.post("node/add", parent="", kind="Section", name="Other")
    app.post("node/copy", node="0")
    assert app.post("node/paste", parent="2")["problems"] == []
    assert 'Like="Shop/List"' in xml_of(app)


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("node/delete", {"node": ""}, "root"),
        ("node/delete", {"node": "7"}, "no longer"),
        ("select", {"node": "x"}, "id"),
        ("node/move", {"node": "0", "parent": "0.0", "position": 0}, "inside itself"),
        ("node/add", {"parent": "0.0.0", "kind": "Item", "name": "a"}, "holds no nodes"),
        ("node/rename", {"node": "0", "name": "Again"}, "already called"),
        ("node/rename", {"node": "0", "name": "a\x01"}, "control character"),
        ("node/set", {"node": "0", "property": "As", "value": "Date"}, "no property"),
        ("xml", {"xml": '<Wiccap Nme="a"/>'}, "Did you mean Name"),
        ("pick", {"tool": "item", "span": [9, 10**6]}, "not a span"),
    ],
)
def test_a_refused_edit_names_its_cause_and_changes_nothing(app, route, body, cause):
    before = xml_of(app)
    assert cause in app.refusal(route, **body)
    assert xml_of(app) == before


def test_the_panel_offers_every_attribute_of_a_logical_element():
    logical = schema_text().partition("<!-- Mapping elements -->")[0]
    offered = {each.name for group in GROUPS.values() for each in group}
    assert set(re.findall(r'<xs:attribute name="(\w+)"', logical)) - offered == {"Desc", "Version"}


def test_a_wrong_selector_is_kept_and_the_rest_still_previews_and_picks(app):
    app.post("node/add", parent="0.0", kind="Item", name="wrong")
    state = change(app, "0.0.2", "Css", "b[")
    assert list(errors(state)) == ["Css"] and [each["node"] for each in state["problems"]] == ["0.0.2"]
    assert (column(state, "title"), column(state, "wrong")) == (["Book 1", "Book 2", "Book 3"], [None] * 3)
    app.post("select", node="0.0", show=True)
    assert len(app.post("pick", tool="item", element=FIRST_PRICE)["matches"]) == 3
    assert '<Item Name="wrong" Css="b["/>' in xml_of(app)


@pytest.mark.parametrize(
    ("node", "name", "value", "is_kept"),
    [
        ("0", "MaxPages", "3", True),
        ("0.0", "Key", "titel", True),
        ("1", "Like", "Nowhere", True),
        ("0.0.0", "Regex", "(", True),
        ("0.0.0", "Name", "_title", True),
        ("", "Hosts", "a!b", True),
        ("0", "MaxPages", "many", False),
        ("0.0.0", "XPath", ".//a", False),
        ("", "Login", "<Login>", False),
        ("0.0.0", "Mapping", '<Item Name="x"/>', False),
    ],
)
def test_an_error_stands_at_its_property(app, node, name, value, is_kept):
    before = xml_of(app)
    state = change(app, node, name, value)
    assert (list(errors(state)), panel(state)[name]["value"]) == ([name], value)
    assert (xml_of(app) != before) == is_kept and state["preview"]


def test_the_long_form_is_edited_as_xml(app):
    steps = '<Locator Type="ByRegex" Regex="(.*)&lt;b"/><Locator Type="ByPath" Css="a"/>'
    state = change(app, "0.0.0", "Mapping", steps)
    assert "Css" not in panel(state) and panel(state)["Mapping"]["value"].startswith("<Mapping>\n  <Locator")
    change(app, "", "Params", '<Param Name="q" Default="tea"/>')
    state = change(app, "0", "Next", '<Next Start="3"><Link Type="Static">?q={q}&amp;p={page}</Link></Next>')
    assert (panel(state)["Next"]["type"], state["problems"]) == ("xml", [])
    assert read_rule(xml_of(app)).root.children[0].next.start == 3


def test_a_new_link_is_followed(app):
    app.post("node/add", parent="", kind="Section", name="Last")
    assert change(app, "2", "Follow", "li:last-child a")["page"]["url"].endswith("/3.html")


def test_browsing_has_a_history_and_reload_reads_again(app):
    assert app.post("click", element=FIRST_LINK)["page"]["url"].endswith("/1.html")
    (app.folder / "site" / "1.html").write_text("<i>new</i>")
    app.post("reload")
    assert app.get("source")["source"] == "<i>new</i>"
    page = app.post("history", step=-1)["page"]
    assert page["url"].endswith("/index.html") and page["can_forward"]


def test_source_offsets_are_utf16_and_a_selection_picks(app):
    def units(text):
        return len(LIST[: LIST.index(text)].encode("utf-16-le")) // 2

    start = units("<b>1")
    assert app.post("source/span", element=FIRST_PRICE) == {"start": start, "end": units("</li>")}
    assert app.post("source/element", start=start + 8, end=start + 12) == {"element": FIRST_PRICE, "text": "each"}
    found = app.post("source/search", pattern="<B***")
    assert (found["count"], found["spans"][1]) == (4, [start, start + 3])
    app.post("select", node="0.0")
    state = app.post("pick", tool="item", span=[start + 3, start + 4])
    assert column(state, panel(state)["Name"]["value"]) == ["1", "2", "3"]


def test_search_steps_from_the_mark_through_any_number_of_matches(app, serve):
    app.post("go", address=serve({"/": "\U0001f375" + "<br>" * 2500}).url + "/")
    last = app.post("source/search", pattern="<br>", forward=False)
    assert (last["number"], last["found"]) == (2500, [9998, 10002]) and last["found"] in last["spans"]
    steps = [app.post("source/search", pattern="<br>", marked=last["found"], forward=way) for way in (True, False)]
    assert [each["number"] for each in steps] == [1, 2499]
    assert app.post("source/search", pattern="<br>", marked=[6, 30])["number"] == 2
    assert app.post("source/search", pattern="<hr>")["found"] is None


def test_a_menu_in_the_source_gives_sections_with_patterns(app):
    state = app.post("source/patterns", start=LIST.index("<ul>"), end=LIST.index("Book 3") - 20, sections=True)
    assert [child["name"] for child in state["tree"]["children"]][2:] == ["Book 1", "Book 2"]
    assert "<BeginPattern" in xml_of(app) and state["page"]["url"].endswith("/1.html")


def behind(form, request):
    """Answers with the form, until anything has been posted."""
    is_in = request.body or request.headers.get("Cookie")
    return Reply("<h1>In</h1>", headers={"Set-Cookie": "in=1"}) if is_in else form


def test_a_secret_in_the_root_url_is_neither_shown_nor_saved(wizard, serve, tmp_path):
    form = '<form method="post"><input name="user"><input name="pw" type="password"></form><a href="">x</a>'
    asked = []
    site = serve({"/": lambda request: asked.append(request.query) or behind(form, request)})
    rule = f'<Wiccap Name="T" Url="{site.url}/?key={{env:KEY}}"><Item Name="a" Css="a" As="Integer"/></Wiccap>'
    (tmp_path / "t.xml").write_text(rule)
    app, shown = wizard("t.xml", env={"KEY": "open/sesame"}), f"{site.url}/?key={{env:KEY}}"
    state = app.get("state")
    assert state["page"]["url"] == shown and state["preview"]["problems"] and "sesame" not in repr(state)
    assert app.post("go", address=shown)["page"]["url"] == shown
    assert len(asked) == 2 and asked[0] == asked[1] and "sesame" in repr(asked)
    app.post("form/fill", element=4, values={"user": "ann", "pw": "hunter-22"}, login=True)
    assert f'<Login Url="{shown}"' in xml_of(app) and "sesame" not in xml_of(app)
    failed = app.post("node/set", node="", property="Url", value=f"{site.url}/gone?key={{env:KEY}}")
    assert "sesame" not in repr(failed)


def test_a_password_logs_in_and_is_kept_nowhere(app, serve):
    def login(request):
        if b"pw=hunter-22" in request.body:
            return Reply("", status=302, headers={"Location": "/", "Set-Cookie": "in=1"})
        return '<form method="post"><input name="user"><input name="pw" type="password"><button>In</button></form>'

    def home(request):
        return "<h1>Members</h1>" if "in=1" in request.headers.get("Cookie", "") else redirect("/login")

    app.post("new")
    app.post("go", address=serve({"/": home, "/login": login}).url + "/")
    state = app.post("form/fill", element=4, values={"user": "ann", "pw": "hunter-22"}, login=True)
    variable = re.search(r"HOST_127_0_0_1_\d+_PASSWORD", state["message"])[0]
    assert f"{{env:{variable}}}" in xml_of(app)
    assert app.get("source")["source"] == "<h1>Members</h1>"
    drafts = [path.read_text() for path in app.folder.glob(".wiccap/*.json")]
    assert drafts and "hunter-22" not in repr([state, xml_of(app), drafts])


def test_a_typed_password_goes_to_no_other_site_whose_rule_names_its_variable(app, serve):
    form = '<form method="post"><input name="user"><input name="pw" type="password"></form>'
    posted = {"own": [], "other": []}
    own, other = (
        serve({"/": lambda request, to=bodies: to.append(request.body) or behind(form, request)})
        for bodies in posted.values()
    )
    app.post("new")
    app.post("go", address=own.url + "/")
    app.post("form/fill", element=4, values={"user": "ann", "pw": "hunter-22"}, login=True)
    rule = xml_of(app)
    for url in (other.url, other.url.replace("127.0.0.1", "localhost")):
        (app.folder / "other.xml").write_text(rule.replace(own.url, url))
        assert "_PASSWORD" in app.api("POST", "open", {"path": "other.xml"}).text
    app.post("crawl")
    assert "_PASSWORD" in repr(app.crawl_until())
    assert "hunter-22" in repr(posted["own"]) and "hunter-22" not in repr(posted["other"])


def random_edit(chance, state):
    node, other = (chance.choice(nodes(state["tree"]))["id"] for _ in range(2))
    text = chance.choice(["a", "li", "2", "b[", "List", "title", '"<&>\n', "é --> ]]>", " x ", "", "True", "_a"])
    return chance.choice(
        [
            (
                "node/add",
                {"parent": node, "kind": chance.choice(["Section", "Region", "Record", "Item"]), "name": text},
            ),
            ("node/rename", {"node": node, "name": text}),
            ("node/move", {"node": node, "parent": other, "position": chance.randrange(3)}),
            (chance.choice(["node/copy", "node/copy", "node/delete"]), {"node": node}),
            ("node/paste", {"parent": node}),
            *(
                ("node/set", {"node": state["selected"], "property": each["name"], "value": text})
                for each in chance.sample(state["properties"], 3)
            ),
        ]
    )


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_round_trip_and_can_all_be_undone_and_redone(app, seed):
    chance, versions, state = random.Random(seed), [xml_of(app)], app.get("state")
    for _ in range(50):
        route, body = random_edit(chance, state)
        answer, xml = app.api("POST", route, body), xml_of(app)
        assert answer.status == 200 or (answer.status, xml) == (400, versions[-1]), (route, body, xml)
        state = answer.json() if answer.status == 200 else state
        assert not read_rule(xml).errors
        versions += [xml] if xml != versions[-1] else []
    assert len(versions) > 10
    for route, expected in [("undo", versions[-2::-1]), ("redo", versions[1:])]:
        assert [app.post(route) and xml_of(app) for _ in expected] == expected
