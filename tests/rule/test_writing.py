import random
from dataclasses import replace
from pathlib import Path

import pytest

from wiccap_scrapy import dump_rule, load_rule, parse_rule
from wiccap_scrapy.rule import model as m
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.text.editing import edited_text

PIECES = ["a", "b c", " ", "<", ">", "&", '"', "'", "]]>", "\n", "\t", "é", "***", "&gt;", "😀", "--"]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 4)))


def maybe(rng, value):
    return value if rng.random() < 0.4 else None


def locator(rng, depth=0):
    def pattern():
        return m.Pattern(maybe(rng, text(rng)) or "", rng.choice([1, 1, 3]), rng.random() < 0.2)

    kinds = [
        lambda: m.ByPath(css=text(rng), attr=maybe(rng, "id")),
        lambda: m.ByPath(xpath=text(rng)),
        lambda: m.ByPath(attr="id"),
        lambda: m.ByPattern(pattern(), pattern()),
        lambda: rng.choice([m.ByLabel, m.ByRegex, m.ByJson, m.ByInput, m.ByValue])(text(rng)),
        lambda: m.FirstOf(tuple(tuple(locator(rng, 1) for _ in range(rng.randint(1, 2))) for _ in range(2))),
    ]
    return rng.choice(kinds[: 5 if depth else 6])()


def link(rng):
    inputs = (m.Input("a", (text(rng),)), m.Input("b", (), True), m.Input("c", (text(rng), "")))
    target = rng.choice(
        [
            {"url": "/x?a=1&b=2", "body": maybe(rng, text(rng))},
            {"locators": (locator(rng),), "url": maybe(rng, "/{value}")},
            {"form": m.Form(maybe(rng, "form"), maybe(rng, "button"), inputs[: rng.randint(0, 3)])},
        ]
    )
    browser = maybe(
        rng, {"render": True, "wait_for": maybe(rng, "p"), "actions": maybe(rng, (m.Action("Scroll", None, 3),)) or ()}
    )
    target["own_session"] = rng.random() < 0.2
    return m.Link(**target, **(browser or {}), headers=maybe(rng, (("X-A", " <b> "),)) or ())


def node(rng, kind, depth):
    own = {
        "Item": {"type": maybe(rng, "Link"), "tag_filter": rng.random() < 0.7, "default": maybe(rng, text(rng))},
        "Record": {"repetitive": rng.random() < 0.5, "key": maybe(rng, ("a", "b")) or (), "num_of_item": maybe(rng, 0)},
        "Region": {"next": maybe(rng, m.Next(link(rng), rng.choice([0, 2]), rng.choice([1, 20])))},
    }.get(kind, {})
    kinds = [] if kind == "Item" or depth > 2 else rng.choices(["Section", "Region", "Record", "Item"], k=3)
    steps = tuple(rng.choice([locator, locator, link])(rng) for _ in range(rng.randint(0, 2)))
    children = tuple(node(rng, child, depth + 1) for child in kinds)
    return m.Node(kind, f"n{text(rng)}n", steps, children, maybe(rng, text(rng)), **own)


@pytest.mark.parametrize("seed", range(60))
def test_any_rule_reads_back_as_it_was_written(seed):
    rng = random.Random(seed)
    login = maybe(rng, m.Login(m.Form("form", None, (m.Input("u", ("{env:U}",)),)), "/in", "#out"))
    rule = m.Rule(node(rng, "Wiccap", 0), (m.Param("q", maybe(rng, "")),), ("a.test", "b.test"), login)
    reread = read_rule(dump_rule(rule))
    assert (reread, reread.problems) == (rule, ())
    assert dump_rule(read_rule(dump_rule(reread))) == dump_rule(reread)


@pytest.mark.parametrize("seed", range(5))
def test_the_text_of_any_rule_can_be_edited_into_any_other(seed):
    def shaped_like(old):
        new = node(rng, old.kind, 3)
        return replace(new, children=tuple(map(shaped_like, old.children)), layout=old.layout)

    rng = random.Random(seed)
    rule = read_rule(dump_rule(m.Rule(node(rng, "Wiccap", 1))))
    changed = m.Rule(shaped_like(rule.root), (m.Param("q"),))
    assert read_rule(edited_text(rule, changed)) == changed


def test_comments_stay_where_they_were():
    xml = """<?xml version="1.0" encoding="UTF-8"?>
<!-- above -->
<Wiccap Name="W">
  <!-- the query -->
  <Param Name="q"/>
  <Item Name="a" Css="ul > li"/> <!-- beside -->
  <!-- last -->
</Wiccap>
"""
    assert dump_rule(parse_rule(xml)) == xml


def test_the_long_form_stays_long_and_no_comment_is_written_before_the_declaration():
    written = dump_rule(load_rule(Path(__file__).with_name("appendix_a.xml")))
    assert written.startswith("<?xml")
    assert '<BeginPattern><![CDATA[<B class="h***]]></BeginPattern>' in written
