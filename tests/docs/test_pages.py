"""Every page's rules and schedules load, and its links lead somewhere."""

import re

import pytest
from typer.testing import CliRunner

from support import REPOSITORY
from support.manual import BLOCK, PAGES, blocks, named_file, text_of
from wiccap_scrapy.cli import check, schedule
from wiccap_scrapy.engine.own_converters import REGISTRY

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", text_of(page)))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    table = text_of(REPOSITORY / "README.md").partition("\n## Docs\n")[2]
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"(docs/{page.name})" not in table] == []


@each_page
def test_rules_and_schedules_pass_their_checks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    monkeypatch.setattr(
        REGISTRY, "references", dict.fromkeys(re.findall(r'WDM_CONVERTERS\W+(\w+)"', text_of(page)), str)
    )
    for language, text in blocks(page):
        # A tree that is written as XML has the same root, but no Url.
        if language == "xml" and re.search("<Wiccap [^>]*Url=", text):
            name = named_file(text) or "rule.xml"
            app, arguments = check.app, [name]
        elif language == "toml":
            name = named_file(text)
            app, arguments = schedule.app, [name, "--check"]
        else:
            continue
        (tmp_path / name).write_text(text, encoding="utf-8")
        done = CliRunner().invoke(app, arguments)
        assert (done.exit_code, "warning" in done.output) == (0, False), f"{text}\n{done.output}"
