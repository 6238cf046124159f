"""`wiccap accept`: takes the run that drifted as normal."""

from typing import Annotated

import typer

from wiccap_scrapy.api.rules import named_rule
from wiccap_scrapy.cli.common import new_app, pairs, refuse, run_arguments, say
from wiccap_scrapy.monitor.drift import keeping
from wiccap_scrapy.monitor.drift.store import BadState, store_path
from wiccap_scrapy.monitor.state import state_folder

app = new_app()


@app.command()
def accept(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="The rule whose last run failed a drift check.")],
    argument: Annotated[
        list[str], typer.Option("-a", metavar="NAME=VALUE", help="A Param, start_url or start_urls of that run.")
    ] = [],
    setting: Annotated[
        list[str], typer.Option("-s", "--set", metavar="NAME=VALUE", help="That run's WDM_STATE_DIR.")
    ] = [],
) -> None:
    """Take what the last run found as normal, although it drifted. Nothing is fetched."""
    parsed = named_rule(rule)
    arguments = run_arguments(parsed, argument)
    folder = state_folder(parsed, arguments, dict(pairs(setting)).get("WDM_STATE_DIR"))
    try:
        run = keeping.accept(folder)
    except BadState as error:
        refuse(str(error))
    except OSError as error:
        refuse(f"Can't write {store_path(folder)}: {error.strerror or error}. Run this as the user who crawls.")
    if not store_path(folder).exists():
        refuse(
            f"There is no run to accept in {folder}. Give the -a and WDM_STATE_DIR that the crawl had, in its folder."
        )
    if not run:
        say("Nothing to accept: the last run did not drift, or is accepted already.")
        return
    for departure in run["departures"]:
        say(f"accepted: {departure}")
    say(f"The run of {run['finished']} is now the normal one. The next run writes the data that it held back.")
