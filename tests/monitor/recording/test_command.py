"""`wiccap test`, as users run it. Every replay is made with the site gone, or shows that it asked for nothing."""

import json
import random
import shutil
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from support import QUICK, REPOSITORY, Reply, Site, command, redirect

SHOP = """<Wiccap Name="Shop" Url="{url}/"><Param Name="q"/>
<Item Name="heading" Css="h1"/>
<Region Name="Books" Next="a.next"><Record Name="Book" Css="li">
  <Item Name="title" Css="a"/>
  <Item Name="price" Follow="a" Css=".price" As="Decimal"/>
  <Section Name="details" Follow="a"><Item Name="blurb" Begin="&lt;pre&gt;" End="&lt;/pre&gt;" TagFilter="Off"/></Section>
</Record></Region>
<Region Name="Hits">
  <Mapping><Link Type="Form"><Form><Input Name="q">{{q}}</Input><Input Name="in" Each="True"/></Form></Link></Mapping>
  <Record Name="Hit" Css="p"><Item Name="text"/></Record>
</Region></Wiccap>"""


def shop_pages():
    def search(request):
        page = f"<p>{request.body.decode()} é</p>".encode("latin-1")
        return Reply(page, headers={"Content-Type": "text/html; charset=latin-1"})

    form = "<form method=post action=/find accept-charset=latin1><input name=q><select name=in><option>new<option>old</select></form>"
    return {
        "/": f"<h1>Shop</h1><li><a href=/b/1>Emma</a><li><a href=/moved>Kim</a></li><a class=next href=/?p=2>More</a>{form}",
        "/?p=2": "<li><a href=/gone>Lost</a><li><a href=/b/3>Ulysses</a>",
        "/moved": redirect("/b/2"),
        "/find": search,
        **{f"/b/{n}": f"<b class=price>{n}.50</b><i>{n}9</i><pre>Book\r\n{n}</pre>" for n in (1, 2, 3)},
    }


def wiccap_test(folder, *arguments, rule="shop.xml", env=None):
    done = command("wiccap", "test", rule, *arguments, *(QUICK if "--record" in arguments else ()), cwd=folder, env=env)
    assert "Traceback" not in done.stderr, done.stderr
    return SimpleNamespace(code=done.returncode, text=done.stdout + done.stderr)


def recorded(folder, rule, *arguments, env=None):
    (folder / "shop.xml").write_text(rule)
    done = wiccap_test(folder, "--record", *arguments, env=env)
    assert done.code == 0, done.text
    return next(iter(json.loads((folder / "shop.recording/expected.json").read_text()).values()))


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder, site = tmp_path_factory.mktemp("original"), Site(shop_pages())
    recorded(folder, SHOP.format(url=site.url), "-a", "q=thé")
    yield folder, site
    site.close()


@pytest.fixture
def shop(original, tmp_path):
    folder, site = original
    site.pages, site.seen = shop_pages(), []
    return SimpleNamespace(folder=shutil.copytree(folder, tmp_path / "clone"), site=site, url=site.url)


def test_the_expected_output_is_that_of_a_run(shop):
    command("wiccap", "run", "shop.xml", *QUICK, "-a", "q=thé", "-a", "out=out.json", cwd=shop.folder)
    expected = json.loads((shop.folder / "shop.recording/expected.json").read_text())
    assert expected == json.loads((shop.folder / "out.json").read_text())
    assert [book["price"] for book in expected["Shop"]["Books"]] == [1.5, 2.5, None, 3.5]
    assert expected["Shop"]["Hits"] == [{"text": "q=th%E9&in=new é"}, {"text": "q=th%E9&in=old é"}]


def test_a_replay_needs_no_network_no_scrapy_and_no_particular_line_ends(shop):
    for path in filter(lambda path: path.is_file(), (shop.folder / "shop.recording").rglob("*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    script = "import sys; sys.modules['scrapy'] = None; from wiccap_scrapy.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "test", "shop.xml"], cwd=shop.folder, capture_output=True)
    assert (done.returncode, done.stderr, shop.site.seen) == (0, b"shop.xml: passed, 7 pages (1 failed).\n", [])


