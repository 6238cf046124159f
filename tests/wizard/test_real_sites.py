"""Real software, mapped in Chromium by its offered list and by picking. Each saved rule's run must equal the truth.

With `-s`, each test prints its number of actions and of values.
"""

import re

import pytest
from lxml import html

from support import folder_pages
from support.apps import PRODUCTS, running_app
from support.gitea import USER, running_gitea
from support.wizard_browser import chromium, chromium_page  # noqa: F401
from support.wizard_flows import build_and_crawl

pytestmark = pytest.mark.slow
both_ways = pytest.mark.parametrize("way", ["offered", "picked"])


@pytest.fixture
def check(shared_wizard, chromium_page, request):
    """`row` turns a Record of the run into a row of the truth."""

    def run(flow, url, row, truth):
        hands, tree = build_and_crawl(flow, url, shared_wizard, chromium_page)
        (records,) = tree.values()
        assert [row(record) for record in records] == truth
        print(f"{request.node.name}: {hands.actions} actions, {sum(map(len, truth))} values")

    return run


@pytest.fixture(scope="module")
def python_docs(require):
    return require("/usr/share/doc/python3.11/html/glossary.html", "python3.11-doc").parent


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as site:
        yield site


@pytest.fixture(scope="module")
def next_app():
    with running_app("next") as url:
        yield url


def letters(text):
    """Two parsers put spaces between blocks in their own ways."""
    return "".join((text or "").split())


@both_ways
def test_pythons_glossary(way, python_docs, serve, check):
    def flow(hands):
        if way == "offered":
            return hands.press("Use this list")
        hands.records("#term-2to3")
        hands.click("#term-2to3")
        return hands.click("#term-2to3 + dd p")

    terms = html.parse(python_docs / "glossary.html").xpath("//dl[@class='glossary']/dt")
    truth = [[letters(each.text_content())[:-1], letters(each.getnext().text_content())] for each in terms]
    assert len(truth) > 100
    url = f"{serve(folder_pages(python_docs)).url}/glossary.html"
    check(flow, url, lambda record: [letters(value) for value in record.values()], truth)


@both_ways
def test_pythons_module_index(way, python_docs, serve, check):
    def flow(hands):
        if way == "offered":
            return hands.press("Use this list")
        name = "code:text-is('abc')"
        hands.records(name)
        hands.click(name)
        hands.click(name)
        return hands.item("text", f"tr:has({name}) td:last-child em")

    site = serve(folder_pages(python_docs)).url
    truth = [
        [
            row.findtext(".//code"),
            next((f"{site}/{address}" for address in row.xpath(".//a/@href")), None),
            letters(row[2].find("em").text_content()),
        ]
        for row in html.parse(python_docs / "py-modindex.html").xpath("//tr[td//code]")
    ]
    assert len(truth) > 300

    def row(record):
        return [record["title"], record.get("url", record.get("link")), letters(record["text"])]

    check(flow, f"{site}/py-modindex.html", row, truth)


@both_ways
def test_giteas_issues_with_their_own_pages(way, gitea, check):
    issues = gitea.issues["tracker"]
    discussed = next(issue["number"] for issue in issues if issue["comments"])
    comment = ".comment[id^=issuecomment] .markup p"

    def flow(hands):
        if way == "offered":
            hands.press("Use this list")
        else:
            hands.records("a.issue-title")
            hands.click("a.issue-title")
            hands.click("a.index")
            hands.tool("Next page", ".pagination a:has-text('Next')")
        hands.tool("Follow link", f"a.index:text-is('#{discussed}')")
        hands.press("Extract Item")
        hands.item("body", ".markup p")
        hands.records(comment)
        hands.tool("Refine", ".comment.first .markup p")  # Gitea shows the issue's own text as a first comment.
        hands.press("Extract Item")
        hands.item("text", comment)

    def row(record):
        page = record["details"]
        comments = [letters(each["text"]) for each in page["comments"]]
        return [record["number"], record["title"], letters(page["body"]), comments]

    def shown(markdown):
        """Gitea takes the <T> of Vec<T> for a tag, and drops it."""
        return letters(re.sub("```python|`|<T>|(?<=&)amp;", "", markdown))

    truth = [
        [f"#{each['number']}", each["title"], shown(each["body"]), list(map(shown, each["comments"]))]
        for each in issues
    ]
    check(flow, f"{gitea.url}/{USER}/tracker/issues", row, truth)


@both_ways
def test_a_next_js_shop_whose_pages_show_a_third_of_their_products(way, next_app, check, shared_wizard):
    def flow(hands):
        if way == "offered":
            hands.press("Use this list")
        else:
            hands.records("li h2")
            for css in ("li h2", "li h2", "li p"):
                hands.click(css)
            hands.tool("Next page", "nav a:text('Next')")
            hands.tool("Load more", "button:text('Show more')")
            hands.press("Look for a rule with no browser")
            hands.press("Use this rule")
        hands.tool("Follow link", "li h2")
        hands.press("Extract Item")
        hands.item("description", "article p")

    def row(record):
        return [record["title"], record["price"], record["details"]["description"]]

    truth = [[each["name"], each["priceCents"] / 100, each["description"]] for each in PRODUCTS]
    check(flow, f"{next_app}/", row, truth)
    assert "Render" not in (shared_wizard.folder / "built.xml").read_text()
