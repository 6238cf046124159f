"""Whole sites, built in Chromium by pointing and clicking, then saved and crawled."""

import json

import pytest
from lxml import html

from support import REPOSITORY, folder_pages
from support import wizard_flows as flows
from support.wizard_browser import chromium, chromium_page  # noqa: F401
from support.wizard_flows import build_and_crawl


@pytest.mark.slow
@pytest.mark.parametrize("name", flows.STAND_INS)
def test_a_stand_in_site_gives_the_data_of_its_bundled_rule(name, serve, shared_wizard, chromium_page):
    site = serve(folder_pages(REPOSITORY / "examples" / name))
    hands, tree = build_and_crawl(flows.STAND_INS[name], f"{site.url}/index.html", shared_wizard, chromium_page)
    expected = (REPOSITORY / "tests" / "expected" / f"{name}.json").read_text(encoding="utf-8")
    assert [tree] == list(json.loads(expected.replace("SITE/", f"{site.url}/")).values())
    assert hands.actions <= 25


@pytest.mark.slow
def test_pythons_documentation_from_the_module_index_to_functions(serve, shared_wizard, chromium_page, require):
    python_docs = require("/usr/share/doc/python3.11/html/py-modindex.html", "python3.11-doc").parent
    site = serve(folder_pages(python_docs))
    _, tree = build_and_crawl(
        flows.pydocs, f"{site.url}/py-modindex.html", shared_wizard, chromium_page, "-a", "where=name~json"
    )
    assert [module["name"] for module in tree["Modules"]] == ["json", "json.tool"]
    page = html.parse(python_docs / "library" / "json.html")
    assert tree["Modules"][0]["page"]["functions"] == page.xpath(
        "//dl[@class='py function']/dt/span[contains(@class, 'descname')]//text()"
    )


def hits(*names, more=""):
    rows = "".join(
        f"<li class='hit {'advert' * name.endswith('!')}'><b>{name}</b> <i>{len(name)} left</i>" for name in names
    )
    return f"<h1>Results</h1><ol id=hits>{rows}</ol>{more}"


@pytest.mark.slow
def test_a_form_a_region_a_refined_list_and_its_next_page(serve, shared_wizard, chromium_page):
    site = serve(
        {
            "/": "<form action=/s><label>Find <input name=q></label><button>Go</button></form>",
            "/s?q=tea": hits("Assam", "Buy now!", "Sencha", more="<a href='/s?q=tea&p=2'>Onward</a>"),
            "/s?q=tea&p=2": hits("Sale!", "Oolong"),
        }
    )

    def flow(hands):
        hands.press("Fill form")
        hands.click("input")
        hands.page.get_by_role("dialog").get_by_label("Find").fill("tea")
        hands.press("Submit")
        hands.name("search")
        hands.press("Extract Region")
        hands.item("teas", "#hits b")
        hands.records("#hits b")
        hands.press("Refine")
        hands.click(".advert b")
        hands.press("Extract Item")
        hands.item("name", "#hits b")
        hands.press("Next page")
        hands.click("a")

    _, tree = build_and_crawl(flow, f"{site.url}/", shared_wizard, chromium_page)
    assert tree == {"search": {"teas": [{"name": "Assam"}, {"name": "Sencha"}, {"name": "Oolong"}]}}


@pytest.mark.slow
def test_a_page_that_needs_its_scripts_is_rendered_and_suggest_finds_its_list(serve, shared_wizard, chromium_page):
    site = serve(
        {"/": f"<body><script>document.body.innerHTML = {json.dumps(hits('Assam', 'Sencha', 'Darjeeling'))}</script>"}
    )

    def flow(hands):
        hands.press("Render with JavaScript")
        hands.frame.locator("#hits").wait_for()
        hands.press("Suggest")
        hands.press("Infer")

    _, tree = build_and_crawl(flow, f"{site.url}/", shared_wizard, chromium_page)
    (records,) = (each for each in tree.values() if isinstance(each, list))
    assert [next(iter(record.values())) for record in records] == ["Assam", "Sencha", "Darjeeling"]


def test_suggest_for_the_whole_site(serve, shared_wizard):
    site = serve(folder_pages(REPOSITORY / "examples" / "factbook"))
    shared_wizard.post("new")
    shared_wizard.post("go", address=f"{site.url}/index.html")
    assert "Kabul" in json.dumps(shared_wizard.post("suggest", scope="site")["preview"]["tree"])
