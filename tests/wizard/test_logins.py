"""Logins in the real wizard, and the runs of the rules that it saves."""

import json
import os
import re
from html import escape
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from support import QUICK, command
from support.web_server import Reply, redirect
from support.wizard_browser import chromium, chromium_page, click_on, press, settle  # noqa: F401
from wiccap_scrapy.page.page import Page

pytestmark = pytest.mark.slow

PASSWORD, WRONG = "hunter&22", "wrong-guess"
ITEM = '<Item Name="who" Css="h1"/></Wiccap>'
MEMBERS = (
    "<nav><a href=/logout>Leave</a></nav><h1>Members</h1>"
    "<form method=post><input type=password name=old><input type=password name=pw></form>"
)


def is_in(request):
    return "in=1" in request.headers.get("Cookie", "")


def number_of(app, css):
    root = Page("http://view.test/", app.get("source")["source"]).root
    return root.select("*").index(root.select_one(css))


def saved_with_item(app):
    """Saves the rule with an Item, and returns its variable."""
    xml = app.get("state")["text"]["xml"]
    app.post("xml", xml=xml.replace("</Wiccap>", ITEM))
    app.post("save", path="rule.xml")
    return re.search(r"{env:(\w+)}", xml)[1]


def run(folder, variables, *arguments):
    arguments = ("run", "rule.xml", "-a", "out=out.json", *QUICK, *arguments)
    done = command("wiccap", *arguments, cwd=folder, env=os.environ | variables)
    return done.returncode, done.returncode == 0 and next(iter(json.loads((folder / "out.json").read_text()).values()))


