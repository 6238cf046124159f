"""`wiccap run`: the same crawl as `scrapy crawl wdm`, with no project."""

import os
import sys
from typing import Annotated

import typer

from wiccap_scrapy.cli.common import SettingOptions, new_app

app = new_app()


@app.command()
def run(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="A rule's path, or the name of a bundled rule.")],
    argument: Annotated[
        list[str],
        typer.Option(
            "-a",
            metavar="NAME=VALUE",
            help="out, rows, start_url, start_urls, select, where, changes, db, incremental, run or a Param.",
        ),
    ] = [],
    setting: SettingOptions = [],
    append: Annotated[list[str], typer.Option("-o", "--output", metavar="FILE", help="Append items to a feed.")] = [],
    overwrite: Annotated[
        list[str], typer.Option("-O", "--overwrite-output", metavar="FILE", help="Write items to a feed.")
    ] = [],
    level: Annotated[
        str | None, typer.Option("-L", "--loglevel", metavar="LEVEL", help="DEBUG, INFO, WARNING or ERROR.")
    ] = None,
) -> None:
    """Crawl a site with a rule. Exits 0 if complete, 1 if not, and 2 for a bad rule or bad usage."""
    from scrapy.cmdline import execute
    from scrapy.settings import Settings

    from wiccap_scrapy import settings as project

    settings = Settings({"WDM_RULES_DIRS": os.environ.get("WDM_RULES_DIRS")})
    settings.setmodule(project)
    os.environ["SCRAPY_SETTINGS_MODULE"] = project.__name__  # Scrapy offers `crawl` only inside a project.
    sys.path.append(os.curdir)  # Lets -s name a pipeline or a loader in the working folder.
    options = {
        "-a": [f"rule={rule}", *argument],
        "-s": setting,
        "-o": append,
        "-O": overwrite,
        "-L": [level] if level else [],
    }
    execute(
        ["wiccap", "crawl", "wdm", *(flag + value for flag, values in options.items() for value in values)],
        settings,
    )
