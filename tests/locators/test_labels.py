import pytest

from support import extraction, tree_of, value_of


def rows(page, *labels, css="tr"):
    items = "".join(f'<Item Name="{label}" Label="{label}"/>' for label in labels)
    records = tree_of(f'<Region Name="L"><Record Css="{css}">{items}</Record></Region>', page)["L"]
    return [tuple(record.values()) for record in records]


@pytest.mark.parametrize(
    ("page", "value"),
    [
        ("<table><tr><th>Id<td>1<tr><th>Net weight<td>2 kg</table>", "2 kg"),
        ("<table><tr><td><font><b>NET&nbsp;WEIGHT :</b></font><td>2 kg<td>Size:<td>9</table>", "2 kg"),
        ("<table><tr><td>Net weight<td>:<td>2 kg</table>", "2 kg"),
        ("<table><tr><th>Net weight<td><tr><th>Id<td>1</table>", None),
        ("<table><tr><th>Id<th>Net weight<tr><td>1<td>2 kg</table>", "2 kg"),
        ("<dl><dt>Id<dd>1<dt>Net <i>weight</i><dd>2 kg</dl>", "2 kg"),
        ("<dl><dt>Net weight<dt>Id<dd>1</dl>", None),
        ("<p><b>Net weight:</b> 2 <i>kg</i> <b>Id:</b> 1", "2 kg"),
        ("<p><b>Net weight</b>: 2 kg<br>Id: 1", "2 kg"),
        ("<p><b>Net weight:</b><br>2 kg<br><b>Id:</b>1", "2 kg"),
        ("<p><b>Net weight:</b><br><b>Id:</b> 1", None),
        ("<p><b>Net weight:</b><br>Id: 1", None),
        ("<p><b>Net weight:</b></p><p><b>Id:</b> 1</p>", None),
        ("<ul><li><b>Net weight:</b><li>Made in Italy</ul>", None),
        ("<p>Id: 1<br>Net weight: 2 kg<br>", "2 kg"),
        ("<p>Net weight: <b>2 kg</b>", "2 kg"),
        ("<h3>Net weight</h3>\n<p>2 kg</p><p>other", "2 kg"),
        ("<h3>Net weight</h3><h3>Id</h3><p>1", None),
        ("<div><span class=k>Net weight</span><span class=v>2 kg</span></div>", "2 kg"),
        ("<div><div class=k>Net weight</div><div class=k>Id</div><div>1</div></div>", None),
        ("<nav><a href=x>Net weight</a> <a href=y>Help</a></nav><dl><dt>Net weight<dd>2 kg</dl>", "2 kg"),
        ("<dl><dt>Net weight class<dd>A</dl>", None),
    ],
)
def test_the_value_that_a_label_introduces(page, value):
    assert value_of('Label="Net weight"', page) == value


def test_a_term_with_several_descriptions():
    page = "<dl><dt>Colour<dd>red<dd>blue<dt>Weight<dd>2 kg</dl>"
    assert value_of('Label="Colour" Multiple="True"', page) == ["red", "blue"]
    rule = '<Region Name="L"><Record Css="dt" Siblings="True"><Item Name="k" Css="dt"/><Item Name="v" XPath="dd" Multiple="True"/></Record></Region>'
    assert tree_of(rule, page)["L"] == [{"k": "Colour", "v": ["red", "blue"]}, {"k": "Weight", "v": ["2 kg"]}]


def test_an_empty_cell_is_null_and_passes():
    page = "<table><tr><th>Q1<th>Q2<th>Q3<tr><td><td>7<td>8</table>"
    assert rows(page, "Q1", "Q2", "Q3") == [(None, "7", "8")]
    assert extraction(
        '<Region><Record Css="tr"><Item Name="a" Label="Q1"/><Item Name="b" Label="Q2"/></Record></Region>', page
    ).ok


def test_rowspan():
    page = "<table><tr><th>Line<th>Stop<th>Min<tr><th rowspan=2>Red<td>Park<td>3<tr><td>Quay<td>8</table>"
    assert rows(page, "Line", "Stop", "Min") == [("Red", "Park", "3"), ("Red", "Quay", "8")]


def test_stacked_headers_colspan_and_subheadings():
    page = """<table><thead><tr><th rowspan=2>Shop<th colspan=2>2024<th colspan=2>2025<tr><th>Q1<th>Q2<th>Q1<th>Q2
      <tbody><tr><td colspan=5>North<tr><td>Shop<td>1<td>2<td colspan=2>shut<tr><th colspan=5>South<tr><td>B<td>5</table>"""
    assert rows(page, "Shop", "2024 Q2", "2025 Q2") == [("Shop", "2", "shut"), ("B", None, None)]


