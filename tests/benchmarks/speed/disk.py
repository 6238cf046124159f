"""The disk that a record takes in the journal, which holds a run's rows until it is over."""

from measuring import HERE
from shop import Shop, detail

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.reader import read_rule_file


def journal_bytes(workload, shop, path):
    plan = compile_rule(read_rule_file(HERE / f"{workload}.xml"), start_url="http://127.0.0.1:54321/list/1")
    journal = Journal(plan.first_task(), path)
    while tasks := journal.take(32):
        for task in tasks:
            kind, number = task.fetch.url.split("/")[-2:]
            source = (shop.listing if kind == "list" else detail)(int(number))
            journal.settle(task, step(plan, task, Page(task.fetch.url, source), journal))
    journal.close()
    return path.stat().st_size


def report(folder):
    for workload, shop in {"lists": Shop(300, 50), "details": Shop(200, 25)}.items():
        size = journal_bytes(workload, shop, folder / f"{workload}.sqlite")
        print(f"Journal, {workload}: {size / shop.records:.0f} bytes a record", flush=True)
