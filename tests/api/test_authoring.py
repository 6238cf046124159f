"""`learn`, `infer`, `discover`, `repair` and `extract`, on each form of page."""

import json
import pickle
from pathlib import Path

import pytest
from scrapy.http import HtmlResponse, TextResponse

import wiccap_scrapy as wiccap

FIRST = {"name": "Assam", "price": "£4.50"}


def values_in(tree):
    if isinstance(tree, dict | list):
        return [value for part in (tree.values() if isinstance(tree, dict) else tree) for value in values_in(part)]
    return [tree]


@pytest.fixture(params=["text", "bytes", "utf-16", "path", "response"])
def given(request, tmp_path):
    def make(html):
        path = tmp_path / f"{hash(html)}.html"
        path.write_text(html, encoding="utf-8")
        response = HtmlResponse("http://shop.test/", body=html, encoding="cp1252")
        forms = {"text": html, "bytes": html.encode(), "utf-16": html.encode("utf-16"), "path": path}
        return forms.get(request.param, response)

    return make


def test_learn_and_extract(pages, given):
    rule = wiccap.learn(given(pages["/"]), values=FIRST, name="Shop")
    found = wiccap.extract(rule, given(pages["/"].replace("Oolong", "Pu-erh")))
    assert found.ok and found.tree["Shop"]["records"][2] == {"name": "Pu-erh", "price": "£7.10"}
    assert "page-1" not in wiccap.dump_rule(rule)


def test_infer(pages, given):
    rule = wiccap.infer([given(pages["/"])])
    assert {"Assam", "Darjeeling"} <= set(values_in(wiccap.extract(rule, pages["/"]).tree))


def test_repair(pages, given):
    rule = wiccap.parse_rule('<Wiccap Name="T"><Item Name="name" Css="h1"/><Item Name="origin" Css="dd"/></Wiccap>')
    old = [pages[f"/tea/{name}"] for name in ("Assam", "Sencha", "Oolong")]
    new = [page.replace("h1>", "h2>") for page in old]
    proposal = wiccap.repair(rule, old=map(given, old), new=map(given, new))
    assert proposal.ok and (proposal.verdicts["T/name"], proposal.verdicts["T/origin"]) == ("mended", "unchanged")
    assert wiccap.extract(proposal.rule, new[1]).tree == {"T": {"name": "Sencha", "origin": "Japan"}}
    assert proposal.reasons["T/name"] in proposal.report
    assert '/><Item Name="origin" Css="dd"/></Wiccap>' in proposal.xml and 'Css="h1"' not in proposal.xml


def test_paging_is_learned_from_html_with_no_address(pages):
    html = pages["/"] + '<a class="next" rel="next" href="/?page=2">Next</a>'
    assert "Next=" in wiccap.dump_rule(wiccap.learn(html, FIRST))
    assert 'Url="http://shop.test/"' in wiccap.dump_rule(wiccap.infer(html, url="http://shop.test/"))


def test_several_examples_records_and_numbers(pages):
    examples = [{"page": pages["/tea/Assam"], "values": {"origin": "India"}}, {"page": pages["/tea/Sencha"].encode()}]
    assert wiccap.extract(wiccap.learn(examples=examples), pages["/tea/Oolong"]).tree == {"Site": {"origin": "Taiwan"}}
    rule = wiccap.learn(pages["/"] + "<p>In stock: <i>17</i>", {"stock": 17}, records=[FIRST])
    tree = wiccap.extract(rule, pages["/"] + "<p>In stock: <i>23</i>").tree["Site"]
    assert (str(tree["stock"]), len(tree["records"])) == ("23", 5)


def test_a_field_that_is_not_found_raises_with_the_rest_of_the_rule(pages):
    with pytest.warns(wiccap.RuleWarning, match="weight") as seen, pytest.raises(wiccap.AuthoringError) as raised:
        wiccap.learn(pages["/tea/Assam"], {"origin": "India", "weight": "250 g"})
    assert "The rule lacks weight" in str(raised.value) and seen[0].filename == __file__
    assert seen[0].message.problem.code == wiccap.Code.SUSPECT_RULE
    rest = pickle.loads(pickle.dumps(raised.value)).rule
    assert wiccap.extract(rest, pages["/tea/Sencha"]).tree == {"Site": {"origin": "Japan"}}


