"""Loads and writes rules, and checks the arguments that go with one."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from wiccap_scrapy.crawl.project import use_project_converters
from wiccap_scrapy.engine.checks import SPIDER_ARGUMENTS
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.problems import Problem
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.reader import read_rule, read_rule_file
from wiccap_scrapy.rule.writer import write_rule

use_project_converters()

AnyRule: TypeAlias = Rule | str | os.PathLike[str]  # A text is a rule's path, its name or its XML.


def load_rule(path: str | os.PathLike[str]) -> Rule:
    """Reads a rule file, or a bundled rule by name. Raises RuleError with all of its problems."""
    return compile_rule(read_rule_file(find_rule(Path(path)))).rule


def parse_rule(xml: str | bytes) -> Rule:
    """Reads a rule from its XML. Raises RuleError with all of its problems."""
    return compile_rule(read_rule(xml)).rule


def dump_rule(rule: Rule) -> str:
    """The XML of a rule, comments included."""
    return write_rule(rule)


def rule_or_name(given: AnyRule) -> Rule | str:
    """Returns the rule or, if it is in a file, the name by which to look for that."""
    if isinstance(given, Rule):
        return given
    if not isinstance(given, str | os.PathLike):
        raise BadUsage(f"The rule is of type {type(given).__name__}. Give a Rule, or the path of a rule's file.")
    text = os.fspath(given)
    return read_rule(text.lstrip()) if text.lstrip("\ufeff \t\r\n").startswith("<") else text


def named_rule(given: AnyRule) -> Rule:
    """Returns the rule, not yet compiled. A name is also looked for in the environment's WDM_RULES_DIRS."""
    if isinstance(found := rule_or_name(given), Rule):
        return found
    return read_rule_file(find_rule(found, filter(None, os.environ.get("WDM_RULES_DIRS", "").split(","))))


def check_arguments(rule: Rule, names: Iterable[str]) -> None:
    """Checks the arguments of a run, for a tool that stands in for one. A mistyped name would mean another run."""
    known = [*(param.name for param in rule.params), *(name for name in SPIDER_ARGUMENTS if name != "rule")]
    for name in sorted(set(names).difference(known)):
        raise BadUsage(f"-a {name} is not a Param of the rule. {suggest(name, known)}")


def warnings_of(plan: Plan) -> list[Problem]:
    return [Problem(warning.code, warning.describe(plan.rule.origin)) for warning in plan.warnings]