def test_huge_spans_are_refused():
    page = "<table><tr><th>A<th>B" + "<tr><td rowspan=0 colspan=99999>x<td>y" * 3000
    rule = '<Region><Record Css="tr"><Item Name="a" Label="A"/></Record></Region>'
    assert "spans cover over" in extraction(rule, page).problems[0]


def test_a_labelled_link():
    page = '<table><tr><th>Site<td><a href="/s" title=t>here</a></table>'
    assert value_of('Label="Site" Type="Link"', page) == "http://shop.test/s"
    assert value_of('Label="Site" Attr="title"', page) == "t"


def test_two_rows_a_record():
    page = "<table><tr class=t><td>Kettle<tr class=m><td>4 votes<tr class=t><td>Advert<tr class=t><td>Lamp<tr class=m><td>9 votes</table>"
    rule = '<Region Name="L"><Record Css="tr.t" Siblings="True"><Item Name="n" Css="td"/><Item Name="v" Css="tr.m"/></Record></Region>'
    assert [tuple(r.values()) for r in tree_of(rule, page)["L"]] == [
        ("Kettle", "4 votes"),
        ("Advert", None),
        ("Lamp", "9 votes"),
    ]


def test_nested_sibling_records_stay_inside_their_parent():
    inner = '<Region Name="parts"><Record Css="h3" Siblings="True"><Item Name="p" Css="p" Multiple="True"/></Record></Region>'
    rule = f'<Region Name="L"><Record Css="h2" Siblings="True">{inner}</Record></Region>'
    tree = tree_of(rule, "<h2>A</h2><h3>1</h3><p>a</p><h2>B</h2><p>intro</p><h3>2</h3><p>b</p>")
    assert tree["L"] == [{"parts": [{"p": ["a"]}]}, {"parts": [{"p": ["b"]}]}]


GUIDE = """<h2>Kettle</h2><p>Steel</p><h3>Care</h3><p>Weight: 1 kg</p>
  <h2>Lamp</h2><p>Brass</p><p>Weight: 2 kg</p><p>Bulb: E27</p><h1>Shop</h1><p>Closed</p>"""
SHEET = """<table><tr><td><b>Kettle:</b><tr><td>Steel<tr><td>Weight: 1 kg
  <tr><td><b>Lamp:</b><td><a href=/help><img src=i.png></a><tr><td>Brass<tr><td>Weight: 2 kg<tr><td>Bulb: E27</table>"""


@pytest.mark.parametrize(("page", "css"), [(GUIDE, "p"), (SHEET, "td")], ids=["headings", "heading rows"])
def test_on_a_section_a_heading_gives_all_up_to_the_next_of_its_kind(page, css):
    items = f'<Item Name="all" Css="{css}" Multiple="True"/><Item Name="bulb" Label="Bulb"/>'
    rule = "".join(f'<Section Name="{name}" Label="{name}">{items}</Section>' for name in ("Kettle", "Lamp"))
    assert tree_of(rule, page) == {
        "Kettle": {"all": ["Steel", "Weight: 1 kg"], "bulb": None},
        "Lamp": {"all": ["Brass", "Weight: 2 kg", "Bulb: E27"], "bulb": "E27"},
    }


@pytest.mark.parametrize("page", [GUIDE, SHEET], ids=["headings", "heading rows"])
def test_a_heading_before_another_label(page):
    def under(*labels):
        chain = "".join(f'<Locator Type="ByLabel" Label="{label}"/>' for label in labels)
        return tree_of(f'<Item Name="v"><Mapping>{chain}</Mapping></Item>', page)["v"]

    assert [under("Kettle", "Weight"), under("Lamp", "Weight"), under("Kettle", "Bulb")] == ["1 kg", "2 kg", None]
    assert under("Lamp") == "Brass"


def test_a_lone_header_cell_heads_the_rows_up_to_the_next():
    page = "<table><tr><th colspan=2>Jug<tr><td>Size<td>2<tr><th colspan=2>Lamp<tr><td>Size<td>7<tr><td>Watts<td>40</table>"
    inside = '<Item Name="size" Label="Size"/><Item Name="watts" Label="Watts"/>'
    tree = tree_of(
        f'<Section Name="jug" Label="Jug">{inside}</Section><Section Name="lamp" Label="Lamp">{inside}</Section>', page
    )
    assert tree == {"jug": {"size": "2", "watts": None}, "lamp": {"size": "7", "watts": "40"}}


def test_a_selector_for_all_matches_sees_all_that_a_heading_heads():
    page = "<h2>Story</h2><p>One</p><p>Two</p><h2>Notes</h2><p>Three</p>"
    steps = '<Mapping><Locator Type="ByLabel" Label="Story"/><Locator Type="ByPath" Css="p"/></Mapping>'
    assert tree_of(f'<Item Name="v" Multiple="True">{steps}</Item>', page) == {"v": ["One", "Two"]}
