import pytest

from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.offline import OfflineRun
from wiccap_scrapy.page.page import Page

RULE = """<Wiccap Name="T" Url="http://shop.test/"><Region Name="Shelves"><Record Name="Shelf" Follow="a">
<Item Name="Title" Follow="a" Css="h1"/></Record></Region></Wiccap>"""
PAGES = {"": '<a href="a"></a><a href="b"></a>', "a": '<a href="a1"></a>', "b": '<a href="b1"></a>'}


@pytest.mark.parametrize(
    ("breadth_first", "skipped", "order"),
    [
        (False, None, ["", "a", "a1", "b", "b1"]),
        (True, None, ["", "a", "b", "a1", "b1"]),
        (False, "a", ["", "a", "b", "b1"]),
    ],
)
def test_the_order_of_tasks(breadth_first, skipped, order):
    run, asked = OfflineRun(compile_rule(parse_rule(RULE)), breadth_first=breadth_first), []
    for task in run.tasks():
        asked.append(name := task.fetch.url.removeprefix("http://shop.test/"))
        if name != skipped:
            run.settle(task, Page(task.fetch.url, PAGES.get(name, "<h1>Title</h1>")))
    assert asked == order
