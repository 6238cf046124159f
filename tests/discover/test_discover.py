"""Discovery and the rules that it gives, with the real engine and no process."""

import json
from collections import Counter
from urllib.parse import urlsplit

import pytest

from support import REPOSITORY, made_up_sites
from support.discovery import HOST, discovered, run
from wiccap_scrapy.discover.report import report
from wiccap_scrapy.discover.sample import DiscoveryError
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.writer import write_rule


def in_folder(folder):
    def read(target):
        path = folder / urlsplit(target).path.lstrip("/")
        path = path / "index.html" if path.is_dir() else path
        return Page.from_bytes(HOST, path.read_bytes()).source if path.is_file() else None

    return read


def lines(value, above=()):
    """For each object, its own values after those of its ancestors."""
    if isinstance(value, list):
        for entry in value:
            yield from lines(entry, above)
    elif isinstance(value, dict):
        plain = (each for entry in value.values() for each in (entry if isinstance(entry, list) else [entry]))
        own = (*above, *(str(each) for each in plain if each is not None and not isinstance(each, dict | list)))
        yield own
        for entry in value.values():
            yield from lines(entry, own)


def missing(chains, tree):
    found = ["\n".join(line) for line in lines(tree)]
    return [chain for chain in chains if not any(all(str(value) in line for value in chain) for line in found)]


@pytest.mark.parametrize("name", ["bbc", "bookshop", "factbook", "proceedings"])
def test_the_stand_in_sites_give_what_their_bundled_rules_give(name):
    read = in_folder(REPOSITORY / "examples" / name)
    found, _ = discovered(read)
    expected = (REPOSITORY / "tests" / "expected" / f"{name}.json").read_text(encoding="utf-8")
    chains = [line for line in lines(json.loads(expected.replace("SITE", HOST))) if line]
    tree = run(found, read).tree
    assert len(chains) >= 20
    assert missing(chains, tree) == []
    assert "stand-in" not in json.dumps(tree)  # The footer.
    assert found.warnings == ()


def test_subsections_are_under_their_section_and_only_there():
    read = in_folder(REPOSITORY / "examples" / "bbc")
    done = run(discovered(read)[0], read)
    assert missing([("World", "Asia-Pacific", "Typhoon closes island ports")], done.tree) == []
    assert max(Counter(done.targets).values()) == 1
    assert "/index.html" not in done.targets  # Each section ends with a link to it, in a block like a story's.


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("kind", ["shop", "blog", "directory", "sayings", "glossary", "store", "price_lists"])
def test_made_up_sites_are_read_once_by_one_route(kind, seed):
    site = getattr(made_up_sites, kind)(seed)
    found, asked = discovered(site.pages.get)
    done = run(found, site.pages.get)
    assert missing(site.chains, done.tree) == []
    assert set(site.leaves) <= set(done.targets)
    assert max(Counter(done.targets[1:]).values()) == 1  # An index may list the start page too.
    assert not [target for target in done.targets if target.startswith(("/tag/", "/about")) or "sort=" in target]
    assert len(asked) == len(set(asked)) <= 60
    assert not [target for target in asked if target.startswith(("/logout", "/cart")) or target.endswith(".pdf")]
    assert not [text for text in ("All rights", "Log out", "/cart", "related") if text in json.dumps(done.tree)]


def test_a_start_inside_the_site_has_all_pages_of_its_own_list():
    site = made_up_sites.shop()
    found, _ = discovered(site.pages.get, "/category/tea")
    done = run(found, site.pages.get, "/category/tea")
    assert missing([chain[1:] for chain in site.chains if chain[0] == "Tea"], done.tree) == []
    assert max(Counter(done.targets[1:]).values()) == 1


def test_where_skips_the_other_categories():
    site = made_up_sites.shop()
    done = run(discovered(site.pages.get)[0], site.pages.get, where="category=Tea")
    assert {urlsplit(target).path for target in done.targets if "/category/" in target} == {"/category/tea"}


