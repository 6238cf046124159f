"""Five public functions have the names of subpackages, and both must work whatever was imported first."""

import inspect
import pickle
import subprocess
import sys

import pytest
from scrapy.utils.misc import load_object

import wiccap_scrapy as wiccap
from support import REPOSITORY

SHARED = {"crawl": "project", "learn": "headings", "infer": "words", "discover": "naming", "repair": "words"}


@pytest.mark.parametrize("functions_first", [True, False])
def test_in_any_order_of_imports(functions_first):
    functions = f"from wiccap_scrapy import {', '.join(SHARED)}"
    modules = "\n".join(f"import wiccap_scrapy.{name}.{module}" for name, module in SHARED.items())
    script = f"""{functions if functions_first else modules}\n{modules if functions_first else functions}
import inspect, sys
import wiccap_scrapy.crawl.result as result
assert result is sys.modules["wiccap_scrapy.crawl.result"]
for name, module in {SHARED}.items():
    function = getattr(wiccap_scrapy, name)
    assert inspect.isfunction(function) and function is globals()[name] and function.__name__ == name
    assert getattr(function, module) is sys.modules[f"wiccap_scrapy.{{name}}.{{module}}"]
assert "scrapy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_dotted_paths_and_pickles(monkeypatch):
    assert load_object("wiccap_scrapy.crawl.spider.WdmSpider") is wiccap.WdmSpider
    for name in wiccap.__all__:
        assert pickle.loads(pickle.dumps(getattr(wiccap, name))) is getattr(wiccap, name)
    monkeypatch.setattr("wiccap_scrapy.crawl.starts.AHEAD", 7)
    assert sys.modules["wiccap_scrapy.crawl.starts"].AHEAD == 7
    assert "child process" in inspect.getdoc(wiccap.crawl) and "settings" in inspect.signature(wiccap.crawl).parameters
    monkeypatch.setattr("wiccap_scrapy.crawl", print)
    assert wiccap.crawl is print
    assert set(wiccap.__all__) <= set(dir(wiccap))


@pytest.mark.slow
def test_a_type_checker_sees_the_functions(tmp_path):
    (tmp_path / "user.py").write_text("""
import wiccap_scrapy.crawl.spider
import wiccap_scrapy as wiccap
from scrapy.http import HtmlResponse
from typing import assert_type
from wiccap_scrapy import learn
rule = assert_type(learn("<p>", values={"a": "b"}), wiccap.Rule)
assert_type(wiccap.infer(["<p>"]), wiccap.Rule)
assert_type(wiccap.discover("url"), wiccap.Rule)
assert_type(wiccap.repair(rule, old=[], new=[]).rule, wiccap.Rule)
assert_type(wiccap.crawl(rule, rows="Tea").problems[0].code, wiccap.Code)
assert_type(wiccap.extract(rule, HtmlResponse("url")), wiccap.Extraction)
""")
    arguments = [sys.executable, "-m", "mypy", tmp_path / "user.py", "wiccap_scrapy"]
    done = subprocess.run(arguments, cwd=REPOSITORY, capture_output=True, text=True)
    assert "user.py" not in done.stdout and "source files" in done.stdout, done.stdout + done.stderr