def test_a_doubtful_node_is_a_warning(pages, monkeypatch):
    monkeypatch.setattr("wiccap_scrapy.api.drafts._DOUBTFUL", 1)
    with pytest.warns(wiccap.RuleWarning, match="doubtful") as seen:
        wiccap.learn(pages["/tea/Assam"], {"origin": "India"})
    assert [(each.message.problem.code, each.message.problem.node) for each in seen] == [
        ("doubtful_node", "Site/origin")
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wiccap.learn("page.html", FIRST), "Give a saved page as a Path"),
        (lambda: wiccap.learn(Path("absent.html"), FIRST), "There is no page"),
        (lambda: wiccap.learn("<p>Assam"), "Give a page and its values"),
        (lambda: wiccap.learn("<p>Assam", {"name": object()}), "should be a text"),
        (lambda: wiccap.learn("<p>Assam", FIRST, follow=True), "add url="),
        (lambda: wiccap.learn("<p>Assam", FIRST, render=True), "needs a URL"),
        (lambda: wiccap.learn(HtmlResponse("http://shop.test/", status=404), FIRST), "HTTP 404"),
        (lambda: wiccap.infer([]), "There are no pages"),
        (lambda: wiccap.infer([7]), "of type int"),
        (lambda: wiccap.infer([b"%PDF-1.7"]), "not a page"),
        (lambda: wiccap.discover("<p>Assam"), "Give its URL"),
        (lambda: wiccap.repair("bookshop", old=["<p>"]), "as many of each"),
        (lambda: wiccap.repair("bookshop", ["<p>"], ["<p>"], colour=1), "not a Param"),
    ],
)
def test_bad_usage(call, message):
    with pytest.raises(wiccap.BadUsage, match=message):
        call()


def test_a_response_gives_its_address_its_kind_and_its_status():
    rule = wiccap.parse_rule('<Wiccap Name="T"><Item Name="a" Type="Link" Css="a"/></Wiccap>')
    response = HtmlResponse("http://shop.test/teas/", body=b'<a href="7">Assam</a>')
    assert wiccap.extract(rule, response).tree == {"T": {"a": "http://shop.test/teas/7"}}
    [problem] = wiccap.extract(rule, response.replace(status=503)).problems
    assert problem.code == wiccap.Code.HTTP_STATUS and "503" in problem
    answer = TextResponse("http://shop.test/", headers={"Content-Type": "application/json"}, body='{"a": "é"}'.encode())
    assert wiccap.extract('<Wiccap Name="T"><Item Name="a" Json="a"/></Wiccap>', answer).tree == {"T": {"a": "é"}}


def test_a_problem_is_a_text_with_data():
    rule = wiccap.parse_rule('<Wiccap Name="T"><Item Name="a" Css="h1" Required="True"/></Wiccap>')
    [problem] = pickle.loads(pickle.dumps(wiccap.extract(rule, "<p>Tea", url="http://shop.test/"))).problems
    assert (problem.code, problem.node, problem.url) == (wiccap.Code.REQUIRED_MISSED, "T/a", "http://shop.test/")
    assert json.loads(json.dumps(problem)) == problem and problem.startswith("T/a (<rule>, line 1) is Required")


def test_a_rule_is_learned_from_a_live_site(shop):
    rule = wiccap.learn(shop.url, FIRST | {"origin": "India"}, follow=True, settings=shop.quick)
    assert "origin" in wiccap.dump_rule(rule) and "/tea/Assam" in shop.targets


@pytest.mark.slow
def test_a_page_that_cannot_be_fetched(shop):
    for tool in (wiccap.infer, wiccap.discover):
        with pytest.raises(wiccap.FetchError, match="410") as raised:
            tool(f"{shop.url}/gone", settings=shop.quick)
        assert [(each.code, each.url) for each in raised.value.problems] == [("http_status", f"{shop.url}/gone")]


@pytest.mark.slow
def test_discover_crawl_and_repair_from_the_kept_pages(shop):
    rule = wiccap.discover(shop.url, report="report.html", settings=shop.quick)
    kept = shop.quick | {"WDM_STATE_DIR": Path("state")}
    before = wiccap.crawl(rule, kept)
    assert before.ok and set(shop.origins.values()) <= set(values_in(before.tree)) and Path("report.html").exists()
    shop.pages["/"] = shop.pages["/"].replace("<b class=", "<em id=").replace("</b>", "</em>")
    assert not wiccap.crawl(rule, kept).ok
    proposal = wiccap.repair(rule, settings=kept)
    assert "mended" in proposal.verdicts.values()
    assert wiccap.crawl(proposal.rule, shop.quick).tree == before.tree