@pytest.mark.parametrize("max_pages", [1, 2, 3, 5, 8, 13])
def test_a_small_budget_is_kept_to_and_reported(max_pages):
    site = made_up_sites.shop()
    found, asked = discovered(site.pages.get, max_pages=max_pages)
    assert len(asked) <= max_pages
    assert any("--max-pages" in warning for warning in found.warnings)
    run(found, site.pages.get)


def test_a_dead_link_is_a_warning():
    site = made_up_sites.blog()
    del site.pages[site.leaves[0]]
    found, _ = discovered(site.pages.get)
    assert [warning for warning in found.warnings if site.leaves[0] in warning and "404" in warning]


@pytest.mark.parametrize(
    "page", ["<p>Nothing here.", "<div id=app></div><script>go()</script>", "<a href='http://['>x</a>"]
)
def test_a_site_with_no_list_is_refused(page):
    with pytest.raises(DiscoveryError, match="Found no list"):
        discovered({"/": page}.get)


def test_site_text_stays_text_in_the_report():
    attack = "<script>alert(1)</script>"
    shown = attack.replace("<", "&lt;")
    rows = "".join(f"<li><a href='/p/{n}{shown}'>{shown} {n}</a></li>" for n in range(4))
    pages = {"/": f"<ul>{rows}</ul>"} | {f"/p/{n}{attack}": f"<h1>{shown} {n}</h1><b>{n}</b>" for n in range(4)}
    found, _ = discovered(pages.get, name=attack)
    page = Page(HOST, report(found, write_rule(found.rule)))
    assert f"{attack} 2" in [cell.text for cell in page.root.select("td")]
    assert not page.root.select("script, link, img, [src], a:not([href^='#'])")


@pytest.mark.slow
def test_the_python_module_index(require):
    folder = require("/usr/share/doc/python3.11/html/py-modindex.html", "python3.11-doc").parent
    read = in_folder(folder)
    found, _ = discovered(read, "/py-modindex.html")
    tree = run(found, read, "/py-modindex.html").tree
    index = Page(HOST, read("/py-modindex.html")).root
    names = [code.text for code in index.select("table.modindextable code")]
    records = next(iter(tree.values()))
    assert [record["title"] for record in records] == names
    assert sum(bool(record["details"] and record["details"]["text"]) for record in records) == len(
        index.select("table.modindextable a")
    )
    assert missing([("glob", "Unix style pathname pattern expansion", "glob.iglob(pathname")], tree) == []


@pytest.mark.parametrize("start", ["/c3ref/intro.html", "/c3ref/funclist.html"])
def test_the_sqlite_c_reference(require, start):
    read = in_folder(require("/usr/share/doc/sqlite3/c3ref/intro.html", "sqlite3-doc").parents[1])
    found, _ = discovered(read, start)
    done = run(found, read, start)
    names = [link.text for link in Page(HOST, read("/c3ref/funclist.html")).root.select(".columns a")]
    chains = [(name,) for name in names]
    chains.append(("sqlite3_blob_read", "Read Data From A BLOB Incrementally", "int iOffset", "caller-supplied buffer"))
    if "intro" in start:
        chains += [("List Of Constants", "SQLITE_OPEN_READONLY"), ("List Of Objects", "sqlite3_stmt", "typedef")]
    assert len(names) > 250
    assert missing(chains, done.tree) == []
    assert "Choose any three" not in json.dumps(done.tree)  # The banner.


@pytest.mark.parametrize("menu_tag", ["nav", "div"])
def test_the_contents_few_links_come_before_a_menu_of_hundreds(menu_tag):
    menu = "".join(f"<li><a href='/topic/{n}'>Topic number {n}</a></li>" for n in range(300))

    def page(main):
        return f"<{menu_tag}><ul>{menu}</ul></{menu_tag}><main>{main}</main>"

    cards = "".join(f"<li><a href='/tea/{n}'>Tea {n}</a></li>" for n in range(4))
    pages = {"/": page(f"<ul>{cards}</ul>")}
    pages |= {f"/tea/{n}": page(f"<h1>Tea {n}</h1><p><b>Lot:</b> L-{n}7</p>") for n in range(4)}
    done = run(discovered(pages.get)[0], pages.get)
    assert missing([(f"Tea {n}", f"L-{n}7") for n in range(4)], done.tree) == []
    assert "Topic" not in json.dumps(done.tree)


