import pytest

from wiccap_scrapy import dump_rule, extract, parse_rule
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.repair.pages import repair_from_pages

URL = "http://shop.test/list"


class Repaired:
    def __init__(self, nodes, olds, news):
        self.news = news
        pairs = [(Page(URL, old), Page(URL, new)) for old, new in zip(olds, news, strict=True)]
        self.repair = repair_from_pages(parse_rule(f'<Wiccap Name="T" Url="{URL}">{nodes}</Wiccap>'), {}, pairs)
        self.xml = dump_rule(self.repair.rule())
        self.verdicts = {each.path.rpartition("/")[2]: each.result.verdict for each in self.repair.findings[1:]}

    def tree(self, page=None):
        return extract(parse_rule(self.xml), self.news[0] if page is None else page).tree["T"]


@pytest.fixture
def repaired():
    """`repaired(nodes, olds, news)` repairs a rule in this process, from the pages' sources."""
    return Repaired
