"""A Click in Next, as it is written and checked."""

import pytest

from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.writer import write_rule

LIST = '<Region Name="L"><Next Expect="ul"><Click Css="button"/></Next><Record Name="R" Css="li"><Item Name="a"/></Record></Region>'


def rule(children, attributes='Render="True"'):
    return read_rule(f'<Wiccap Name="T" Url="http://a.test/" {attributes}>{children}</Wiccap>')


def test_it_is_written_as_it_was_read():
    read = rule(LIST)
    assert read.root.children[0].next.button == "button"
    assert read_rule(write_rule(read)) == read


@pytest.mark.parametrize(
    ("children", "attributes", "advice"),
    [
        (LIST, "", 'Add Render="True"'),
        (f'<Record Name="Card" Repetitive="True" Css="div">{LIST}</Record>', 'Render="True"', "each Card's list"),
    ],
)
def test_it_needs_a_rendered_page_of_its_own(children, attributes, advice):
    with pytest.raises(RuleError, match=advice):
        compile_rule(rule(children, attributes))
