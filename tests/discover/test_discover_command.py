"""`wiccap discover` as users run it."""

import shutil

import pytest

from support import QUICK, REPOSITORY, command, folder_pages, made_up_sites
from wiccap_scrapy.discover.report import MARK


def discover(*arguments, cwd):
    return command("wiccap", "discover", *arguments, *QUICK, cwd=cwd)


def test_a_served_site_gives_a_rule_that_runs_and_a_report(serve, crawl, tmp_path):
    shop = made_up_sites.shop()
    site = serve({**shop.pages, "/robots.txt": "User-agent: *\nDisallow: /about"})
    done = discover(site.url, "-o", "shop.xml", "--max-pages", 30, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert f"[1/30] {site.url}" in done.stderr
    assert "SKU-" in done.stderr
    assert "warning" not in done.stderr
    assert len(site.targets) <= 30
    assert not {"/about", "/logout"} & set(site.targets)
    report = (tmp_path / "shop.html").read_text(encoding="utf-8")
    assert all(text in report for text in ("<svg", "/category/*", "/product/*", "SKU-"))
    run = crawl(tmp_path / "shop.xml")
    assert run.code == 0, run.log
    assert sum(len(category["category_page"]["products"]) for category in run.tree["categories"]) == len(shop.leaves)


@pytest.mark.slow
def test_the_c_reference_on_loopback(serve, crawl, require, tmp_path):
    site = serve(folder_pages(require("/usr/share/doc/sqlite3/c3ref/intro.html", "sqlite3-doc").parents[1]))
    done = discover(f"{site.url}/c3ref/intro.html", "-o", "c.xml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    run = crawl(tmp_path / "c.xml")
    assert run.code == 0, run.log
    assert "sqlite3_blob_read(sqlite3_blob *" in str(run.tree)


def test_a_page_that_records_share_is_previewed_apart(serve, crawl, tmp_path):
    site = serve(folder_pages(REPOSITORY / "examples" / "bookshop"))
    done = discover(site.url, cwd=tmp_path)
    assert (done.returncode, "warning" in done.stderr, list(tmp_path.iterdir())) == (0, False, []), done.stderr
    run = crawl(done.stdout)
    assert (run.code, "A Doll's House" in str(run.tree)) == (0, True), run.log


def test_all_keeps_the_values_that_a_list_and_its_pages_both_show(crawl, tmp_path):
    links = "".join(f"<li><a href='{n}.html'>Note number {n}</a>" for n in range(8))
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "index.html").write_text(f"<ul>{links}</ul>")
    for n in range(8):
        (tmp_path / "saved" / f"{n}.html").write_text(f"<h1>Note number {n}</h1><p><b>Lot:</b> L-{n}</p>")
    for times, flags in enumerate([[], ["--all"]], 1):
        done = discover("saved", "-o", f"{times}.xml", *flags, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert str(crawl(tmp_path / f"{times}.xml").tree).count("Note number 7") == times


def test_a_saved_site(crawl, tmp_path):
    shutil.copytree(REPOSITORY / "examples" / "factbook", tmp_path / "saved")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "r.html").write_text(MARK + "An earlier report")
    done = discover("saved", "-o", "rules/facts.xml", "--report", "out/r.html", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Kabul" in (tmp_path / "out" / "r.html").read_text(encoding="utf-8")
    run = crawl(tmp_path / "rules" / "facts.xml")
    assert (run.code, run.tree["countries"][3]["details"]["capital"]) == (0, "Tirana"), run.log


@pytest.mark.parametrize(
    "arguments",
    [
        ("-o", "saved/index.xml"),
        ("-o", "saved/notes.xml"),
        ("-o", "rule.html"),
        ("-o", "saved/countries/afghanistan.html", "--report", "r.html"),
        ("--report", "saved/notes.html"),
        ("--max-pages", "0"),
    ],
)
def test_no_page_is_overwritten(tmp_path, arguments):
    shutil.copytree(REPOSITORY / "examples" / "factbook", tmp_path / "saved")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    done = discover("saved", *arguments, cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_start_page_that_fails(serve, tmp_path):
    done = discover(serve({}).url, "-o", "rule.xml", cwd=tmp_path)
    assert (done.returncode, "404" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])
