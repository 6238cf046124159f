"""`wiccap check`: validates rules, and draws their logical trees."""

from typing import Annotated

import typer

from wiccap_scrapy.api.rules import named_rule
from wiccap_scrapy.cli.common import new_app, say
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.output.summary import describe, draw_tree
from wiccap_scrapy.rule.errors import RuleError

app = new_app()


@app.command()
def check(rules: Annotated[list[str], typer.Argument(metavar="RULE", help="Paths or names of rules.")]) -> None:
    """Validate rules, and draw their logical trees. Exits 2 if any has an error."""
    exit_code = 0
    for name in rules:
        try:
            plan = compile_rule(named_rule(name))
        except RuleError as error:
            say(str(error))
            exit_code = 2
            continue
        print(draw_tree(plan.root, describe))
        for warning in plan.warnings:
            say(warning.describe(plan.rule.origin))
        say(f"{plan.rule.origin} is valid.")
    raise typer.Exit(exit_code)
