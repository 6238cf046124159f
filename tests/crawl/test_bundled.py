"""The rules that ship with the package."""

import json
from urllib.parse import urldefrag

import pytest
from lxml import html

from support import QUICK, REPOSITORY, command, folder_pages


def expected_tree(name, site_url):
    text = (REPOSITORY / "tests" / "expected" / f"{name}.json").read_text(encoding="utf-8")
    return json.loads(text.replace("SITE/", f"{site_url}/"))


@pytest.mark.parametrize("name", ["bbc", "bookshop", "factbook", "proceedings"])
def test_scrapy_crawl_in_the_repository_gives_the_expected_tree(name, tmp_path):
    out = tmp_path / "tree.json"
    done = command("scrapy", "crawl", "wdm", "-a", f"rule={name}.xml", "-a", f"out={out}", cwd=REPOSITORY)
    assert done.returncode == 0, done.stderr
    expected = expected_tree(name, (REPOSITORY / "examples" / name).as_uri())
    assert json.dumps(json.loads(out.read_bytes())) == json.dumps(expected)  # As text, so that key order counts.


def test_a_bundled_rule_runs_by_name_on_a_served_site(serve, tmp_path):
    site = serve(folder_pages(REPOSITORY / "examples" / "bbc"))
    done = command("wiccap", "run", "bbc", *QUICK, "-a", f"start_url={site.url}/index.html", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "output" / "bbc.json").read_bytes()) == expected_tree("bbc", site.url)


@pytest.mark.parametrize("name", ["bbs.xml", "~nobody-has-this-name/bbc.xml", "x" * 300], ids=["typo", "home", "long"])
def test_a_name_that_is_no_rule_is_bad_usage(name, tmp_path):
    done = command("wiccap", "check", name, cwd=tmp_path)
    assert done.returncode == 2
    assert "No such rule" in done.stderr


def modules_by_lxml(docs, base):
    def parse(path):
        return html.fromstring((docs / path).read_text(encoding="utf-8"))

    def text(element):
        return " ".join(element.text_content().replace("¶", "").split())

    for link in parse("py-modindex.html").xpath("//table[contains(@class, 'modindextable')]//a"):
        page = parse(urldefrag(link.get("href")).url)
        synopsis = link.getparent().getnext().find("em")
        yield {
            "name": text(link),
            "url": base + link.get("href"),
            "synopsis": text(synopsis) or None,
            "page": {
                "title": text(page.xpath("//div[@role='main']//h1")[0]),
                "functions": [text(term) for term in page.xpath("//dl[@class='py function']/dt")],
            },
        }


@pytest.mark.slow
def test_pydocs_equals_an_lxml_script_on_the_real_documentation(serve, crawl, require):
    docs = require("/usr/share/doc/python3.11/html/py-modindex.html", "python3.11-doc").parent
    site = serve(folder_pages(docs))
    result = crawl(REPOSITORY / "rules" / "pydocs.xml", "-a", f"base={site.url}/")
    expected = list(modules_by_lxml(docs, f"{site.url}/"))
    assert result.code == 0, result.log
    assert len(expected) > 300
    assert sum(len(module["page"]["functions"]) for module in expected) > 2000
    for found, module in zip(result.tree["Modules"], expected, strict=True):
        assert found == module
    assert set(site.targets) == {"/py-modindex.html"} | {urldefrag(m["url"]).url[len(site.url) :] for m in expected}
