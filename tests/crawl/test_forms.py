"""Form links reach the server as a browser would send them."""

from support import Reply, redirect


def form_item(name, form):
    return f"""<Section Name="{name}"><Mapping><Link Type="Form">{form}</Link></Mapping>
      <Item Name="v" Css="h1"/></Section>"""


def test_a_get_form_replaces_the_query_and_leaves_out_disabled_fields(serve, crawl):
    page = "<form><input name=page value=2><input name=off value=1 disabled></form>"
    site = serve({"/s?page=1&old=x": page, "/s?page=2": "<h1>Two</h1>"})
    section = form_item("Next", '<Form Css="form"/>')
    run = crawl(f'<Wiccap Name="T" Url="{site.url}/s?page=1&amp;old=x">{section}</Wiccap>')
    assert (run.code, run.tree) == (0, {"Next": {"v": "Two"}}), run.log
    assert site.targets == ["/s?page=1&old=x", "/s?page=2"]


def test_latin_1_forms_carry_hidden_fields_the_clicked_button_and_cookies(serve, crawl):
    fields = """<input type=hidden name=token value="å1"><input name=q>
      <button name=do value=save>Save</button><button id=find name=do value=find>Find</button>"""
    page = f"<form id=p method=post action=/post>{fields}</form><form id=g action=/get>{fields}</form>"
    headers = {"Content-Type": "text/html; charset=iso-8859-1", "Set-Cookie": "visit=1"}
    site = serve(
        {
            "/": Reply(page.encode("latin-1"), headers=headers),
            "/post": redirect("/done", 303),
            "/done": "<h1>Posted</h1>",
            "/get": "<h1>Got</h1>",
        }
    )
    entry = '<Input Name="q">{q}</Input>'
    posted = form_item("Post", f'<Form Css="#p" Click="#find">{entry}</Form>')
    got = form_item("Get", f'<Form Css="#g">{entry}</Form>')
    run = crawl(f'<Wiccap Name="T" Url="{site.url}/"><Param Name="q"/>{posted}{got}</Wiccap>', "-aq=café ☃")
    assert (run.code, run.tree) == (0, {"Post": {"v": "Posted"}, "Get": {"v": "Got"}}), run.log
    seen = {request.path: request for request in site.seen}
    sent = "token=%E51&q=caf%E9+%26%239731%3B&do="
    assert (seen["/post"].method, seen["/post"].body.decode()) == ("POST", f"{sent}find")
    assert [seen["/post"].headers[name] for name in ("Content-Type", "Cookie", "Referer")] == [
        "application/x-www-form-urlencoded",
        "visit=1",
        f"{site.url}/",
    ]
    assert seen["/done"].method == "GET"
    assert seen["/get"].target == f"/get?{sent}save"
