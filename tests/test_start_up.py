"""Patterns that are compiled late, and what start-up may import."""

import pkgutil
import re
import subprocess
import sys
from importlib import import_module

from wiccap_scrapy import engine, locators, output, page
from wiccap_scrapy.patterns import lazy_pattern


def test_a_lazy_pattern_keeps_its_flags():
    assert lazy_pattern("a+", re.IGNORECASE).findall("bAab") == ["Aa"]


def test_every_lazy_pattern_compiles():
    packages = (engine, locators, output, page)
    names = [found.name for each in packages for found in pkgutil.walk_packages(each.__path__, f"{each.__name__}.")]
    values = [value for name in names for value in vars(import_module(name)).values()]
    patterns = [value for value in values if isinstance(value, type(lazy_pattern("")))]
    assert patterns
    assert all(pattern.groups >= 0 for pattern in patterns)


def test_the_list_of_commands_needs_no_engine():
    script = "import sys, wiccap_scrapy.cli; print(*sorted(name for name in sys.modules if 'wiccap_scrapy.' in name))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["wiccap_scrapy.cli"]


def test_the_commands_leave_inspect_and_scrapys_classes_as_they_were():
    script = """import inspect, wiccap_scrapy.commands
from scrapy.core.downloader.tls import ScrapyClientTLSOptions
print(inspect.getmodule.__module__, ScrapyClientTLSOptions.__module__)"""
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    assert printed.split() == ["inspect", "scrapy.core.downloader.tls"]
