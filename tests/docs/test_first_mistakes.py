"""What a newcomer gets wrong first, and is told."""

import pytest

import wiccap_scrapy
from support import command

RULE = '<Wiccap Name="W">{}</Wiccap>'
RECORD = '<Record Name="Book" {}><Item Name="title"/></Record>'


def test_a_list_with_no_region_gets_a_warning(tmp_path):
    (tmp_path / "r.xml").write_text(RULE.format(RECORD.format('Css="li"')))
    done = command("wiccap", "check", "r.xml", cwd=tmp_path)
    assert done.returncode == 0
    assert "r.xml:1: warning: Book gives only its first match. For a list, put it in a <Region>" in done.stderr


@pytest.mark.parametrize(
    "children",
    [
        RECORD.format('Css="li" Repetitive="False"'),
        RECORD.format('Css="li" Repetitive="True"'),
        RECORD.format('Follow="a"'),
        RECORD.format(""),
        '<Region Name="Books">' + RECORD.format('Css="li"') + "</Region>",
    ],
)
def test_a_record_that_says_what_it_is_gets_none_even_once_rewritten(children):
    rule = wiccap_scrapy.parse_rule(RULE.format(children))
    assert rule.problems == wiccap_scrapy.parse_rule(wiccap_scrapy.dump_rule(rule)).problems == ()


def test_a_url_in_place_of_a_rule_leads_to_discover(tmp_path):
    done = command("wiccap", "check", "http://127.0.0.1/", cwd=tmp_path)
    assert (done.returncode, "wiccap discover URL" in done.stderr) == (2, True)
