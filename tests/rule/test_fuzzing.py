"""A slice of tests/benchmarks/fuzz.py, and the cases that it has found."""

import random
from collections import Counter

import pytest

from support import extraction
from support.rule_fuzzing import random_rule, try_rule
from wiccap_scrapy import RuleError, dump_rule, parse_rule


def test_a_random_rule_is_refused_at_a_line_or_else_round_trips_and_runs():
    outcomes = Counter(try_rule(random_rule(random.Random(seed))) for seed in range(150))
    assert min(outcomes["rule loaded"], outcomes["rule refused"]) > 25


@pytest.mark.parametrize(
    ("xml", "line", "message"),
    [
        ('<Wiccap>\n<Item Name="\udcff"/></Wiccap>', 2, "U+DCFF is not text"),
        ('<Wiccap Name="é"/>'.encode("utf-16-le"), 1, "as UTF-8"),
        ("<Wiccap/>".encode("utf-16-be"), 1, "as UTF-8"),
        (b'<?xml version="1.0" encoding="undefined"?><Wiccap/>', 1, "as UTF-8"),
        (b'<?xml version="1.0" encoding="cp037"?><Wiccap/>', 1, "as UTF-8"),
        (b'<Wiccap>\r\r<Item Name="\xe9"/></Wiccap>', 3, "as UTF-8"),
        ('<?xml\rversion="1.0"?>\r<Wiccap Nme="a"/>', 3, "Did you mean Name?"),
        ('<Wiccap Url="~nobody-by-this-name/site"/>', 1, "nor a usable path"),
        ('<Wiccap>\n<Param Name=" "/></Wiccap>', 2, "Name is blank"),
        ('<Wiccap Url="file://["/>', 1, "nor a usable path"),
        (f'<Wiccap Url="{"a" * 5000}"/>', 1, "nor a usable path"),
        ('<Wiccap>\n<Section Url=" "/></Wiccap>', 2, "Url is blank"),
        ('<Wiccap Url="http://a.test/">\n<Login Url="//["><Form/></Login></Wiccap>', 2, "Url is not valid"),
        ('<Wiccap><Item Name="a" Json="to_array(&amp;a)"/></Wiccap>', 1, "& belongs only in"),
        (f'<Wiccap><Item Name="a" Regex="{"9" * 5000}"/></Wiccap>', 1, "Use a count"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_an_odd_rule_is_refused_at_its_line(xml, line, message):
    with pytest.raises(RuleError) as caught:
        parse_rule(xml)
    assert [(problem.line, message in problem.message) for problem in caught.value.problems] == [(line, True)]


def test_a_declaration_in_a_body_or_a_comment_does_not_set_the_encoding():
    body = '<?xml version="1.0" encoding="ISO-8859-1"?><q>é</q>'
    xml = f'<!-- {body} --><Wiccap><Mapping><Link Type="Static">http://a.test/<Body><![CDATA[{body}]]></Body></Link></Mapping></Wiccap>'
    assert parse_rule(xml.encode()).root.steps[0].body == body


@pytest.mark.parametrize(
    "xml",
    [
        '<Wiccap><Item Name="a" Begin="a&#13;b" End="&#13;&#10;&lt;&#13;"><Mapping/></Item></Wiccap>',
        '<Wiccap WaitFor="p" Css="main"><Mapping/></Wiccap>',
        '<Wiccap Render="True" Css="main"><Mapping><Link Type="Static">/a</Link></Mapping></Wiccap>',
    ],
)
def test_a_rule_that_mixes_the_two_forms_reads_back(xml):
    assert parse_rule(dump_rule(parse_rule(xml))) == parse_rule(xml)


@pytest.mark.parametrize(
    ("attributes", "message"), [('Regex="(?R)"', "was stopped"), ("Json=\"ceil(to_number('inf'))\"", "failed")]
)
def test_an_expression_that_breaks_its_library_is_an_error_of_its_item(attributes, message):
    result = extraction(f'<Item Name="v" {attributes}/>', '{"a": 1}')
    assert result.tree["T"]["v"] is None
    assert message in result.problems[0]