def test_a_list_of_dead_links_is_not_data():
    links = "".join(f"<li><a href='/topic/{n}'>Topic number {n}</a></li>" for n in range(30))
    with pytest.raises(DiscoveryError, match="Found no list"):
        discovered({"/": f"<ul>{links}</ul>"}.get)


def test_a_tracker_gives_every_ticket_once_with_its_thread():
    site, tickets = made_up_sites.tracker()
    found, asked = discovered(site.pages.get, "/tickets")
    assert found.wider_view == f"{HOST}/tickets?show=all"
    assert not [target for target in asked if "sort=" in target or target.startswith(("/people", "/tickets/new"))]
    records = run(found, site.pages.get, "/tickets?show=all").tree["tickets"]
    assert [record["title"] for record in records] == [ticket["title"] for ticket in tickets]
    for record, ticket in zip(records, tickets, strict=True):
        assert record["details"]["body"] == ticket["body"]
        assert [(each["author"], each["text"]) for each in record["details"]["comments"]] == ticket["comments"]
        assert json.dumps(record).count(ticket["body"]) == 1


def test_a_filter_in_the_start_address_is_kept():
    site, _ = made_up_sites.tracker()
    site.pages["/tickets?show=open"] = site.pages["/tickets"]
    assert discovered(site.pages.get, "/tickets?show=open")[0].wider_view is None


def test_owners_are_not_mixed_with_their_projects():
    projects = [(["ann", "bo", "cy"][n % 3], f"tool-{n}") for n in range(12)]
    rows = "".join(
        f"<div class=row><a class=name href='/{owner}'>{owner}</a> / <a class=name href='/{owner}/{name}'>{name}</a>"
        f"<p>All about {name}</p></div>"
        for owner, name in projects
    )
    pages = {"/projects": f"<div>{rows}</div>"} | {f"/{owner}": f"<h1>{owner}</h1>" for owner, _ in projects}
    pages |= {f"/{owner}/{name}": f"<h1>{name}</h1><p><b>Size:</b> {name[5:]} MB" for owner, name in projects}
    records = run(discovered(pages.get, "/projects")[0], pages.get, "/projects").tree["projects"]
    assert [record["url"] for record in records] == [f"{HOST}/{owner}/{name}" for owner, name in projects]


def test_a_value_that_a_page_lacks_is_not_taken_from_a_related_product():
    def card(n):
        return f"<div class=product><a href='/p/{n}'>Kettle {n}</a><p class=price>$1{n}.00</p></div>"

    def page(n):
        offer = f"<p class=price>${n}.50</p>" * (n not in (3, 29))
        related = "".join(card((n + step) % 30) for step in (1, 2))
        return f"<h1>Kettle {n}</h1>{offer}<p><b>Lot:</b> L-{n}</p><aside>{related}</aside>"

    def listing(numbers, pager=""):
        return f"<div>{''.join(map(card, numbers))}</div>{pager}"

    pages = {"/": listing(range(15), "<a href='/?page=2'>Next</a>"), "/?page=2": listing(range(15, 30))}
    pages |= {f"/p/{n}": page(n) for n in range(30)}
    records = run(discovered(pages.get)[0], pages.get).tree["products"]
    assert "$28.50" in records[28]["details"].values()
    assert records[29]["details"]["price"] is None


def test_a_lead_story_above_the_list_is_one_of_its_records():
    def story(n):
        return f"<article><h2><a href='/s/{n}'>Story {n}</a></h2><p>What happened on day {n}</p></article>"

    def listing(numbers):
        return "<ol class=stories>" + "".join(f"<li>{story(n)}" for n in numbers) + "</ol>"

    first = f"<div id=lead>{story(0)}</div>{listing(range(1, 6))}<a href='/?page=2'>Next</a>"
    pages = {"/": first, "/?page=2": listing(range(6, 12))}
    pages |= {f"/s/{n}": f"<h1>Story {n}</h1><p><b>Desk:</b> D-{n}</p>" for n in range(12)}
    records = run(discovered(pages.get)[0], pages.get).tree["stories"]
    assert [record["title"] for record in records] == [f"Story {n}" for n in range(12)]


