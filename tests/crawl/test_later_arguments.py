"""`rows`, `db` and `incremental` came after the first release, when a subclass could already use those names."""

import json

import pytest
from scrapy.settings import Settings

from support import QUICK, command
from wiccap_scrapy import WdmSpider, parse_rule
from wiccap_scrapy.crawl.job import read_job

XML = """<Wiccap Name="Shop" Url="%s"><Region Name="Teas">
<Record Name="Tea" Css="li" Key="name"><Item Name="name"/></Record></Region></Wiccap>"""
RULE = parse_rule(XML % "http://127.0.0.1/")
VALUES = {"rows": "Tea", "db": "sqlite:///shop.db", "incremental": "True"}

each_name = pytest.mark.parametrize("name", VALUES)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_effect(attributes, arguments, settings=None):
    job = read_job(type("Shop", (WdmSpider,), attributes), {"rule": RULE, **arguments}, Settings(settings))
    effects = {"rows": job.rows, "db": job.database, "incremental": job.is_incremental}
    return [name for name, effect in effects.items() if effect]


@each_name
def test_a_name_that_is_the_users_own_stays_so_with_a_warning(name, caplog):
    given = {name: VALUES[name]}
    assert in_effect(given, {}) == []
    assert in_effect({name: None}, given) == []
    assert [f"call it wdm_{name}" in message for message in caplog.messages] == [True] * 2


@each_name
def test_a_value_that_only_names_a_feed_is_not_ours(name):
    feeds = {"FEEDS": {f"%({name})s.json": {}}}
    assert (in_effect({}, {name: "archive"}, feeds), in_effect({}, {name: VALUES[name]}, feeds)) == ([], [name])


@each_name
def test_no_warning_if_it_is_plainly_the_users_own(name, caplog):
    for value in ("archive", 50, [], property(str), lambda _: None):
        assert in_effect({name: value}, {}) == []
    assert in_effect({name: VALUES[name], f"wdm_{name}": None}, {}) == []
    assert caplog.messages == []


@each_name
def test_a_subclass_gets_ours_by_the_argument_or_the_prefixed_attribute(name):
    assert in_effect({}, {name: VALUES[name]}) == [name]
    assert in_effect({f"wdm_{name}": VALUES[name], name: "mine"}, {}) == [name]
    assert in_effect({f"wdm_{name}": None}, {name: VALUES[name]}) == [name]
    assert in_effect({f"wdm_{name}": None, name: "mine"}, {f"wdm_{name}": VALUES[name]}) == [name]


def test_a_released_subclass_keeps_its_database_to_itself(serve, tmp_path):
    (tmp_path / "rule.xml").write_text(XML % serve({"/": "<li>Assam"}).url)
    (tmp_path / "mine.py").write_text(
        "import wiccap_scrapy\nclass Shop(wiccap_scrapy.WdmSpider):\n"
        "    name, rule, out, db = 'shop', 'rule.xml', 'out.json', 'sqlite:///own.db'\n"
    )
    log = command("scrapy", "runspider", "mine.py", *QUICK, cwd=tmp_path).stderr
    assert json.loads((tmp_path / "out.json").read_text()) == {"Shop": {"Teas": [{"name": "Assam"}]}}, log
    assert ("db belongs to the class Shop" in log, (tmp_path / "own.db").exists()) == (True, False)
