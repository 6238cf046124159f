import json

from support import command, extraction
from support.simulation import simulate

DETAILS = '<Section Name="d" Follow="a"><Item Name="x" Css="p"/><Region Name="r"><Record Css="i"><Item Name="y"/></Record></Region></Section>'
LIST = f'<Region Name="L"><Record Name="R" Css="li"><Item Name="n" Css="b"/>{DETAILS}</Record></Region>'


def test_a_list_that_was_searched_is_empty_and_one_that_was_not_fetched_is_null():
    pages = {
        "/": '<li><b>1</b><a href="/ok"></a><li><b>2</b><li><b>3</b><a href="/gone"></a><li>',
        "/ok": "<p>x<i>y</i>",
    }
    error = {"node": "T/L/R/d", "url": "http://shop.test/gone", "reason": "HTTP 404"}
    assert simulate(LIST, pages).tree["L"] == [
        {"n": "1", "d": {"x": "xy", "r": [{"y": "y"}]}},
        {"n": "2", "d": {"x": None, "r": []}},
        {"n": "3", "d": {"x": None, "r": None, "_errors": [error]}},
    ]


def test_a_failed_list_puts_its_error_on_the_nearest_object():
    tree = simulate('<Region Name="L" Url="/gone"><Record Css="li"><Item Name="n"/></Record></Region>', {"/": ""}).tree
    assert tree == {"L": None, "_errors": [{"node": "T/L", "url": "http://shop.test/gone", "reason": "HTTP 404"}]}


def test_a_record_whose_linked_items_all_miss_is_left_out():
    rule = '<Region Name="L"><Record Follow="a"><Item Name="h" Css="h1"/></Record></Region>'
    result = simulate(rule, {"/": '<a href="/1"></a><a href="/2"></a>', "/1": "none", "/2": "<h1>two"})
    assert result.items == [{"h": "two", "_path": "T/L/Record", "_url": "http://shop.test/2"}]


def test_a_region_with_more_than_its_record_is_an_object():
    rule = '<Region Name="L"><Record Name="R" Css="li"><Item Name="n"/></Record><Item Name="title" Css="h1"/></Region>'
    result = simulate(rule, {"/": "<h1>H</h1><li>a"})
    assert repr(result.tree) == repr({"L": {"R": [{"n": "a"}], "title": "H"}})
    assert [item["_path"] for item in result.items] == ["T/L", "T/L/R"]


def test_checks():
    def problems(flags, page):
        return extraction(
            f'<Region Name="L"><Record Css="li"><Item Name="a"/><Item Name="b" Css="b" {flags}/></Record></Region>',
            page,
        ).problems

    assert "never matched" in problems("", "<li>x<li>y<b></b>")[0]
    assert problems("", "<li>x<li><b>y") == ()
    assert problems('Optional="True"', "<li>x") == ()
    assert "is Required, but missed once" in problems('Required="True"', "<li>x<li><b>y")[0]


def test_extract_prints_a_line_for_every_page_even_a_bad_one(tmp_path):
    (tmp_path / "r.xml").write_text(f'<Wiccap Name="T" Url="http://shop.test/">{LIST}</Wiccap>')
    (tmp_path / "good.html").write_bytes('<li><b>café “x”</b><a href="/1"></a>'.encode("cp1252"))
    (tmp_path / "empty.html").write_text("<p>")
    (tmp_path / "file.pdf").write_bytes(b"%PDF-1.4")
    done = command("wiccap", "extract", "r.xml", "good.html", "empty.html", "file.pdf", cwd=tmp_path)
    good, empty, pdf = (json.loads(line)["T"] for line in done.stdout.splitlines())
    assert done.returncode == 1
    assert good == {"L": [{"n": "café “x”", "d": {"x": None, "r": None}}]}
    assert empty == {"L": []}
    assert "not a page" in pdf["_errors"][0]["reason"]
    assert "empty.html: failed: T/L/R (r.xml, line 1)" in done.stderr
    assert command("wiccap", "extract", "r.xml", "good.html", cwd=tmp_path).returncode == 0
    assert command("wiccap", "extract", "r.xml", "absent.html", cwd=tmp_path).returncode == 2
