"""`wiccap diff`: the changes between two saved trees."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from wiccap_scrapy.api.rules import named_rule
from wiccap_scrapy.cli.common import new_app, refuse, say
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.monitor.changes import coverage
from wiccap_scrapy.monitor.changes.comparison import Comparison
from wiccap_scrapy.monitor.changes.identity import check_keys
from wiccap_scrapy.monitor.changes.saved import as_in_xml, is_xml, read_tree
from wiccap_scrapy.output.last_good import doubted_lists
from wiccap_scrapy.output.writers import json_line

app = new_app()


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier tree.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later tree.")],
    rule: Annotated[str, typer.Option("--rule", metavar="RULE", help="The rule that gave the trees.")],
    select: Annotated[
        str | None, typer.Option(metavar="BRANCHES", help="The select that NEW was crawled with.")
    ] = None,
    where: Annotated[str | None, typer.Option(metavar="QUERY", help="The query that NEW was crawled with.")] = None,
) -> None:
    """Print the Records added, changed and removed between two trees (JSON or XML), one JSON object a line."""
    whole = compile_rule(named_rule(rule))
    plan = compile_rule(whole.rule, select=select, where=where)
    try:
        check_keys(whole, plan)
    except ValueError as error:
        refuse(str(error))
    trees, formats = [], set()
    for path in (old, new):
        try:
            source = path.read_bytes()
            trees.append(read_tree(source, whole.root))
        except OSError as error:
            refuse(f"Can't read {path}: {error.strerror}. Give a file that -a out= wrote.")
        except ValueError as error:
            refuse(f"Can't compare {path}. {error}")
        formats.add(is_xml(source))
    before, after = as_in_xml(trees) if len(formats) > 1 else trees
    with closing(sqlite3.connect("")) as db:
        comparison = Comparison(db, whole)
        comparison.read_old(before, coverage.of_saved(whole, with_limits=False))
        comparison.read_new(after, coverage.of_saved(plan, with_limits=True, doubted=doubted_lists(new)))
        sys.stdout.buffer.writelines(map(json_line, comparison.lines()))
    sys.stdout.buffer.flush()
    for message in comparison.warnings():
        say(f"warning: {message}")
    incomplete = [path for path, tree in ((old, before), (new, after)) if any(True for _ in coverage.errors_in(tree))]
    for path in incomplete:
        say(f"Incomplete: {path} has errors, and what they hide was not compared.")
    say(f"Changes: {comparison.summary()}.")
    raise typer.Exit(1 if incomplete else 0)
