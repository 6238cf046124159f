"""A login form that only its scripts can send."""

import json
import shutil

import pytest

from support import Reply, redirect

PASSWORD = 'p&ss "wörd"'
FORM = """<form action=/search><input name=q></form>
<form id=f action="javascript:void(0)"><input name=user><input type=password name=password>
<select name=realm><option value=1>Guests<option value=2>Staff</select><input type=checkbox name=stay>
<button disabled id=go>Go</button></form><script>
f.password.oninput = () => go.disabled = false;
f.onsubmit = async event => {
  event.preventDefault();
  const answer = await fetch("/api", {method: "POST", body: JSON.stringify(Object.fromEntries(new FormData(f)))});
  if (answer.ok) location = "/";
}</script>"""


@pytest.mark.parametrize("password", [PASSWORD, "mistaken"])
@pytest.mark.slow
def test_a_rendered_login_runs_the_forms_handlers(serve, crawl, require, password):
    require(shutil.which("chromium"), "chromium")

    def api(request):
        expected = {"user": "marmot", "password": PASSWORD, "realm": "2", "stay": "on"}
        return Reply(headers={"Set-Cookie": "sid=1"}) if json.loads(request.body) == expected else Reply("", 403)

    def home(request):
        return "<h1>Orders</h1>" if request.headers.get("Cookie") == "sid=1" else redirect("/in")

    site = serve({"/in": FORM, "/api": api, "/": home})
    run = crawl(
        f"""<Wiccap Name="T" Url="{site.url}/"><Login Url="/in" Render="True"><Form>
        <Input Name="user">marmot</Input><Input Name="password">{{env:PASSWORD}}</Input>
        <Input Name="realm">Staff</Input><Input Name="stay">True</Input>
        </Form></Login><Item Name="v" Css="h1"/></Wiccap>""",
        "-LDEBUG",
        env={"PASSWORD": password},
    )
    assert (run.code, run.tree["v"]) == ((0, "Orders") if password == PASSWORD else (1, None)), run.log
    assert ("/api failed: HTTP 403" in run.log) == (password != PASSWORD)
    assert (site.targets.count("/api"), password in run.log) == (1, False)
