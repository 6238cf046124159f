"""Forms, headers, bodies and templates make the request that a browser or an API client would."""

import json
from email import message_from_bytes
from urllib.parse import parse_qsl

import pytest

from support.simulation import simulate, target_of

SELECT = "<select name=s><option value=''>Choose<option value=1>One<option>Two  words<option disabled>No</select>"
BOXES = "<input type=checkbox name=c value=a checked><input type=checkbox name=c value=b>"
RADIOS = "<input type=radio name=r value=a checked><input type=radio name=r value=b id=b><label for=b>Big</label>"
FLAG = "<input type=hidden name=f value=0><input type=checkbox name=f value=1 checked>"
BUTTONS = "<button name=b value=1>x</button><input type=submit name=b value=2 id=two formaction=/other>"


def given(name, *values, each=False):
    return f'<Input Name="{name}" Each="{each}">{"".join(f"<Value>{value}</Value>" for value in values)}</Input>'


def follow(link, page, **options):
    rule = f'<Param Name="q" Default=""/><Item Name="v"><Mapping>{link}</Mapping></Item>'
    return simulate(rule, lambda fetch: "Done" if fetch.referer else page, **options)


def submit(page, inputs="", form=""):
    return follow(f'<Link Type="Form"><Form {form}>{inputs}</Form></Link>', page)


@pytest.mark.parametrize(
    ("fields", "inputs", "query"),
    [
        (SELECT, "", "s="),
        (SELECT, given("s", "one"), "s=1"),
        (SELECT, given("s", "Two words"), "s=Two+words"),
        ("<select name=s><option selected>a<option selected>b</select>", "", "s=b"),
        ("<select name=s><optgroup disabled><option>a</optgroup><option>b</select>", "", "s=b"),
        ("<select name=s multiple><option>a</select><select name=t size=3><option>a</select>", "", ""),
        ("<select name=s multiple><option selected>a<option>b<option>c</select>", given("s", "b", "c"), "s=b&s=c"),
        (BOXES, "", "c=a"),
        (BOXES, given("c", "b"), "c=b"),
        (BOXES, given("c", "a", "b"), "c=a&c=b"),
        ("<input type=checkbox name=c>", given("c", "True"), "c=on"),
        (FLAG, given("f", "False"), "f=0"),
        (FLAG, given("f", "True"), "f=0&f=1"),
        (RADIOS, "", "r=a"),
        (RADIOS, given("r", "Big"), "r=b"),
        ("<textarea name=t>\na\n&lt;b></textarea>", "", "t=a%0D%0A%3Cb%3E"),
        ("<textarea name=t>a</textarea>", given("t", "é &amp;"), "t=%C3%A9+%26"),
        ("<input name=a value=x>", '<Input Name="a"/>', "a="),
        (
            "<fieldset disabled><legend><input name=a></legend><input name=b></fieldset><input name=c disabled>",
            "",
            "a=",
        ),
        ("<input type=reset name=a><button type=button name=b></button><input value=x>", "", ""),
        ("<input name=a form=other><input type=hidden name=_charset_>", "", "_charset_=UTF-8"),
        (BUTTONS, "", "b=1"),
        ("<template><input name=a></template><noscript><input name=b><button name=c></button></noscript>", "", ""),
        (
            "<noscript><input name=b><button name=c value=1></button></noscript>",
            given("b", "x") + given("c"),
            "b=x&c=1",
        ),
        ("<input type=submit name=go>", "", "go=Submit"),
        ("<input type=range name=r max=10><input type=color name=c>", "", "r=5&c=%23000000"),
        (f"{BUTTONS}<button name=go value=Find></button>", '<Input Name="go"/>', "go=Find"),
        ("<input type=image name=go>", "", "go.x=0&go.y=0"),
        ("<input type=image name=go><input type=image name=to>", '<Input Name="to"/>', "to.x=0&to.y=0"),
    ],
)
def test_fields(fields, inputs, query):
    result = submit(f"<form action=/s>{fields}</form>", inputs)
    assert (result.targets[1:], result.errors, result.warnings) == ([f"/s?{query}".rstrip("?")], [], [])


@pytest.mark.parametrize(
    ("page", "form", "target"),
    [
        ("<input name=a form=f><form id=f action=/s><input name=b></form><input name=c>", "", "/s?a=&b="),
        ("<table><form action=/s><tr><td><input name=a></tr></form><tr><td><input name=b></table>", "", "/s?a="),
        ("<form action=/s><div><form action=/inner><input name=a></div></form>", "", "/s?a="),
        (f"<form action=/s>{BUTTONS}</form>", 'Click="#two"', "/other?b=2"),
        ("<form id=f method=post></form><button form=f formmethod=get formaction=/s name=b>", "", "/s?b="),
        ("<noscript><form action=/s><input name=a></form></noscript>", "", "/s?a="),
        (
            "<base href=/web/2020/http://a.test/x/><form action='..\\img\\p'></form>",
            "",
            "/web/2020/http://a.test/img/p",
        ),
        ("<base href=/b/><form action='s?old=1#top'><input name=a></form>", "", "/b/s?a="),
    ],
)
def test_owners_and_actions(page, form, target):
    assert submit(page, form=form).targets[1:] == [target]


def test_a_choice_not_offered_is_an_error_and_an_unknown_field_a_warning():
    refused = submit(f"<form>{SELECT}</form>", given("s", "No"))
    assert (refused.targets, "It offers '', '1', 'Two words'" in refused.errors[0]) == (["/"], True)
    warned = submit("<form><input name=query></form>", given("quer", "x"), 'Css="form"')
    assert (warned.targets[1], "no field quer" in warned.warnings[0]) == ("/?query=&quer=x", True)


