"""The engine, journal and assembler in a loop with no Scrapy, for tests that need many pages or many orders."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.expecting import judged
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.page import Page


@dataclass
class Simulation:
    tree: dict
    items: list
    fetches: list
    errors: list
    warnings: list
    failed_checks: list

    @property
    def targets(self):
        return [target_of(fetch) for fetch in self.fetches]


def target_of(fetch):
    return urlsplit(fetch.url)._replace(scheme="", netloc="").geturl()


def simulate(children, pages, rng=None, root='Url="http://shop.test/"', **options):
    """`pages` maps a target to its source, or is a function of the fetch. Others are 404."""
    plan = compile_rule(parse_rule(f'<Wiccap Name="T" {root}>{children}</Wiccap>'), **options)
    journal, assembler = Journal(plan.first_task()), Assembler(plan)
    run = OfflineRun(plan)
    items, fetches, taken = [], [], []
    while taken := taken + journal.take(rng.randint(1, 6) if rng else 1):
        task = taken.pop(rng.randrange(len(taken)) if rng else 0)
        fetches.append(task.fetch)
        source = pages(task.fetch) if callable(pages) else pages.get(target_of(task.fetch))
        page = NoPage("HTTP 404", 404) if source is None else Page(task.fetch.url, source)
        outcome = run.settle(task, judged(plan, task, page))
        assert all(row.address >= task.address for row in outcome.rows)
        assert all(child.address > task.address for child in outcome.tasks)
        assert journal.settle(task, outcome)
        assert not journal.settle(task, outcome)
        assert all(mark in journal for mark in outcome.visits)
        frontier = journal.frontier()
        for release in (assembler.feed(journal.final_rows(frontier)), assembler.close_before(frontier)):
            for item in release:
                items.append(item)
                assembler.place(item["_path"], item)
    journal.close()
    assert assembler.tree() == Assembler(plan).build(run.rows), "An offline run must give what a crawl gives."
    tally = assembler.tally
    texts = (list(map(str, problems)) for problems in (tally.errors(), tally.warnings(), tally.failed_checks()))
    return Simulation(assembler.tree()["T"], items, fetches, *texts)
