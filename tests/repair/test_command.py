"""`wiccap repair`, from saved pages and from the samples of a real crawl."""

import json
import re
import shutil

import pytest

from support import QUICK, REPOSITORY, command

BOOKS = [
    ("Emma", "Jane Austen", "9780141439587"),
    ("Dracula", "Bram Stoker", "9780141439846"),
    ("The Time Machine", "H. G. Wells", "9780141439976"),
    ("Middlemarch", "George Eliot", "9780141439549"),
    ("Kim", "Rudyard Kipling", "9780141442372"),
    ("Walden", "Henry Thoreau", "9780140390445"),
]
RULE = """<!-- The whole shop. -->
<Wiccap Name="Shop" Url="{url}/">
  <Section Name="Shelf" Url="/shelf">
    <Region Name="Books" Next="a.next">
      <Mapping><Link Type="Form"><Form Css="#search"><Input Name="q">{{env:WORD}}</Input></Form></Link></Mapping>
      <Record Name="Book" Css="li.book">
        <Item Name="title" Css="a"/> <!-- As on the cover. -->
        <Section Name="more" Follow="a">
          <Item Name="author" Css=".by"/>
          <Item Name="isbn" Label="ISBN"/>
        </Section>
      </Record>
    </Region>
  </Section>
</Wiccap>
"""
ENV = {"WORD": "quartz-classics"}


def old_site():
    def results(seen):
        page = int(seen.query.get("page", 0))
        rows = "".join(
            f'<li class="book"><a href="/book/{n}">{BOOKS[n][0]}</a></li>' for n in range(3 * page, 3 * page + 3)
        )
        return f"<ul>{rows}</ul>" + '<a class="next" href="/search?q=x&page=1">Next</a>' * (page == 0)

    return {
        "/": '<a href="/about">About</a> <a href="/shelf">Our shelf</a>',
        "/shelf": '<form id="search" action="/search"><input name="q" placeholder="Keywords"></form>',
        "/search": results,
        **{
            f"/book/{n}": f'<h1>{t}</h1><p class="by">{a}</p><p><b>ISBN:</b> {i}</p>'
            for n, (t, a, i) in enumerate(BOOKS)
        },
    }


def new_site():
    def results(seen):
        assert seen.query.get("term") == ENV["WORD"] or "p" in seen.query
        page = int(seen.query.get("p", 0))
        rows = "".join(
            f'<div class="card"><a href="/cart">Buy</a><h3><a href="/p/{n}.html">{BOOKS[n][0]}</a></h3></div>'
            for n in range(3 * page, 3 * page + 3)
        )
        return f"<main>{rows}</main>" + '<a rel="next" href="/find?p=1">More</a>' * (page == 0)

    return {
        "/": '<a href="/about">About</a> <a href="/catalogue">Our shelf</a>',
        "/catalogue": '<form class="finder" action="/find"><input name="term" placeholder="Keywords"></form>',
        "/find": results,
        **{
            f"/p/{n}.html": f"<h2>{t}</h2><dl><dt>EAN</dt><dd>{i}</dd><dt>Written by</dt><dd>{a}</dd></dl>"
            for n, (t, a, i) in enumerate(BOOKS)
        },
    }


def test_a_whole_site_is_mended_level_by_level_from_the_last_good_run(serve, crawl, tmp_path):
    site = serve(old_site())
    rule = RULE.format(url=site.url)
    good = crawl(rule, env=ENV).tree
    assert len(good["Shelf"]["Books"]) == 6
    site.pages = new_site()

    done = command("wiccap", "repair", "rule.xml", *QUICK, "-o", "mended.xml", cwd=tmp_path, env=ENV)
    mended = (tmp_path / "mended.xml").read_text()
    assert done.returncode == 0 and "0 gone, 0 unsure" in done.stderr, done.stderr
    assert (tmp_path / "rule.xml").read_text() == rule
    assert "<!-- The whole shop. -->" in mended and "<!-- As on the cover. -->" in mended
    assert (
        "'Jane Austen' -> 'Jane Austen'" in done.stderr and '+          <Item Name="isbn" Label="EAN"/>' in done.stderr
    )
    assert "quartz" not in mended + done.stderr
    again = crawl(mended, env=ENV)
    assert (again.code, again.tree) == (0, good), again.log


@pytest.fixture
def pages(tmp_path):
    (tmp_path / "rule.xml").write_text(
        '<Wiccap Name="T" Url="old/0.html"><Item Name="author" Css=".by"/><Item Name="isbn" Label="ISBN"/></Wiccap>'
    )
    for folder, page in (
        ("old", '<h1>{0}</h1><p class="by">{1}</p><p><b>ISBN:</b> {2}</p>'),
        ("new", "<h1>{0}</h1><i>{1}</i>"),
    ):
        (tmp_path / folder).mkdir()
        for number, book in enumerate(BOOKS[:3]):
            (tmp_path / folder / f"{number}.html").write_text(page.format(*book))
    return [word for side in ("old", "new") for word in (f"--{side}", *(f"{side}/{n}.html" for n in range(3)))]


