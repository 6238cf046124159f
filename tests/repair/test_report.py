"""A repair's reasons are codes, and the report words them."""

import ast
from pathlib import Path

import wiccap_scrapy.repair
from wiccap_scrapy import parse_rule
from wiccap_scrapy.repair import features
from wiccap_scrapy.repair.findings import Example, NodeFinding, Repair, Result
from wiccap_scrapy.repair.report import GROUNDS, SENTENCES, describe


def texts_in(expression):
    nodes = ast.walk(expression)
    return {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_the_codes_in_use_are_those_that_have_sentences():
    codes = set()
    for path in Path(wiccap_scrapy.repair.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in ("Result.of", "Reason"):
                codes |= texts_in(node.args[0 if name == "Reason" else 1])
    assert codes == SENTENCES.keys() and GROUNDS.keys() == features.GROUNDS.keys()


def test_a_secret_is_masked_even_where_the_report_cuts_it_short():
    secret = "quartz-" * 10
    result = Result.of("unsure", "weak_match", column=Example(secret, secret, ""), percent=40).showing([3], [secret])
    repair = Repair(parse_rule('<Wiccap Name="T"><Item Name="a"/></Wiccap>'), [NodeFinding("T/a", result)], [secret])
    report = describe(repair.masked(lambda text: text.replace(secret, "***")))
    assert "It may be '***' under the label '***', but too little agrees." in report
    assert "'3 Records' -> '***'" in report and "quartz" not in report
