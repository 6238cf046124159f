"""docs/commands.md names every command, flag, setting and stat, and no page names one that does not exist."""

import json
import re
from dataclasses import fields
from importlib import import_module

import pytest
import typer

import wiccap_scrapy
from support import REPOSITORY, command
from support.manual import BLOCK, PAGES, text_of
from wiccap_scrapy.crawl.defaults import DEFAULTS
from wiccap_scrapy.engine.checks import SPIDER_ARGUMENTS
from wiccap_scrapy.monitor.drift.odds import Limits

REFERENCE = text_of(REPOSITORY / "docs/commands.md")
MANUAL = "\n".join(map(text_of, PAGES))
FLAG = r"(?<![\w-])--?[A-Za-z][\w-]*"


def section(heading):
    return REFERENCE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def first_cells(text):
    return "\n".join(re.findall(r"^\| (`.*?`) \|", text, re.MULTILINE))


@pytest.fixture(scope="module")
def options():
    """For each command, the spellings of each of its options."""
    names = re.findall(r"^  (\w+)", command("wiccap", "--help", cwd=REPOSITORY).stdout, re.MULTILINE)
    parsers = {name: typer.main.get_command(import_module(f"wiccap_scrapy.cli.{name}").app) for name in names}
    return {
        name: [{*each.opts, *each.secondary_opts} for each in parser.params if each.opts[0].startswith("-")]
        for name, parser in parsers.items()
    }


def test_every_command_is_listed_with_its_flags(options):
    rows = dict(re.findall(r"^`(\w+) (.*)", first_cells(section("`wiccap`")), re.MULTILINE))
    assert rows.keys() == options.keys()
    for name, row in rows.items():
        listed = set(re.findall(FLAG, row))
        assert [spellings for spellings in options[name] if not spellings & listed] == [], name
        assert listed <= set().union(*options[name]), name


def test_commands_and_flags_in_the_pages_exist(options):
    code = [text for _, text in BLOCK.findall(MANUAL)] + re.findall(r"`([^`]+)`", BLOCK.sub("", MANUAL))
    uses = re.findall(r"(?<![\w.-])wiccap ([a-z]+)([^\n#|]*)", "\n".join(code))
    assert uses
    for name, rest in uses:
        assert set(re.findall(FLAG, rest)) <= {"--help"}.union(*options[name]), f"wiccap {name}{rest}"


def test_settings():
    source = "".join(map(text_of, REPOSITORY.glob("wiccap_scrapy/**/*.py")))
    real = set(re.findall(r'"(WDM_[A-Z_]+)"', source)) | {f"WDM_DRIFT_{each.name.upper()}" for each in fields(Limits)}
    assert set(re.findall(r"\bWDM_[A-Z_]+", section("Settings"))) == real
    assert set(re.findall(r"\bWDM_[A-Z_]+", MANUAL)) == real
    assert [name for name in DEFAULTS if f"`{name}`" not in section("Settings")] == []


def test_spider_arguments():
    assert set(re.findall(r"`(\w+)`", first_cells(section("The spider").partition("\n###")[0]))) == {*SPIDER_ARGUMENTS}


def test_stats(crawl, tmp_path):
    run = crawl(REPOSITORY / "rules/bookshop.xml", "-a", "changes=c.jsonl", "-s", "WDM_RESULT_FILE=result.json")
    result = json.loads((tmp_path / "result.json").read_text())
    real = {"exit_code", *(re.sub("^records/.*", "records/PATH", name) for name in result["counts"])}
    assert set(re.findall(r"`wdm/([\w/]+)`", section("Stats"))) == real, run.log
    assert set(re.findall(r"`wdm/([\w/]+)`", MANUAL)) == real


def test_python_names():
    page = text_of(REPOSITORY / "docs/python.md")
    assert [name for name in wiccap_scrapy.__all__ if not re.search(rf"`{name}\b", page)] == []