def test_a_node_that_is_gone_exits_1_and_the_proposal_is_still_written(pages, tmp_path):
    done = command("wiccap", "repair", "rule.xml", *pages, "-o", "deep/mended.xml", cwd=tmp_path)
    assert done.returncode == 1 and "gone      T/isbn" in done.stderr and "mended    T/author" in done.stderr
    given = command("wiccap", "extract", "deep/mended.xml", "new/2.html", cwd=tmp_path).stdout
    assert json.loads(given) == {"T": {"author": "H. G. Wells", "isbn": None}}
    assert 'Url="../old/0.html"' in (tmp_path / "deep/mended.xml").read_text()


def test_with_no_o_the_proposal_is_printed(pages, tmp_path):
    before = (tmp_path / "rule.xml").read_text()
    done = command("wiccap", "repair", *pages, "--", "rule.xml", cwd=tmp_path)
    assert '<Item Name="author" Css="i"/>' in done.stdout and (tmp_path / "rule.xml").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--old", "old/0.html", "old/1.html", "--new", "new/0.html"], "as many of each"),
        (["--old", "old/0.html", "--new", "new/9.html"], "There is no page new/9.html"),
        (["--old", "old/0.html", "--new", "new/0.html", "-o", "new/0.html"], "overwrite"),
        (["-a", "colour=red"], "colour"),
        ([], "No good run"),
    ],
)
def test_bad_usage(pages, tmp_path, arguments, message):
    done = command("wiccap", "repair", "rule.xml", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr, done.stderr


@pytest.mark.parametrize("name", ["bbc", "bookshop", "factbook", "proceedings"])
def test_a_saved_site_that_has_not_changed_needs_no_repair(tmp_path, name):
    shutil.copytree(REPOSITORY / "examples" / name, tmp_path / "new")
    old = REPOSITORY / "examples" / name
    done = command("wiccap", "repair", f"{name}.xml", "--old", old, "--new", "new", cwd=tmp_path)
    assert done.returncode == 0 and " 0 mended, 0 gone, 0 unsure" in done.stderr, done.stderr


def test_links_are_followed_in_saved_sites(tmp_path):
    old = REPOSITORY / "examples/bookshop"
    shutil.copytree(old, tmp_path / "new")
    for page in (tmp_path / "new").rglob("*.html"):
        page.write_text(page.read_text().replace('class="', 'class="v2').replace('id="', 'id="v2'))
    done = command("wiccap", "repair", "bookshop.xml", "--old", old, "--new", "new", "-o", "mended.xml", cwd=tmp_path)
    assert done.returncode == 0 and "\nmended " in done.stderr, done.stderr
    assert (
        command("wiccap", "run", "mended.xml", "-a", "start_url=new", "-a", "out=new.json", cwd=tmp_path).returncode
        == 0
    )
    tree = (tmp_path / "new.json").read_text().replace((tmp_path / "new").as_uri(), "")
    assert command("wiccap", "run", "bookshop.xml", "-a", "out=old.json", cwd=tmp_path).returncode == 0
    assert tree == (tmp_path / "old.json").read_text().replace(old.as_uri(), "")


def test_a_rule_of_patterns_gains_no_record_from_a_wider_region(tmp_path):
    shutil.copytree(REPOSITORY / "examples/bbc", tmp_path / "new")
    for page in (tmp_path / "new").rglob("*.html"):
        page.write_bytes(re.sub(rb'(?i)class="(\w+)"', rb'class="n-\1x"', page.read_bytes()))
    done = command(
        "wiccap",
        "repair",
        "bbc.xml",
        "--old",
        REPOSITORY / "examples/bbc",
        "--new",
        "new",
        "-o",
        "mended.xml",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert (
        command("wiccap", "run", "mended.xml", "-a", "start_url=new", "-a", "out=new.json", cwd=tmp_path).returncode
        == 0
    )
    tree = (tmp_path / "new.json").read_text().replace((tmp_path / "new").as_uri(), "SITE")
    assert json.loads(tree) == json.loads((REPOSITORY / "tests/expected/bbc.json").read_text())


def test_a_proposal_differs_from_its_rule_only_in_what_was_mended(tmp_path):
    rule = (
        """<Wiccap Version="1" Name='Café'>\r\n\r\n\t<Item Name="author"   Css='.by' /> <!-- <Item/> -->\r\n</Wiccap>"""
    )
    (tmp_path / "rule.xml").write_bytes(rule.encode("utf-16"))
    for name, kind in (("old.html", "by"), ("new.html", "writer")):
        (tmp_path / name).write_text(f'<h1>Emma</h1><p class="{kind}">Jane Austen</p><p>A novel.</p>')
    done = command(
        "wiccap", "repair", "rule.xml", "--old", "old.html", "--new", "new.html", "-o", "b.xml", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    proposal = (tmp_path / "b.xml").read_bytes().decode("utf-16")
    assert re.sub(r"'\w*\.writer'", "'.by'", proposal) == rule != proposal