def test_multipart():
    page = "<form method=post enctype=multipart/form-data><input name=a><input type=file name=f></form>"
    fetch = submit(page, given("a", 'é"--')).fetches[1]
    message = message_from_bytes(f"Content-Type: {fetch.headers[0][1]}\r\n\r\n{fetch.body}".encode("latin-1"))
    parts = [(part["Content-Disposition"], part.get_payload(decode=True).decode()) for part in message.get_payload()]
    assert parts == [('form-data; name="a"', 'é"--'), ('form-data; name="f"; filename=""', "")]


@pytest.mark.parametrize(
    ("inputs", "sent"),
    [
        (given("s", each=True), [("1", "a"), ("Two words", "a")]),
        (given("s", "1") + given("r", "b", "a", each=True), [("1", "b"), ("1", "a")]),
        (given("s", each=True) + given("r", each=True), [(s, r) for s in ("1", "Two words") for r in "ab"]),
    ],
)
@pytest.mark.parametrize(
    "shape", ["<Region Name='All'>{link}<Record Name='R' Css='li'>", "<Region Name='All'><Record Name='R'>{link}"]
)
def test_each_sends_the_form_once_for_each_value_or_option(shape, inputs, sent):
    link = f'<Mapping><Link Type="Form"><Form>{inputs}</Form></Link></Mapping>'
    rule = shape.format(link=link) + '<Item Name="s" Input="s"/><Item Name="got"/></Record></Region>'
    form = f"<form method=post>{SELECT}{RADIOS}</form>"
    result = simulate(rule, lambda fetch: f"<li>{dict(parse_qsl(fetch.body))}" if fetch.body else form)
    assert result.tree["All"] == [{"s": s, "got": str({"s": s, "r": r})} for s, r in sent]


def paged(next_link, pages, record='Css="li"', item=""):
    rule = f'<Region Name="All">{next_link}<Record Name="R" {record}><Item Name="v" {item}/></Record></Region>'
    result = simulate(rule, pages)
    assert (result.errors, result.warnings) == ([], [])
    return [entry["v"] for entry in result.tree["All"]], result.fetches


@pytest.mark.parametrize("quote", ["'", "&#39;", "%27"])
def test_a_postback_sends_this_pages_state_and_no_button(quote):
    def pages(fetch):
        number = int(dict(parse_qsl(fetch.body or "")).get("__EVENTARGUMENT", "1")[-1])
        pager = f"""<a href="javascript:__doPostBack('grid','Page${number + 1}')">x</a>""".replace("'", quote)
        return f"""<form method=post><input type=hidden name=__EVENTTARGET><input type=hidden name=__VIEWSTATE
          value="s+{number}"><input type=submit name=go><li>{number}</li>{pager * (number < 3)}</form>"""

    values, fetches = paged('<Next><Link Type="Dynamic"><Locator Type="ByPath" Css="a"/></Link></Next>', pages)
    assert values == ["1", "2", "3"]
    assert [parse_qsl(fetch.body) for fetch in fetches[1:]] == [
        [("__EVENTTARGET", "grid"), ("__VIEWSTATE", f"s+{n}"), ("__EVENTARGUMENT", f"Page${n + 1}")] for n in (1, 2)
    ]


@pytest.mark.parametrize(
    "link",
    [
        '<Link Type="Form"><Form Click=".next"/></Link>',
        '<Link Type="Dynamic"><Locator Type="ByPath" Css=".next"/></Link>',
    ],
)
def test_paging_by_a_button_ends_when_it_is_disabled(link):
    def pages(fetch):
        number = int((fetch.body or "1")[-1])
        return f"""<li>{number}</li><form method=post><button name=p value=0></button>
          <button class=next name=p value={number + 1} {"disabled" * (number == 3)}></button></form>"""

    assert paged(f"<Next>{link}</Next>", pages)[0] == ["1", "2", "3"]


@pytest.mark.parametrize("end", [None, "", False])
def test_json_cursors(end):
    link = '<Next><Link Type="Dynamic" Template="/?after={value}"><Locator Type="ByJson" Json="next"/></Link></Next>'
    pages = {"/": ([1], "a+/=&"), "/?after=a%2B%2F%3D%26": ([2], 0), "/?after=0": ([3], end)}
    sources = {target: json.dumps({"hits": hits, "next": cursor}) for target, (hits, cursor) in pages.items()}
    values, fetches = paged(link, sources, 'Json="hits"', 'As="Integer"')
    assert (values, list(map(target_of, fetches))) == ([1, 2, 3], list(pages))


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        (None, r"\"\u00e9\"&\n{q}"),
        ("Application/X-WWW-Form-Urlencoded", "%22%C3%A9%22%26%0A%7Bq%7D"),
        ("text/xml", "&quot;é&quot;&amp;\n{q}"),
    ],
)
def test_a_param_is_escaped_for_its_place(content_type, body):
    header = f'<Header Name="Content-Type">{content_type}</Header>' if content_type else ""
    link = f'<Link Type="Static">/s?q={{q}}<Header Name="X-Q">{{q}}</Header>{header}<Body>{{q}}</Body></Link>'
    fetch = follow(link, "x", params={"q": '"é"&\n{q}'}).fetches[1]
    assert target_of(fetch) == "/s?q=%22%C3%A9%22%26%0A%7Bq%7D"
    assert dict(fetch.headers) == {"X-Q": '"é"& {q}', "Content-Type": content_type or "application/json"}
    assert fetch.body.encode("latin-1").decode() == body


def test_a_template_keeps_site_text_inside_its_place():
    link = '<Link Type="Dynamic" Template="/p/{value}/x"><Locator Type="ByPath" Css="b"/></Link>'
    assert follow(link, "<b>../a?b#{q}</b>").targets[1] == "/p/..%2Fa%3Fb%23%7Bq%7D/x"