def notes(count=12, extra=lambda n: ""):
    """A list of notes on two pages, and the notes' own pages."""

    def listing(numbers):
        return "<ul>" + "".join(f"<li><a href='/note/{n}'>Note number {n}</a></li>" for n in numbers) + "</ul>"

    pages = {"/": listing(range(6)) + "<a href='/?page=2'>Next</a>", "/?page=2": listing(range(6, 12))}
    return pages | {f"/note/{n}": f"<h1>Note number {n}</h1><p><b>Lot:</b> L-{n}</p>{extra(n)}" for n in range(count)}


def test_pages_that_only_other_pages_link_to_are_a_warning():
    pages = notes(13, lambda n: f"<nav><a href='/note/{(n + 1) % 13}'>Later note</a></nav>")
    (warning,) = discovered(pages.get)[0].warnings
    assert "lack 1 page like" in warning
    assert f"{HOST}/note/12 " in warning


def test_pages_that_only_the_sitemap_has_are_a_warning():
    pages = notes(20) | {"/about/us": "<h2>About us</h2>"}
    entries = "".join(f"<url><loc>{HOST}{target}</loc></url>" for target in pages)
    pages["/sitemap.xml"] = f"<?xml version='1.0'?><urlset>{entries}</urlset>"
    (warning,) = discovered(pages.get)[0].warnings
    assert "lack 8 pages like" in warning


def test_a_link_to_a_listed_page_with_another_query_is_no_warning():
    pages = notes(extra=lambda n: f"<nav><a href='/note/{(n + 1) % 12}?from={n}'>Later note</a></nav>")
    assert discovered(lambda target: pages.get(target.partition("?from")[0]))[0].warnings == ()


def test_comments_are_known_without_english_names():
    def said(n):
        return [(f"Leser {n}{at}", f"Das habe ich am Tag {n}{at} auch so erlebt.") for at in range(n % 4)]

    def thread(n):
        entry = "<div class=beitrag><b>{}</b> <small>1{}.03.2024</small><p>{}</p></div>"
        return "<div>" + "".join(entry.format(name, n % 9, text) for name, text in said(n)) + "</div>"

    pages = notes(extra=thread)
    (records,) = run(discovered(pages.get)[0], pages.get).tree.values()
    for n, record in enumerate(records):
        assert [(each["author"], each["text"]) for each in record["details"]["comments"]] == said(n)


def test_a_value_in_other_markup_is_found_where_its_field_is_missing():
    stock = ["Sold out" if n % 3 == 0 else f"{n} in stock" for n in range(12)]
    pages = notes(extra=lambda n: f"<div class=x>{stock[n]}</div>" if n == 6 else f"<p><b>Stock:</b> {stock[n]}</p>")
    (records,) = run(discovered(pages.get)[0], pages.get).tree.values()
    assert [record["details"]["stock"] for record in records] == stock


def test_everything_also_keeps_what_the_list_shows_already():
    pages = notes()
    for everything, times in ((False, 1), (True, 2)):
        tree = run(discovered(pages.get, everything=everything)[0], pages.get).tree
        assert json.dumps(tree).count("Note number 7") == times


def test_a_wikis_editor_is_not_opened():
    pages = notes()
    pages["/"] = "<nav><a href='/wiki.php?id=start&do=edit'>Change this page</a></nav>" + pages["/"]
    assert not [target for target in discovered(pages.get, everything=True)[1] if "edit" in target]


def test_a_control_character_in_a_label_stays_out_of_the_rule():
    pages = notes(extra=lambda n: f"<p><b>Wei\x02ght:</b> {n + 2} kg</p>")
    (records,) = run(discovered(pages.get)[0], pages.get).tree.values()
    assert "9 kg" in json.dumps(records[7])
