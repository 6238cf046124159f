"""Follows the README and the guides as a reader would: saves the files, types the commands, compares the output."""

import doctest
import re
import shlex
import shutil
import subprocess

import pytest

from support import REPOSITORY, folder_pages, warm
from support.manual import blocks, named_file

SERVER = "http://127.0.0.1:8000"


def shows(expected, output):
    """`...` stands for any text, and a duration for any other."""
    expected, output = (re.sub(r"in [\d.]+ s\.", "in N s.", text.strip()) for text in (expected, output))
    return re.fullmatch(".*".join(map(re.escape, expected.split("..."))), output, re.DOTALL)


def follow(page, folder, server=SERVER):
    typed = 0
    for language, text in blocks(REPOSITORY / page):
        text = text.replace(SERVER, server)
        if name := named_file(text):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        for line, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text * (language == "console"), re.MULTILINE):
            programs = "".join(f'{name}() {{ {shlex.join(warm(name))} "$@"; }}; ' for name in ("wiccap", "scrapy"))
            done = subprocess.run(
                ["sh", "-c", f"{programs}exec 2>&1; {line}"], cwd=folder, capture_output=True, timeout=120
            )
            output = done.stdout.decode()
            assert done.returncode == 0 and shows(expected, output), f"$ {line}\n{output}"
            typed += 1
    assert typed


@pytest.mark.parametrize("page", ["README.md", "docs/troubleshooting.md"])
def test_in_a_clone(page, tmp_path):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    follow(page, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "learning",
        "inference",
        "discovery",
        "repair",
        "output",
        "tables",
        "own-code",
        "changes",
        "testing",
        "scheduling",
    ],
)
def test_the_example_that_opens_a_page(name, tmp_path):
    for folder in ("examples", "rules"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    follow(f"docs/{name}.md", tmp_path)


@pytest.mark.parametrize("page", ["docs/tutorial.md", "docs/migrating.md"])
def test_with_the_examples_served(page, tmp_path, serve):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "site")
    follow(page, tmp_path, serve(folder_pages(tmp_path / "site")).url)


def test_python_session(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(REPOSITORY / "docs/python.md"), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed
