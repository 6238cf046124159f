"""Parquet and Excel feeds, from real crawls, read back with pyarrow and openpyxl."""

import json
import random
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pytest
from openpyxl.utils.escape import unescape
from pyarrow import parquet

from support import QUICK, Reply, command
from wiccap_scrapy.output.columns import ColumnType, Fitter, Kind, Survey

BOTH = ("-O", "x.parquet", "-O", "x.xlsx")
RULE = """<Wiccap Name="Shop" Url="%s"><Record Name="Shelf" Repetitive="True" Json="shelves"><Item Name="name" Json="name"/>
  <Record Name="Tea" Repetitive="True" Json="teas">
    <Item Name="name" Json="name" TagFilter="False"/><Item Name="stock" Json="stock" As="Integer" Optional="True"/>
    <Item Name="price" Json="price" As="Price" Optional="True"/><Item Name="new" Json="new" As="Boolean" Optional="True"/>
    <Item Name="day" Json="day" As="Date" Optional="True"/><Item Name="at" Json="at" As="DateTime" Optional="True"/>
    <Item Name="sizes" Json="sizes" As="Integer" Multiple="True" Optional="True"/><Item Name="any" Json="any" Optional="True"/>
  </Record></Record></Wiccap>"""


@pytest.fixture
def export(serve, crawl):
    def run(teas, *arguments, **options):
        body = json.dumps({"shelves": [{"name": "Top", "teas": teas}]})
        site = serve({"/": Reply(body, headers={"Content-Type": "application/json"})})
        done = crawl(RULE % site.url, *arguments, **options)
        done.targets = site.targets
        return done

    return run


def sheet_rows(path, sheet=0):
    headings, *rows = openpyxl.load_workbook(path).worksheets[sheet].iter_rows(values_only=True)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def test_columns_have_the_types_of_the_rule(export, tmp_path):
    tea = {"name": "007", "stock": "3 left", "price": "£4.50", "new": "yes", "day": "4 March 2026", "sizes": ["1", "2"]}
    teas = [tea | {"at": "2026-03-04T12:00:00+02:00", "any": 5}, {"name": "Bare", "any": 0.1 + 0.2}]
    run = export(teas, "-a", "rows=Tea", *BOTH)
    assert (run.code, "warning" in run.log) == (0, False), run.log
    table = parquet.read_table(tmp_path / "x.parquet")
    assert {field.name: str(field.type) for field in table.schema} == {
        **dict.fromkeys(("Shelf.name", "name", "_path", "_url", "_errors", "_extra"), "string"),
        **{"stock": "int64", "price": "double", "new": "bool", "day": "date32[day]", "any": "double"},
        **{"at": "timestamp[us, tz=UTC]", "sizes": "list<element: int64>"},
    }
    shared = {"Shelf.name": "Top", "name": "007", "stock": 3, "price": 4.5, "new": True, "any": 5, "_extra": None}
    first, second = table.to_pylist()
    assert first == first | shared | {"day": date(2026, 3, 4), "at": datetime(2026, 3, 4, 10, tzinfo=UTC)}
    assert (first["sizes"], second["sizes"], second["price"]) == ([1, 2], [], None)
    first, second = sheet_rows(tmp_path / "x.xlsx")
    assert first == first | shared | {"day": datetime(2026, 3, 4), "at": datetime(2026, 3, 4, 10), "sizes": "[1, 2]"}
    assert (second["price"], second["any"]) == (None, 0.1 + 0.2)
    assert "UTC" in openpyxl.load_workbook(tmp_path / "x.xlsx").active["G2"].number_format


