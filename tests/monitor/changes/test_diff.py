"""`wiccap diff` on saved trees."""

import json

import pytest
from typer.testing import CliRunner

from wiccap_scrapy import load_rule
from wiccap_scrapy.cli.diff import app
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.output.writers import write_tree

RULE = """<Wiccap Name="Shop"><Region Name="Goods"><Record Name="Good" Css="li" Key="id">
<Item Name="id" Json="id"/><Item Name="price" As="Decimal"/><Item Name="tags" Multiple="True"/></Record></Region></Wiccap>"""
MUG, JUG = {"id": 1, "price": 4.5, "tags": ["a\x01", "b\u2028"]}, {"id": 2, "price": 6, "tags": []}


def error(node):
    return {"_errors": [{"node": node, "url": "http://shop.test/", "reason": "HTTP 500"}]}


@pytest.fixture
def diff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(old, new, *options, formats=("json", "json"), rule=RULE):
        (tmp_path / "rule.xml").write_text(rule)
        paths = [tmp_path / f"old.{formats[0]}", tmp_path / f"new.{formats[1]}"]
        for path, tree in zip(paths, (old, new), strict=True):
            if isinstance(tree, str):
                path.write_text(tree)
            else:
                with path.open("wb") as file:
                    write_tree(file, path.suffix, compile_rule(load_rule("rule.xml")).root, {"Shop": tree}, json.dumps)
        done = CliRunner().invoke(app, [*map(str, paths), "--rule", "rule.xml", *options], catch_exceptions=False)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        run.log = done.stderr
        return done.exit_code, [(line["change"], int(line["key"]["id"]), line.get("fields")) for line in lines]

    return run


@pytest.mark.parametrize("formats", [("json", "json"), ("xml", "xml"), ("json", "xml"), ("xml", "json")])
def test_either_format_gives_the_same_changes(diff, formats):
    both, failed = {"Goods": [MUG, JUG]}, JUG | {"price": None} | error("Shop/Goods/Good/price")
    assert diff(both, {"Goods": [JUG, MUG]}, formats=formats) == (0, [])
    assert diff(both, {"Goods": [JUG | {"price": 7}, MUG | {"id": 3}]}, formats=formats) == (
        0,
        [("changed", 2, {"price": {"old": 6, "new": 7}}), ("added", 3, None), ("removed", 1, None)],
    )
    for unknown in ({"Goods": [MUG, failed]}, {"Goods": [MUG]} | error("Shop/Goods"), {"Goods": None} | error("Shop")):
        assert diff(both, unknown, formats=formats) == diff(unknown, both, formats=formats) == (1, [])
    for narrower in ({"Goods": [{"id": 1}, {"id": 2}]}, {"Goods": [MUG | {"gone": 1}, JUG]}):
        assert diff(both, narrower, formats=formats) == diff(narrower, both, formats=formats) == (0, [])


def test_a_query_or_a_page_limit_removes_nothing(diff):
    old, new = {"Goods": [MUG, JUG]}, {"Goods": [JUG]}
    assert diff(old, new, "--where", "price>5") == (0, [])
    assert diff(old, new, rule=RULE.replace('"Goods"', '"Goods" Next="a" MaxPages="2"')) == (0, [])
    assert "did not count as removed" in diff.log


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a whole JSON or XML tree"),
        ('{"Shop": {"Goods": [', "not a whole JSON or XML tree"),
        ('[{"id": 1}]', "not a feed"),
        ('{"News": {}}', "tree of News"),
        ('{"Shop": {"Other": []}}', "none of the rule's Goods"),
        ('{"Shop": {"Goods": 3}}', "Goods is not a list"),
        (RULE, "is a rule"),
    ],
)
def test_what_is_no_tree_of_the_rule_is_refused(diff, text, message):
    assert diff({"Goods": [MUG]}, text) == (2, [])
    assert message in diff.log
