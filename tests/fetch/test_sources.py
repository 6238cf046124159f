"""What every page source that needs no process must do, and how a saved site stays in its folder."""

import pytest

from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.fetch.saved_site import NO_POST, NO_SUCH_FILE, SavedSite, SavedSites
from wiccap_scrapy.monitor.recording.model import Exchange, RecordedPage, Recording, request_id
from wiccap_scrapy.problems import Code

PAGES = {"a.html": "<p>First", "b.html": "<p>Second"}


@pytest.fixture
def root(tmp_path):
    for folder in ("site", "site/shelf", "site-2"):
        (tmp_path / folder).mkdir()
    for name, text in {**PAGES, "shelf/index.html": "<p>Shelf", "list?page=2": "<p>Two"}.items():
        (tmp_path / "site" / name).write_text(text)
    (tmp_path / "site-2" / "other.html").write_text("<p>Another site")
    (tmp_path / "site" / "linked.html").symlink_to(tmp_path / "site-2" / "other.html")
    return (tmp_path / "site").as_uri() + "/"


def recorded(root):
    answers = [RecordedPage(root + name, text, "html", "utf-8") for name, text in PAGES.items()]
    return Recording(root, {}, 0, {request_id(Fetch(each.url)): Exchange(each.url, "GET", each) for each in answers})


@pytest.mark.parametrize("source_at", [SavedSite, lambda root: SavedSites([root]), recorded])
def test_each_fetch_is_answered_in_its_order(root, source_at):
    source = source_at(root)
    second, missing, first = source.fetch([Fetch(root + name) for name in ("b.html", "none.html", "a.html")])
    assert (first.url, first.source, second.source) == (root + "a.html", "<p>First", "<p>Second")
    assert isinstance(missing, NoPage)
    assert isinstance(source.fetch([Fetch(root + "a.html", body="q=1")])[0], NoPage)
    assert source.fetch([]) == []


@pytest.mark.parametrize("link", ["../site-2/other.html", "%2E%2E/site-2/other.html", "linked.html"])
def test_a_saved_site_gives_nothing_from_outside_its_folder(root, link):
    for source in (SavedSite(root), SavedSites([root])):
        assert source.fetch([Fetch(root + link)])[0].code == Code.REQUEST_REFUSED


def test_a_saved_site_reads_folders_and_queries_as_they_were_saved(root):
    shelf, two = SavedSite(root).fetch([Fetch(root + "shelf"), Fetch(root + "list?page=2")])
    assert (shelf.url, shelf.source, two.source) == (root + "shelf/", "<p>Shelf", "<p>Two")


def test_a_saved_site_says_why_it_has_no_page(root):
    site = SavedSite(root, max_bytes=8)
    assert site.fetch([Fetch(root + name) for name in ("none.html", "a%00", "x" * 5000)]) == [NO_SUCH_FILE] * 3
    assert site.page(Fetch(root + "a.html", body="")) == NO_POST
    assert site.page(Fetch(root + "a.html")).source == "<p>First"
    assert site.page(Fetch(root + "b.html")).code == Code.PAGE_TOO_LARGE
