"""What the subcommands share."""

import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from wiccap_scrapy.api.rules import check_arguments
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.problems import Problem
from wiccap_scrapy.rule.model import Rule

RuleOutput = Annotated[Path | None, typer.Option("-o", "--output", metavar="RULE", help="Default: standard output.")]
SettingOptions = Annotated[list[str], typer.Option("-s", "--set", metavar="NAME=VALUE", help="A Scrapy setting.")]


def new_app() -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    return typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, context_settings=settings
    )


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def tell(message: str | Problem) -> None:
    """Prints a tool's progress, or its warning."""
    say(f"warning: {message}" if isinstance(message, Problem) else message)


def refuse(message: str) -> NoReturn:
    from wiccap_scrapy.fetch.masking import masked

    say(masked(message))
    raise typer.Exit(2)


def pairs(arguments: list[str]) -> list[tuple[str, str]]:
    for argument in arguments:
        if "=" not in argument:
            refuse(f"{argument!r} should be NAME=VALUE.")
    return [(name, value) for name, _, value in (argument.partition("=") for argument in arguments)]


def run_arguments(rule: Rule, arguments: list[str]) -> dict[str, str]:
    """The -a of a run, for a command that stands in for one."""
    given = dict(pairs(arguments))
    check_arguments(rule, given)
    return given
