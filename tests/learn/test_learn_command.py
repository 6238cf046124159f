import json
import os
import pty
import subprocess
import sys

import pytest

from support import BIN, QUICK, command, redirect

BOOKS = [("Emma", "9.50"), ("Persuasion", "7.25"), ("Ivanhoe", "12.00"), ("Kim", "4.75"), ("Dracula", "6.10")]
MORE = [("Middlemarch", "11.30"), ("Villette", "8.40"), ("Nostromo", "5.95")]


def listing(books, next_page=None):
    rows = "".join(f'<li class="book"><h3>{title}</h3><span class="price">{cost}</span></li>' for title, cost in books)
    more = f'<a rel="next" href="{next_page}">Next</a>' if next_page else ""
    return f'<h1>Catalogue</h1><ul id="books">{rows}</ul>{more}'


def detail(title, price, *tags):
    marked = "".join(f'<a class="tag">{tag}</a> ' for tag in tags)
    return f"<h1>{title}</h1><dl><dt>Price</dt><dd>{price}</dd></dl><p>{marked}</p>"


def records(books):
    return [{"title": title, "price": price} for title, price in books]


@pytest.fixture
def wiccap(tmp_path):
    (tmp_path / "list.html").write_text(listing(BOOKS))
    (tmp_path / "emma.html").write_text(detail("Emma", "9.50", "comedy", "romance"))
    (tmp_path / "kim.html").write_text(detail("Kim", "4.75", "spies"))
    return lambda *arguments: command("wiccap", *arguments, cwd=tmp_path)


@pytest.fixture
def learned(wiccap):
    def tree(page, *arguments):
        done = wiccap("learn", *arguments, "-o", "shop.xml")
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        return json.loads(wiccap("extract", "shop.xml", page).stdout)["shop"]

    return tree


def test_facts_of_a_page_with_a_repeated_name(learned):
    tree = learned("kim.html", "emma.html", "title=Emma", "price=9.50", "tags=comedy", "tags=romance")
    assert tree == {"title": "Kim", "price": "4.75", "tags": ["spies"]}


def test_records_are_recognised_unless_single_is_asked_for(learned, tmp_path):
    first = ("list.html", "list.html", "title=Emma", "price=9.50")
    assert learned(*first) == {"records": records(BOOKS)}
    assert learned(*first, "title=Kim", "price=4.75") == {"records": records(BOOKS)}
    assert learned(*first, "--single") == records(BOOKS)[0]
    assert "Emma" not in (tmp_path / "shop.xml").read_text()  # One example is no label for another.


def test_examples_file_with_a_bom_numbers_and_paths_from_either_folder(learned, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/emma.html").write_text(detail("Ivanhoe", "12.00"))
    text = '[{"page": "kim.html"}, {"page": "emma.html", "values": {"title": "Ivanhoe", "price": 12.00}}]'
    (tmp_path / "in/examples.json").write_text(text, encoding="utf-8-sig")
    assert learned("kim.html", "--examples", "in/examples.json") == {"title": "Kim", "price": "4.75"}
    assert 'Url="in/emma.html"' in (tmp_path / "shop.xml").read_text()


def test_a_rule_from_a_saved_page_runs_at_once(wiccap, crawl, tmp_path):
    (tmp_path / "emma.html").rename(tmp_path / "a {b} #1 100%.html")
    assert wiccap("learn", "a {b} #1 100%.html", "title=Emma", "-o", "rules/_new.xml").returncode == 0
    done = crawl(tmp_path / "rules/_new.xml")
    assert (done.code, done.tree) == (0, {"title": "Emma"})


def test_a_url_then_a_paged_crawl(wiccap, serve, crawl, tmp_path):
    site = serve({"/": listing(BOOKS, "/2"), "/2": listing(MORE)})
    before = set(tmp_path.iterdir())
    done = wiccap("learn", site.url + "/", "title=Emma", "price=9.50", "-o", "shop.xml")
    assert done.returncode == 0, done.stderr
    assert [seen.path for seen in site.seen] == ["/robots.txt", "/", "/2"]
    assert set(tmp_path.iterdir()) - before == {tmp_path / "shop.xml"}
    run = crawl(tmp_path / "shop.xml")
    assert (run.code, run.tree) == (0, {"records": records(BOOKS + MORE)})


def test_pages_that_cant_be_fetched_are_all_named(wiccap, serve, tmp_path):
    other = serve({"/": "<h1>Emma</h1>"}, host="127.0.0.2")
    site = serve({"/robots.txt": "User-agent: *\nDisallow: /private", "/moved": redirect(other.url + "/")})
    examples = [{"page": site.url + path, "values": {"title": "Emma"}} for path in ("/gone", "/private", "/moved")]
    (tmp_path / "e.json").write_text(json.dumps(examples))
    done = wiccap("learn", "--examples", "e.json", *QUICK)
    assert (done.returncode, done.stdout, other.seen) == (1, "", [])
    assert all(part in done.stderr for part in ("HTTP 404", "robots.txt", "Give that URL instead"))


def test_preview_is_printable_and_a_saved_page_needs_no_scrapy_or_rich(tmp_path):
    (tmp_path / "list.html").write_text(listing([BOOKS[0], ("Kim\x1b[2J[/bold]", "4.75"), *MORE]))
    arguments = [BIN / "wiccap", "learn", "list.html", "title=Emma", "price=9.50"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("<?xml")
    assert all(part in done.stderr for part in ("5 of 5", "Anchored on", "Css=", r"Kim\x1b[2J[/bold]"))
    assert not {"scrapy", "rich"} & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    screen, terminal = pty.openpty()
    subprocess.run(
        arguments, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=terminal, check=True, env={"COLUMNS": "150"}
    )
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert "Values" in shown
    assert r"Kim\x1b[2J[/bold]" in shown


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["emma.html", "title=Emmma"], 1, "nearest text is: 'Emma'"),
        (["emma.html"], 2, "Give a page and its values"),
        (["emma.html", "title"], 2, "NAME=VALUE"),
        (["emma.html", "title="], 2, "has no value"),
        (["emma.html", "_title=Emma"], 2, "can't name an Item"),
        (["none.html", "title=Emma"], 2, "There is no page none.html"),
        (["emma.html", "--examples", "e.json"], 2, "Leave out PAGE"),
        (["old.xml", "title=kept"], 2, "overwrite one of the inputs"),
    ],
)
def test_a_failure_keeps_the_old_rule(wiccap, tmp_path, arguments, code, message):
    (tmp_path / "old.xml").write_text("kept")
    done = wiccap("learn", *arguments, "-o", "old.xml")
    assert (done.returncode, (tmp_path / "old.xml").read_text()) == (code, "kept")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"page": }]', "e.json:1:11"),
        ('{"page": "emma.html"}', "a list of pages"),
        ('[{"page": "emma.html"}]', "has no example"),
        ('[{"page": "emma.html", "value": {}}]', "values"),
        ('[{"values": {"a": "b"}}]', 'entry 1 needs a "page"'),
        ('[{"page": "emma.html", "values": {"a": true}}]', "a should be a text"),
        ('[{"page": "emma.html", "values": {"a": "b", "a": "c"}}]', '"a" twice'),
        ('[{"page": "emma.html", "records": [{}]}]', "record 1 has no text"),
    ],
)
def test_a_malformed_examples_file(wiccap, tmp_path, text, message):
    (tmp_path / "e.json").write_text(text)
    done = wiccap("learn", "--examples", "e.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
