"""A change to a rule's tree is a small edit to its text."""

import random
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from difflib import ndiff

import pytest

from support import REPOSITORY
from wiccap_scrapy.rule.reader import read_rule
from wiccap_scrapy.rule.text.editing import edited_file, edited_text
from wiccap_scrapy.rule.text.encoding import as_kept, as_shown
from wiccap_scrapy.rule.tree import EditError, places_in
from wiccap_scrapy.wizard.editing import structure
from wiccap_scrapy.wizard.editing.properties import properties_of, with_property

FILES = [*sorted((REPOSITORY / "rules").glob("*.xml")), REPOSITORY / "tests/released/written/everything.xml"]
BY_HAND = """<?xml version='1.0' encoding='UTF-8'?>
<Wiccap xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="wiccap.xsd"
\tVersion="1" Name = 'Café' Url="site/">

\t<Region Name="Teas" Desc="All" Css="ul">
\t\t<Record Name="Tea" Css='li'> <!-- one for each tea -->
\t\t\t<!-- <Item Name="old" Css="b"/> -->
\t\t\t<Item Name="name"   Css="h2 &gt; a" /> <!-- as listed -->

\t\t\t<!-- Without tax. -->
\t\t\t<Item Name="price" Required="true">
\t\t\t\t<Mapping>
\t\t\t\t\t<Locator Type="ByPath" Css=".price"> <!-- not .was --> </Locator>
\t\t\t\t</Mapping>
\t\t\t</Item>
\t\t</Record>
\t</Region>
</Wiccap>
"""
VALUES = ["a", "li > a", "2", "'\"<&>", "é --> ]]>", " x ", "", "", "True", "True", "<b>", "/p/{page}"]


def changed_lines(old, new):
    return [line for line in ndiff(old.splitlines(True), new.splitlines(True)) if line[0] in "+-"]


def comments(text):
    return Counter(re.findall(r"<!--.*?-->", text, re.DOTALL))


@pytest.mark.parametrize(
    ("place", "name", "value", "old", "new"),
    [
        ((), "Name", "Shop", "'Café'", "'Shop'"),
        ((0,), "Description", "Some", 'Desc="All" Css="ul"', 'Css="ul" Description="Some"'),
        ((0,), "MaxPages", "3", 'Css="ul"', 'Css="ul" MaxPages="3"'),
        ((0, 0), "Css", "li[a='b']", "'li'", "\"li[a='b']\""),
        ((0, 0, 0), "Css", "h3", "h2 &gt; a", "h3"),
        ((0, 0, 1), "Css", ".now", ".price", ".now"),
        ((0, 0, 1), "Required", False, ' Required="true"', ""),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_property_changes_only_its_own_characters(place, name, value, old, new, encoding, line_end):
    text = BY_HAND.replace("\n", line_end)
    rule = read_rule(text.encode(encoding))
    written = edited_file(rule, with_property(rule, place, name, value)).decode(encoding)
    assert written == text.replace(old, new)


def test_a_declared_encoding_stays_and_what_it_lacks_is_a_reference():
    data = BY_HAND.replace("UTF-8", "ISO-8859-1").encode("latin-1")
    rule = read_rule(data)
    assert edited_file(rule, with_property(rule, (0, 0), "Css", "茶")) == data.replace(b"'li'", b"'&#33590;'")
    pattern = with_property(rule, (0, 0, 1), "Mapping", '<Link Type="Static"><![CDATA[ 茶 ]]></Link>')
    assert read_rule(edited_file(rule, pattern)) == pattern


def test_deleting_an_item_leaves_the_comments_that_are_not_on_its_line():
    rule = read_rule(BY_HAND)
    edited = edited_text(rule, structure.delete(rule, (0, 0, 0))[0])
    assert changed_lines(BY_HAND, edited) == ['- \t\t\t<Item Name="name"   Css="h2 &gt; a" /> <!-- as listed -->\n']


def test_a_node_moves_with_its_comments_and_takes_its_new_indent():
    rule = read_rule(BY_HAND)
    edited = edited_text(rule, structure.move(rule, (0, 0, 1), (), 1)[0])
    price = BY_HAND[BY_HAND.index("\t\t\t<!-- Without") : BY_HAND.index("\t\t</Record>")]
    assert edited.endswith(re.sub(r"(?m)^\t\t", "", price) + "</Wiccap>\n")


def test_a_rule_that_was_changed_since_it_was_read_is_not_given_its_old_text():
    rule = replace(read_rule(BY_HAND), hosts=("a.example",))
    changed = structure.rename(rule, (0,), "All")
    assert read_rule(edited_text(rule, changed)) == changed


def test_typed_text_gets_the_mark_and_the_line_ends_of_its_file():
    former = "\ufeffa\r\nb\nc\r\n"
    assert as_kept(as_shown(former), former) == former
    assert as_kept("a\nb\nnew\nc\n", former) == "\ufeffa\r\nb\nnew\r\nc\r\n"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_new_value_for_any_filled_property_is_a_diff_of_one_line(path):
    chance, text = random.Random(path.stem), path.read_text("utf-8").replace("\n", "\r\n")
    rule = read_rule(text)
    filled = [
        (place, each["name"])
        for place, _ in places_in(rule.root)
        for each in properties_of(rule, place)
        if each["value"] and each["type"] == "text" and each["name"] not in ("Name", "Type")
    ]
    for place, name in chance.sample(filled, 6):
        edited = edited_text(rule, with_property(rule, place, name, "77"))
        assert [line[0] for line in changed_lines(text, edited)] == ["-", "+"], (place, name)


def random_change(chance, rule):
    (place, node), (other, _) = chance.choices(list(places_in(rule.root)), k=2)
    match chance.randrange(10):
        case 0:
            return structure.add(rule, place, chance.choice(["Section", "Region", "Record", "Item"]), "new")[0]
        case 1:
            return structure.delete(rule, place)[0]
        case 2:
            return structure.move(rule, place, other[:-1], chance.randrange(3))[0]
        case 3:
            return structure.paste(rule, other, node)[0] if len(place) > 1 else rule
        case 4:
            mapping = properties_of(rule, other)[-1]
            return with_property(rule, place, mapping["name"], mapping["value"])
    return with_property(rule, place, chance.choice(properties_of(rule, place))["name"], chance.choice(VALUES))


@pytest.mark.parametrize("path", [None, *FILES[1:]], ids=lambda path: path.stem if path else "by hand")
def test_random_changes_keep_comments_and_line_ends(path):
    chance, text = random.Random(0), (path.read_text("utf-8") if path else BY_HAND).replace("\n", "\r\n")
    for _ in range(25):
        changed = rule = read_rule(text)
        with suppress(EditError):
            changed = random_change(chance, rule)
        edited = edited_text(rule, changed)
        assert read_rule(edited) == changed and "\n" not in edited.replace("\r\n", "")
        if len(list(changed.root.walk())) >= len(list(rule.root.walk())):
            assert comments(edited) >= comments(text)
        text = edited
