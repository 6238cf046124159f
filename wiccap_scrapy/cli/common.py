"""What the subcommands share."""

import mimetypes
import os
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from wiccap_scrapy.engine.checks import SPIDER_ARGUMENTS
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import MAX_PAGE_BYTES, Page
from wiccap_scrapy.rule.errors import suggest
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.reader import read_rule_file

RuleOutput = Annotated[Path | None, typer.Option("-o", "--output", metavar="RULE", help="Default: standard output.")]
SettingOptions = Annotated[list[str], typer.Option("-s", "--set", metavar="NAME=VALUE", help="A Scrapy setting.")]


def new_app() -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    return typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, context_settings=settings
    )


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def refuse(message: str) -> NoReturn:
    from wiccap_scrapy.fetch.masking import masked

    say(masked(message))
    raise typer.Exit(2)


def named_rule(name: str) -> Rule:
    return read_rule_file(find_rule(name, filter(None, os.environ.get("WDM_RULES_DIRS", "").split(","))))


def pairs(arguments: list[str]) -> list[tuple[str, str]]:
    for argument in arguments:
        if "=" not in argument:
            refuse(f"{argument!r} should be NAME=VALUE.")
    return [(name, value) for name, _, value in (argument.partition("=") for argument in arguments)]


def run_arguments(rule: Rule, arguments: list[str]) -> dict[str, str]:
    """The -a of a run, for a command that stands in for one. A mistyped name would mean another run."""
    given = dict(pairs(arguments))
    known = [*(param.name for param in rule.params), *(name for name in SPIDER_ARGUMENTS if name != "rule")]
    for name in sorted(given.keys() - known):
        refuse(f"-a {name} is not a Param of the rule. {suggest(name, known)}")
    return given


def read_page(path: Path, url: str | None = None) -> Page:
    try:
        with path.open("rb") as file:
            body = file.read(MAX_PAGE_BYTES + 1)
    except OSError as error:
        refuse(f"Can't read the page {path}: {error.strerror}. Give the path of a saved page.")
    own_url = path.resolve().as_uri()
    site_root = None if url else own_url.rpartition("/")[0] + "/"
    return Page.from_bytes(url or own_url, body, mimetypes.guess_type(path)[0] or "", site_root)