def assert_kept_nowhere(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files and not [path for path in files if re.search(b"hunter|wrong-guess", path.read_bytes())]


def test_a_wrong_password_is_told_by_the_wizard_and_by_the_saved_rule(wizard, serve, tmp_path):
    form = (
        "<form method=post action=/session><input name=q><button name=do value=find>Search</button>"
        "<input name=user><input type=password name=pw><button name=do value=in>Log in</button></form>"
    )

    def session(request):
        if (request.form.get("do"), request.form.get("pw")) == ("in", PASSWORD):
            return redirect("/", Set_Cookie="in=1")
        return f"<p class=error>{escape(request.form.get('pw', ''))} is not it"

    def home(request):
        return MEMBERS if is_in(request) else "<nav><a href=/login>Account</a></nav><h1>Public</h1>"

    site = serve({"/": home, "/login": form, "/session": session})
    app = wizard(f"{site.url}/login")
    login = {"element": number_of(app, "[name=user]"), "login": True}
    refusal = app.refusal("form/fill", values={"user": "ann", "pw": WRONG}, **login)
    assert "is not it" in refusal and WRONG not in refusal
    assert "<Login" not in app.get("state")["text"]["xml"]
    assert [seen.method for seen in site.seen].count("POST") == 1
    state = app.post("form/fill", values={"user": "ann", "pw": PASSWORD}, **login)
    assert (state["page"]["url"], state["page"]["reached"]) == (f"{site.url}/", True)
    assert "now logs in" in state["message"]
    variable = saved_with_item(app)
    assert run(tmp_path, {variable: WRONG}) == (1, False)
    assert run(tmp_path, {variable: PASSWORD}) == (0, {"who": "Members"})
    app.stop()

    app = wizard("rule.xml")
    assert app.get("state")["secrets"] == [{"name": variable, "hosts": ["127.0.0.1"], "refused": False}]
    assert "logged out" in app.refusal("secrets", values={variable: WRONG})
    state = app.post("secrets", values={variable: PASSWORD})
    assert (state["secrets"], state["page"]["error"]) == ([], None)
    assert {finding["verdict"] for finding in app.post("repair")["findings"]} == {"unchanged"}
    assert_kept_nowhere(tmp_path)


def test_a_login_over_two_pages_of_a_second_host(wizard, serve, tmp_path):
    states = []

    def orders(request):
        if is_in(request):
            return MEMBERS
        states.append(str(len(states)))
        return redirect(f"{sso.url}/auth?state={states[-1]}", Set_Cookie=f"state={states[-1]}")

    def auth(request):
        if "user" in request.form:
            return "<form method=post><input type=password name=pw></form>"
        if request.form.get("pw") != PASSWORD:
            return "<form method=post><input name=user></form>"
        ticket = f"<input type=hidden name=state value={request.query['state']}>"
        return f"<form method=post action={shop.url}/back>{ticket}</form><script>document.forms[0].submit()</script>"

    def back(request):
        is_own = f"state={request.form.get('state')}" in request.headers.get("Cookie", "")
        return redirect("/", Set_Cookie="in=1") if is_own else Reply("Stale", 400)

    shop, sso = serve({"/": orders, "/back": back}), serve({"/auth": auth, "/": "<p>Accounts"}, "127.0.0.2")
    app = wizard(sso.url)  # A private address must have been entered once.
    app.post("go", address=f"{shop.url}/")
    app.post("form/fill", element=number_of(app, "input"), values={"user": "ann"}, login=True)
    element = app.get("login")["next_form"]["element"]
    state = app.post("form/fill", element=element, values={"pw": PASSWORD}, login=True)
    assert "WDM_SECRET_HOSTS=127.0.0.2" in state["message"] and "Members" in app.get("source")["source"]
    variable = saved_with_item(app)
    assert variable.startswith("HOST_127_0_0_2_")
    app.post("crawl")
    assert [*app.crawl_until()["tree"].values()] == [{"who": "Members"}]
    assert run(tmp_path, {variable: PASSWORD}, "-s", "WDM_SECRET_HOSTS=127.0.0.2") == (0, {"who": "Members"})
    assert "hunter" not in repr(shop.seen)
    assert_kept_nowhere(tmp_path)


def test_a_login_that_a_script_draws_and_its_dialogs(wizard, serve, tmp_path, chromium_page):
    drawn = """<h1>Welcome</h1><div id=app></div><script>
    app.innerHTML = `<form><label>User <input name=user></label><label>Secret word <input type=password name=pw></label>
      <fieldset><legend>Areas</legend><label><input type=checkbox name=a value=x checked>Tea</label>
      <label><input type=checkbox name=a value=y>Pots</label></fieldset><button>In</button><p role=alert></p></form>`;
    app.onsubmit = async event => {
      event.preventDefault();
      const answer = await fetch("/api", {method: "POST", body: new URLSearchParams(new FormData(event.target))});
      if (answer.ok) location = "/"; else app.querySelector("p").textContent = "No such account";
    }</script>"""

    def api(request):
        is_right = parse_qs(request.body.decode()) == {"user": ["ann"], "pw": [PASSWORD], "a": ["x", "y"]}
        return Reply("", headers={"Set-Cookie": "in=1"}) if is_right else Reply("", 401)

    site = serve({"/": lambda request: MEMBERS if is_in(request) else redirect("/login"), "/login": drawn, "/api": api})
    app, page = wizard(f"{site.url}/"), chromium_page
    page.set_default_timeout(120_000)
    page.goto(app.address)
    settle(page)
    press(page, "Fill form")
    click_on(page, "h1")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("User").fill("ann")
    dialog.get_by_role("group", name="Areas").get_by_label("Pots").check()
    dialog.get_by_label("Secret word").fill(WRONG)
    press(page, "Submit")
    expect(dialog.get_by_role("alert")).to_contain_text("The login failed")
    dialog.get_by_label("Secret word").fill(PASSWORD)
    press(page, "Submit")
    expect(page.locator("#message")).to_contain_text("now logs in")
    variable = saved_with_item(app)
    page.goto("about:blank")
    app.stop()

    page.goto(wizard("rule.xml").address)
    dialog.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Run test crawl").click()
    dialog.get_by_label(f"{variable}, for 127.0.0.1").fill(PASSWORD)
    press(page, "Continue")
    expect(page.locator("#crawl-status")).to_have_text("Complete", timeout=120_000)
    expect(page.locator("#crawl-body")).to_contain_text("Members")
    assert_kept_nowhere(tmp_path)
