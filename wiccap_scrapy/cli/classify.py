"""`wiccap classify`: groups pages by their template."""

import json
from typing import Annotated

import typer

from wiccap_scrapy.api.fetching import Fetching
from wiccap_scrapy.api.pages import page_source
from wiccap_scrapy.cli.common import SettingOptions, new_app, pairs, refuse, tell
from wiccap_scrapy.infer.classifier import Classifier
from wiccap_scrapy.output.summary import printable
from wiccap_scrapy.page.page import PageError
from wiccap_scrapy.phrases import counted

app = new_app()


@app.command()
def classify(
    given: Annotated[list[str], typer.Argument(metavar="PAGE", help="Saved pages, or URLs.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of lists of the given pages.")] = False,
    setting: SettingOptions = [],
) -> None:
    """Group pages by their template, the largest class first. Exits 1 if a URL can't be had, and 2 for bad usage."""
    pages = Fetching(dict(pairs(setting))).pages([page_source(argument) for argument in given], tell)
    for argument, page in zip(given, pages, strict=True):
        if page.kind == "json":
            refuse(f"{argument} is JSON, which has no template. Give HTML or XML pages.")
        try:
            _ = page.root
        except PageError as error:
            refuse(f"Can't read the page {argument}: {error}")
    found = sorted(Classifier(pages).classes(), key=lambda members: (-len(members), members[0]))
    classes = [[given[index] for index in members] for members in found]
    if as_json:
        print(json.dumps(classes, indent=2))
        return
    for number, names in enumerate(classes, 1):
        print(f"Class {number}: {counted(len(names), 'page')}")
        for name in names:
            print(f"  {printable(name)}")
