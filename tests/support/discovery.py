"""Discovery on pages in memory, and a run of its rule."""

from dataclasses import replace
from types import SimpleNamespace

from support.simulation import simulate
from wiccap_scrapy.discover.discover import discover
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.writer import write_rule

HOST = "http://shop.test"


def discovered(read, start="/", **options):
    """The discovery, and the targets that it asked for."""
    asked = []

    def fetch(fetches):
        urls = [each.url for each in fetches]
        assert all(url.startswith(HOST + "/") for url in urls)
        asked.extend(targets := [url.removeprefix(HOST) for url in urls])
        sources = map(read, targets)
        return [Page(url, text) if text else NoPage("HTTP 404", 404) for url, text in zip(urls, sources, strict=True)]

    return discover(Fetch(HOST + start), SimpleNamespace(fetch=fetch), **options), asked


def run(found, read, start="/", **options):
    xml = write_rule(replace(found.rule, root=replace(found.rule.root, name="T")))
    children = xml[xml.index(">", xml.index("<Wiccap")) + 1 : xml.rindex("</Wiccap>")]
    done = simulate(children, lambda fetch: read(fetch.url.removeprefix(HOST)), root=f'Url="{HOST}{start}"', **options)
    assert (done.errors, done.failed_checks) == ([], []), xml
    return done
