"""Deleting a node leaves a valid rule, in which the other nodes give what they gave."""

import pytest

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.text.editing import edited_text
from wiccap_scrapy.wizard.editing import structure
from wiccap_scrapy.wizard.editing.references import dropped_references

NEWS = """<Section Name="World" Follow="a"><Region Name="List" Css="ul">
  <Record Name="Story" Css="li" Key="title"><!-- why --><Item Name="title" Css="b"/></Record>
</Region>{}</Section>"""
OWN = '<Item Name="own" Css="i"/>'


def rule_of(nodes):
    return read_rule(f'<Wiccap Name="T" Url="https://news.example/">{nodes}</Wiccap>')


def like(name, target="World", children=""):
    return f'<Section Name="{name}" Follow="a" Like="{target}">{children}</Section>'


def paths(rule):
    return {plan.path for plan in compile_rule(rule).nodes}


@pytest.mark.parametrize(
    ("inside", "others"),
    [
        ("", like("Sport") + like("Arts")),
        ("", like("Sport", children=OWN) + like("Arts")),
        ("", like("Sport", children=OWN) + like("Arts", children=OWN)),
        ("", like("Sport") + like("Arts", "Sport")),
        ("", '<Region Name="Top" Css="ol" Like="List"/>' + like("Sport")),
        (like("Deeper"), like("Sport") + like("Arts")),
    ],
)
def test_those_that_were_like_a_deleted_section_keep_its_nodes(inside, others):
    rule = rule_of(NEWS.format(inside) + others)
    changed, nearest = structure.delete(rule, (0,))
    text = edited_text(rule, changed)
    assert paths(read_rule(text)) == {path for path in paths(rule) if not path.startswith("T/World")}
    assert nearest == (0,) and "<!-- why -->" in text and 'Key="title"' in text
    assert "now holds the nodes" in next(dropped_references(rule, changed))


def test_a_key_goes_whole_with_one_of_its_items():
    rule = rule_of(f'<Record Name="R" Css="li" Repetitive="True" Key="a, own"><Item Name="a"/>{OWN}</Record>')
    changed = structure.delete(rule, (0, 0))[0]
    assert paths(changed) == {"T", "T/R", "T/R/own"}
    assert list(dropped_references(rule, changed)) == ["R has no Key now. It was a, own."]


def test_a_total_follows_its_item_and_goes_with_it():
    rule = rule_of('<Item Name="n" As="Integer"/><Region Name="L" Total="n"><Record Name="R" Css="li"/></Region>')
    assert structure.rename(rule, (0,), "count").root.children[1].total == "count"
    assert structure.delete(rule, (0,))[0].root.children[0].total is None
