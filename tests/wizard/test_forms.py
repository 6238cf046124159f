"""Forms and the judging of logins, with no server and no browser."""

import pytest

from support.wizard_user import HOME, User
from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.wizard.editing.assistants.forms import fill_form, filled
from wiccap_scrapy.wizard.editing.form_fields import form_fields
from wiccap_scrapy.wizard.editing.login_check import Refused, Unproven, Views, judge_login
from wiccap_scrapy.wizard.editing.login_signs import shows
from wiccap_scrapy.wizard.typed_secrets import TypedSecrets, hosts_named_by

FILTERS = """<form action=/s><input name=q>
<fieldset><legend>Colour:</legend><label><input type=checkbox name=c value=r checked>Red</label>
<label><input type=checkbox name=c value=g checked>Green</label><label><input type=checkbox name=c value=b>Blue</label></fieldset>
<p id=o>Order</p><div role=radiogroup aria-labelledby=o><input type=radio name=o value=new><input type=radio name=o value=old checked></div>
<label>Sizes <select name=s multiple><option selected>S<option>M<option selected>L</select></label>
<input type=hidden name=sale value=0><label><input type=checkbox name=sale value=1>On sale</label></form>"""
LOGIN = "<form method=post><input name=user><input type=password name=pw><button>Log in</button></form>"
PUBLIC, MEMBERS = "<nav><a href='/login?next=/'>Account</a></nav>", "<nav><a href=/logout>Leave</a></nav>"
SORRY = "<h1>Sorry</h1>"


def test_groups_are_shown_whole_under_their_legends():
    user = User(FILTERS)
    fields = form_fields(user.page, user.number("form"))["fields"]
    assert [(each["label"], each["type"], each["value"], len(each["options"])) for each in fields[1:]] == [
        ("Colour", "checkbox", ["r", "g"], 3),
        ("Order", "radio", "old", 2),
        ("Sizes", "select", ["S", "L"], 3),
        ("On sale", "checkbox", "False", 0),
    ]


@pytest.mark.parametrize(
    ("values", "query"),
    [
        ({}, "q=&c=r&c=g&o=old&s=S&s=L&sale=0"),
        ({"c": ["g", "b"], "s": ["S", "M"], "o": "new", "sale": "True"}, "q=&c=g&c=b&o=new&s=S&s=M&sale=0&sale=1"),
        ({"c": [], "s": []}, "q=&o=old&sale=0"),
        ({"q": "{bolt} {{x}}", "c": [], "s": []}, "q=%7Bbolt%7D+%7B%7Bx%7D%7D&o=old&sale=0"),
        ({"q": "{word}", "c": [], "s": []}, "q=tea&o=old&sale=0"),
    ],
)
def test_a_form_is_sent_as_a_browser_would(values, query):
    user = User({"/": FILTERS, f"/s?{query}": "<p>Found"}, '<Param Name="word" Default="tea"/>')
    user.take(fill_form(user.context, user.number("form"), values))
    assert user.context.trial.pages_of(user.selected)[0].url == f"{HOME}s?{query}"


def test_a_value_that_the_site_put_in_a_field_names_no_secret():
    user = User({"/": "<form action=/s><input name=q value='{env:KEY}'></form>", "/s?q=%7Benv%3AKEY%7D+a": "<p>"})
    user.take(fill_form(user.context, user.number("form"), {"q": "{env:KEY} a"}))
    assert user.context.trial.plan.secrets == {}


def test_a_login_presses_the_button_after_its_password():
    user = User(LOGIN.replace("<input name=user>", "<input name=q><button>Search</button><input name=user>"))
    form = form_fields(user.page, user.number("[name=user]"))
    assert form["buttons"][form["button"]] == "Log in"


def judged(answer, pages, start="/", is_trusted=False):
    """`pages` has each path's page for a visitor, and after the login. A number is an HTTP status."""
    user = User({"/": "<p>", "/login": LOGIN})
    user.page = user.site[f"{HOME}login"]
    step = filled(user.context, user.number("form"), {"user": "ann", "pw": "{env:PW}"}, None, is_login=True)

    def view(fetch):
        both = pages.get(fetch.url.removeprefix(HOME[:-1]), (404, 404))
        return Views(fetch, *(Page(fetch.url, p) if isinstance(p, str) else NoPage("HTTP", p) for p in both))

    return judge_login([step], Page(f"{HOME}after", answer), Fetch(HOME + start[1:]), view, is_trusted)


@pytest.mark.parametrize(
    ("answer", "home", "error"),
    [
        (LOGIN, (PUBLIC, PUBLIC), Refused),
        (SORRY, (LOGIN, LOGIN), Refused),
        (SORRY, (401, 401), Refused),
        (SORRY, (PUBLIC, PUBLIC), Unproven),
        (SORRY, (PUBLIC + "<p id=a1>", PUBLIC.replace("next=/", "next=/2") + "<p id=b2>"), Unproven),
        (SORRY, (PUBLIC.replace("?next=/", ";jsessionid=A1"), PUBLIC.replace("?next=/", "")), Unproven),
        (SORRY, (PUBLIC, 429), Unproven),
    ],
)
def test_a_failed_login_is_not_claimed(answer, home, error):
    with pytest.raises(error):
        judged(answer, {"/": home})


@pytest.mark.parametrize("logged_out", [LOGIN, PUBLIC, "<nav>Shop</nav>"])
def test_the_rule_can_tell_a_logged_out_page_and_spares_others(logged_out):
    sign = judged(MEMBERS, {"/": (logged_out, MEMBERS)}).logged_out
    others = [
        "<p>A fragment with no menu",
        MEMBERS + "<form method=post><input type=password name=pw></form>",
        MEMBERS + "<form><input name=user><input type=password name=pw><input type=password name=again></form>",
    ]
    assert all(shows(Page(HOME, source), sign) for source in (logged_out, LOGIN))
    assert not any(shows(Page(HOME, source), sign) for source in others)


def test_a_rule_that_starts_at_the_login_page_goes_on_where_the_login_leads():
    verdict = judged(MEMBERS, {"/login": (LOGIN, LOGIN), "/after": (403, MEMBERS)}, "/login")
    assert verdict.start.fetch.url == f"{HOME}after"


def test_the_user_can_vouch_for_a_login_that_no_page_shows():
    assert judged("<p>Hello", {"/": ("<p>9", "<p>7")}, is_trusted=True).evidence is None


def test_the_password_of_a_second_host_is_given_to_that_login_alone():
    def plan(url="https://shop.test/", field="pw", more=""):
        login = f'<Login><Form><Input Name="{field}">{{env:SSO_TEST_PASSWORD}}</Input></Form></Login>'
        return compile_rule(
            parse_rule(f'<Wiccap Name="T" Url="{url}" Hosts="sso.test cdn.test">{login}{more}</Wiccap>')
        )

    secrets = TypedSecrets()
    secrets.add("SSO_TEST_PASSWORD", "hunter-22", plan(), hosts_named_by("SSO_TEST_PASSWORD", plan()))
    assert (secrets.for_plan(plan()), secrets.further_hosts(plan())) == (
        {"SSO_TEST_PASSWORD": "hunter-22"},
        ["sso.test"],
    )
    header = '<Header Name="X">{env:SSO_TEST_PASSWORD}</Header>'
    assert not any(map(secrets.for_plan, (plan("https://other.test/"), plan(field="q"), plan(more=header))))
