import json

import jmespath
import pytest

from wiccap_scrapy.analysis.json_paths import json_paths_to
from wiccap_scrapy.analysis.labels import Mark, column_headers, label_marks
from wiccap_scrapy.analysis.sampling import spread
from wiccap_scrapy.analysis.shapes import broad_kind, rough_shape, skeleton
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.locators.json_entries import json_entries
from wiccap_scrapy.page.labels import split_label
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage


def whole(source):
    return WholePage(Page("http://shop.test/", source))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Price: $5", ("Price", "$5")),
        ("Prix : 5 €", ("Prix", "5 €")),
        ("Price:", ("Price", "")),
        ("価格：500円", ("価格", "500円")),
        ("Opens: at 9:30", ("Opens", "at 9:30")),
        ("Opens at 9:30", None),
        ("https://shop.test/", None),
    ],
)
def test_a_leading_label_is_split_from_its_value(text, expected):
    assert split_label(text) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>Price：<i>5</i>", Mark.COLON),
        ("<p><b>Price</b>: 5", Mark.COLON | Mark.PROMINENT),
        ("<dl><dt><span>Price</span> *<dd>5", Mark.TAG),
        ("<h3 class=spec-key>Price</h3>5", Mark.SUBHEADING | Mark.CLASS),
        ("<b>Price <i>is low</i></b>", Mark.NONE),
    ],
)
def test_the_marks_of_a_label(source, expected):
    assert label_marks(TextIndex(whole(source)), 0) == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>A<th>B<tr><td>1<td><i>2</i>", ["B"]),
        ("<tr><td><b>A</b><td><b>B</b><tr><td>1<td><i>2</i>", ["B"]),
        ("<tr><th>A<th>B<tr><td rowspan=2>1<td>2<tr><td><i>3</i>", ["B"]),
        ("<tr><th rowspan=2>A<th colspan=2>2024<tr><th>Q1<th>Q2<tr><td>1<td>2<td><i>3</i>", ["Q2", "2024"]),
        ("<tr><th colspan=2>Title<tr><td>1<td><i>2</i>", []),
        ("<tr><th>A<th>B<tr><td colspan=2><i>Subheading</i>", []),
        ("<tr><th>A<td>1<tr><th>B<td><i>2</i>", []),
        ("<tr><th>A<th>B<tr><td>1<td>2<td><i>3</i>", []),
    ],
)
def test_the_headers_of_a_column(rows, expected):
    assert column_headers(whole(f"<table>{rows}</table>").page.root.select_one("i")) == expected


@pytest.mark.parametrize(
    ("value", "fine", "rough", "kind"),
    [
        ("$1,299.00", "$9", "$9", "numbers"),
        ("-1 200 €", "-99€", "9€", "numbers"),
        ("In stock (ships today) now", "a(a)a", "a", "words"),
        ("9780141439518", "9", "code 13", "numbers"),
        ("https://shop.test/1", "a://a/9", "a", "addresses"),
        ("--", "--", "", "signs"),
    ],
)
def test_the_shapes_of_a_value(value, fine, rough, kind):
    assert (skeleton(value), rough_shape(value), broad_kind(value)) == (fine, rough, kind)


def test_every_json_path_leads_to_its_value():
    data = {"offers": [{"价格": 5, 'a "b"\\': None}, {"价格": 6}], "@type": "Book", "tags": []}
    scope = whole(json.dumps(data))
    entries = list(json_entries(scope))
    assert len(entries) == 7
    assert all(jmespath.search(entry.path, data) == entry.value for entry in entries)
    assert list(json_paths_to(scope, "5")) == ['offers[0]."价格"', 'offers[*]."价格"']
    assert list(json_paths_to(scope, "6")) == ['offers[1]."价格"']


def test_a_sample_reaches_from_the_first_entry_to_the_last():
    assert spread(range(101), 3) == [0, 50, 100]
    assert spread("ab", 3) == ["a", "b"]