def test_a_difference_names_node_url_and_values_until_it_is_accepted(shop):
    edit(shop.folder / "shop.xml", '".price"', '"i"')
    done = wiccap_test(shop.folder)
    assert done.code == 1 and "3 differences" in done.text
    assert f"Shop/Books/Book[2]/price on {shop.url}/b/2\n  expected: 2.5\n  got:      29.0\n" in done.text
    assert [wiccap_test(shop.folder, *flags).code for flags in (["--accept"], [])] == [0, 0]
    assert '"price": 29' in (shop.folder / "shop.recording/expected.json").read_text() and not shop.site.seen


def test_a_lost_record_is_one_difference(shop):
    edit(shop.folder / "shop.xml", 'Css="li"', "XPath=\"//li[not(a='Emma')]\"")
    done = wiccap_test(shop.folder)
    assert done.code == 1 and "1 difference." in done.text
    assert f'Book[1] on {shop.url}/\n  expected: {{"title": "Emma"' in done.text and "got:      nothing" in done.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('Name="heading"', 'Name="heading" Url="/about"', "/about , which is not recorded"),
        ("{q}", "other", "The URL was recorded with another body"),
        ('Css="h1"', 'Css="h9"', "never matched"),
    ],
)
def test_a_rule_that_lacks_a_page_or_fails_a_check_is_not_accepted(shop, old, new, message):
    edit(shop.folder / "shop.xml", old, new)
    before, done = files(shop.folder), wiccap_test(shop.folder, "--accept")
    assert (done.code, message in done.text, files(shop.folder)) == (1, True, before), done.text


def test_each_rule_is_tested_though_one_has_no_usable_recording(shop):
    damage = {
        "later": ("recording.json", '"version": 1', '"version": 2', "Upgrade"),
        "merged": ("expected.json", '"Shop"', "<<<<<<< HEAD", "not valid JSON"),
        "outside": ("recording.json", '"page": "', '"page": "../', "is not the name of a page"),
        "pageless": ("recording.json", '"page": "', '"page": "x', "No such file"),
    }
    for name, (file, old, new, _) in damage.items():
        shutil.copy(shop.folder / "shop.xml", shop.folder / f"{name}.xml")
        edit(shutil.copytree(shop.folder / "shop.recording", shop.folder / f"{name}.recording") / file, old, new)
    shutil.copy(shop.folder / "shop.xml", shop.folder / "none.xml")
    done = wiccap_test(shop.folder, *damage, "shop.xml", rule="none.xml")
    messages = ["none.xml has no recording", *(entry[3] for entry in damage.values()), "shop.xml: passed"]
    assert done.code == 2
    assert all(message in line for message, line in zip(messages, done.text.splitlines(), strict=True)), done.text


def test_recording_again_gives_the_same_files_and_a_bad_moment_changes_none(shop):
    (shop.folder / "shop.recording/NOTES.md").write_text("Mine")
    before = files(shop.folder)
    assert (wiccap_test(shop.folder, "--record").code, files(shop.folder)) == (0, before)
    shop.site.pages["/b/3"] = Reply("Busy", 503)
    done = wiccap_test(shop.folder, "--record")
    assert (done.code, "/b/3 : HTTP 503" in done.text, files(shop.folder)) == (1, True, before)


def test_no_secret_or_cookie_is_stored_and_none_is_needed(serve, tmp_path):
    password, key, session = 'p&ss "wörd"', "k3y/Of+Mine", "a81f3c09d2e4"

    def sign_in(request):
        if request.form.get("password") != password:
            return "<form method=post><input name=user><input type=password name=password></form>"
        return redirect("/", Set_Cookie=f"sid={session}")

    def home(request):
        if request.headers["Cookie"] != f"sid={session}":
            return redirect("/in")
        return f"<h1>Your key is {key}</h1><a href='/orders;s={session}?k={quote(key, safe='')}'>Orders</a><script>p = {json.dumps(password)}</script>"

    site = serve({"/in": sign_in, "/": home, "*": lambda request: f"<p>{request.query['k'] == key}</p>"})
    rule = f"""<Wiccap Name="T" Url="{site.url}/"><Login Url="/in"><Form><Input Name="user">ann</Input>
    <Input Name="password">{{env:PASSWORD}}</Input></Form></Login><Item Name="heading" Css="h1"/>
    <Item Name="orders" Follow="a" Css="p"/><Item Name="api" Url="/api?k={{env:KEY}}" Css="p"/></Wiccap>"""
    tree = recorded(tmp_path, rule, env={"PASSWORD": password, "KEY": key})
    assert tree == {"heading": "Your key is ***", "orders": "True", "api": "True"}
    before = files(tmp_path)
    assert [part for part in ("k3y", "Mine", "p&ss", session) if part in str(before)] == []
    assert wiccap_test(tmp_path).code == 0
    done = wiccap_test(tmp_path, "--record", env={"PASSWORD": "mistaken", "KEY": key})
    assert (done.code, "The login failed" in done.text, files(tmp_path)) == (1, True, before)