def test_awkward_values_are_kept(export, tmp_path):
    texts = [
        "=1+1",
        "{=A1}",
        "#N/A",
        "http://shop.test/",
        "<r><t>x</t></r>",
        " a\x00\x0b\r\n",
        "_x0041_",
        "😀" * 20_000,
    ]
    teas = [{"name": text} for text in texts] + [
        {"name": "half \ud83d", "stock": 10**30, "day": "1850-01-02", "at": "2026-03-04T12:00:00"},
        {"name": "long", "stock": 10**15 + 1, "at": "2026-03-04T12:00:00Z"},
    ]
    run = export(teas, "-a", "rows=Tea", *BOTH)
    assert run.code == 0, run.log
    *plain, half, long = parquet.read_table(tmp_path / "x.parquet").to_pylist()
    assert [row["name"] for row in plain] == texts
    assert (half["name"], half["stock"], half["day"]) == ("half \ufffd", None, date(1850, 1, 2))
    assert json.loads(half["_extra"]) == {"name": "half \ud83d", "stock": 10**30}
    assert (half["at"], long["at"], long["stock"]) == ("2026-03-04T12:00:00", "2026-03-04T12:00:00+00:00", 10**15 + 1)
    *plain, half, long = sheet_rows(tmp_path / "x.xlsx")
    assert [unescape(row["name"]) + (row["name (2)"] or "") for row in plain] == texts
    assert (half["stock"], half["day"], long["stock"]) == (str(10**30), "1850-01-02", str(10**15 + 1))
    assert json.loads(half["_extra"]) == {"name": "half \ud83d"}
    sheet = zipfile.ZipFile(tmp_path / "x.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert [tag for tag in ("<f>", "<f ", "<hyperlink", 't="e"') if tag in sheet] == []
    for warning in ("column stock can't hold 1 value", "column at is text", "name goes on in the next columns"):
        assert warning in run.log


def test_fields_of_pipelines_get_columns_and_rows_go_on_in_the_next_sheet(export, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from decimal import Decimal\nfrom wiccap_scrapy.crawl.feeds import excel\nexcel.MAX_ROWS = 3\n"
        "class Late:\n    def process_item(self, item):\n"
        "        return item | ({'late': 7, 'price': Decimal('4.10'), 'stock': 'many'} if item['name'] == 'c' else {})\n"
    )
    run = export([{"name": name} for name in "abc"], "-arows=Tea", '-sITEM_PIPELINES={"mine.Late": 1}', *BOTH)
    assert (run.code, "fill 2 sheets" in run.log) == (0, True), run.log
    last = parquet.read_table(tmp_path / "x.parquet").to_pylist()[-1]
    assert last == last | {"late": 7, "price": 4.1, "stock": None, "_extra": '{"stock": "many"}'}
    (last,) = sheet_rows(tmp_path / "x.xlsx", 1)
    assert last == last | {"name": "c", "late": 7, "price": 4.1, "stock": "many"}


@pytest.mark.slow
def test_a_list_that_a_loader_makes_one_value_gets_a_plain_column(export, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from itemloaders import ItemLoader\nclass Largest(ItemLoader):\n    sizes_out = staticmethod(max)\n"
    )
    teas = [{"name": "a", "sizes": [1, 5]}, {"name": "b", "sizes": [2]}]
    run = export(teas, "-arows=Tea", '-sWDM_LOADERS={"Tea": "mine.Largest"}', "-O", "x.parquet")
    assert (run.code, "warning" in run.log) == (0, False), run.log
    assert parquet.read_table(tmp_path / "x.parquet")["sizes"].to_pylist() == [5, 2]


@pytest.mark.slow
def test_nested_lists_are_json_and_no_file_is_appended_to(export, tmp_path):
    run = export([{"name": "Assam"}], "-o", "x.parquet", "-o", "x.xlsx")
    assert (run.code, "use -a rows=Tea" in run.log) == (0, True), run.log
    assert json.loads(parquet.read_table(tmp_path / "x.parquet")["Tea"][0].as_py())[0]["name"] == "Assam"
    for name in ("x.parquet", "x.xlsx"):
        run = export([{"name": "Sencha"}], "-o", name)
        assert (run.code, run.targets, "Replace it with -O" in run.log) == (2, [], True), run.log
    run = export([{"name": "Sencha"}], "-o", "%(rows)s.xlsx", "-a", "rows=Tea")
    before = (tmp_path / "Tea.xlsx").read_bytes()
    run = export([{"name": "Oolong"}], "-o", "%(rows)s.xlsx", "-a", "rows=Tea")
    assert (run.code, "Replace it with -O" in run.log, (tmp_path / "Tea.xlsx").read_bytes()) == (1, True, before)


@pytest.mark.slow
def test_chosen_fields_batches_and_a_failed_run(export, tmp_path):
    feeds = {"%(batch_id)d.parquet": {"batch_item_count": 1, "overwrite": True, "fields": {"stock": "Left"}}}
    options = ("-a", "rows=Tea", "-s", f"FEEDS={json.dumps(feeds)}")
    assert export([{"name": "a", "stock": 1}, {"name": "b", "stock": 2}], *options).code == 0
    assert parquet.read_table(tmp_path / "2.parquet").to_pylist() == [{"Left": 2}]
    run = export([{"name": "a", "stock": 10**30}], *options)
    assert (run.code, "Add _extra to the feed's fields" in run.log) == (1, True), run.log
    assert parquet.read_table(tmp_path / "1.parquet").to_pylist() == [{"Left": 1}]


def test_a_feed_with_no_items_has_its_columns(export, tmp_path):
    assert export([{"name": "a"}], "-a", "rows=Tea", "-a", "where=Tea.name=b", *BOTH).code == 0
    assert str(parquet.read_schema(tmp_path / "x.parquet").field("stock").type) == "int64"
    assert openpyxl.load_workbook(tmp_path / "x.xlsx").active["C1"].value == "stock"


@pytest.mark.slow
def test_a_missing_extra_is_named_before_any_fetch(export, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sys\nfrom scrapy.exporters import JsonItemExporter as Own\n"
        "sys.modules.update(pyarrow=None, xlsxwriter=None, sqlalchemy=None)\nclass Addon: pass\n"
    )
    without = ("-s", 'ADDONS={"wiccap_scrapy.Addon": 0, "mine.Addon": 1}')
    for extra, argument in {"parquet": "-Ox.parquet", "excel": "-Ox.xlsx", "database": "-adb=sqlite:///x.db"}.items():
        run = export([{"name": "a"}], argument, *without)
        assert (run.code, run.targets, f"pip install '.[{extra}]'" in run.log) == (2, [], True), run.log
    run = export([{"name": "a"}], "-Ox.parquet", "-s", 'FEED_EXPORTERS={"parquet": "mine.Own"}', *without)
    assert json.loads((tmp_path / "x.parquet").read_text())[0]["name"] == "Top", run.log


@pytest.mark.slow
def test_other_spiders_do_not_gain_the_formats(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import scrapy\nfrom wiccap_scrapy.settings import *\nSPIDER_MODULES = ['mine']\n"
        "class Other(scrapy.Spider):\n    name = 'other'\n"
    )
    project = {"SCRAPY_SETTINGS_MODULE": "mine", "PYTHONPATH": str(tmp_path)}
    done = command("scrapy", "crawl", "other", "-Ox.xlsx", *QUICK, cwd=tmp_path, env=project, cold=True)
    assert (done.returncode, "Unrecognized output format 'xlsx'" in done.stderr) == (2, True), done.stderr


def test_a_value_is_in_its_cell_or_in_extra():
    rng = random.Random(1)
    pool = [
        0,
        -1,
        2**53 + 1,
        2**63,
        0.1,
        1e300,
        True,
        "5",
        "5.10",
        "007",
        "",
        "x\ud800",
        "2026-03-04",
        [1],
        {"a": None},
    ]
    for _ in range(500):
        values = rng.sample(pool, rng.randint(1, 3))
        survey = Survey(ColumnType(rng.choice([None, Kind.INTEGER, Kind.DECIMAL, Kind.BOOLEAN, Kind.DATE])))
        for value in values:
            survey.see(value)
        for value in values:
            extra = {}
            cell = Fitter().cell("x", ColumnType(survey.kind), value, extra)
            if extra:
                assert extra == {"x": value}
                assert survey.declared.kind or value == "x\ud800"
            elif isinstance(cell, str) and (survey.kind is Kind.JSON or not isinstance(value, str)):
                assert json.loads(cell) == value
            else:
                assert cell == value or str(cell) == value or cell == json.loads(value)