def test_a_saved_site_replays_in_another_place_with_or_without_the_site(tmp_path):
    here = tmp_path / "my rules"
    shutil.copytree(REPOSITORY / "examples/bookshop", here / "site")
    edit(here / "site/index.html", "</body>", "<a id=out href=../other.html>Out</a></body>")
    rule = """<Wiccap Name="T" Url="site"><Item Name="out" Follow="#out" Optional="True"/><Region Name="Pages">
    <Record Name="Page" Css="a[href*=categories]"><Item Name="url" Type="Link"/><Item Name="title" Follow=":scope" Css="title"/></Record></Region></Wiccap>"""
    tree = recorded(here, rule)
    assert (
        tree["Pages"][0]["url"] == "file:///site/categories/adventure.html" and "Adventure" in tree["Pages"][0]["title"]
    )
    assert tmp_path.name not in str(files(here / "shop.recording"))
    there = here.rename(tmp_path / "elsewhere")
    assert wiccap_test(tmp_path, rule="elsewhere/shop.xml").code == 0
    shutil.rmtree(there / "site")
    assert wiccap_test(there).code == 0


def test_a_page_limit_reaches_every_level_and_replays(serve, tmp_path):
    def page(request):
        links = "".join(
            f"<li><a href={request.path.rstrip('/')}/{n}?{request.query.get('p', '')}>{n}</a></li>" for n in range(30)
        )
        return (
            None
            if request.path == "/0"
            else f"<h1>{request.path}</h1>{links}<a id=next href=/?p={len(site.seen)}>Next</a>"
        )

    site = serve({"*": page})
    rule = f"""<Wiccap Name="T" Url="{site.url}/"><Region Name="A" Next="#next"><Record Name="a" Css="li">
    <Region Name="B" Follow="a"><Record Name="b" Css="li"><Section Name="C" Follow="a"><Item Name="leaf" Follow="li a" Css="h1"/>
    </Section></Record></Region></Record></Region></Wiccap>"""
    tree = recorded(tmp_path, rule, "--max-pages", "8")
    assert len(site.targets) == 8 and len(tree["A"]) == 90
    assert (tree["A"][1]["B"][0]["C"], tree["A"][1]["B"][29]["C"]) == ({"leaf": "/1/0/0"}, {"leaf": None})
    done = wiccap_test(tmp_path)
    assert (done.code, "left out by --max-pages" in done.text, len(site.targets)) == (0, True, 8)


def test_a_rendered_page_replays_with_no_browser(serve, require, tmp_path):
    require(shutil.which("chromium"), "chromium")
    site = serve(
        {
            "/": "<body><script>document.body.append(Object.assign(document.createElement('h1'), {textContent: 6 * 7}))</script>"
        }
    )
    rule = f'<Wiccap Name="T" Url="{site.url}/" Render="True" WaitFor="h1"><Item Name="v" Css="h1"/></Wiccap>'
    assert recorded(tmp_path, rule) == {"v": "42"}
    assert wiccap_test(tmp_path, env={"PATH": ""}).code == 0


@pytest.mark.parametrize("seed", range(30))
def test_any_one_changed_value_is_reported_at_its_place(original, seed):
    from wiccap_scrapy import load_rule
    from wiccap_scrapy.monitor.recording import folder as stored
    from wiccap_scrapy.monitor.recording.differences import differences
    from wiccap_scrapy.monitor.recording.replay import replay

    rng, folder = random.Random(seed), original[0] / "shop.recording"
    result, expected = replay(load_rule(original[0] / "shop.xml"), stored.load(folder)), stored.load_expected(folder)
    number, name = rng.randrange(4), rng.choice(["title", "price"])
    expected["Shop"]["Books"][number][name] = rng.choice(["", "1.5", True, 0, [], {}])
    assert [found.node for found in differences(result.plan.root, expected, result.located, "")] == [
        f"Shop/Books/Book[{number + 1}]/{name}"
    ]
