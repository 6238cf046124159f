"""Lists what users may name: in Python, on a command line, in a rule, and in a request to the wizard.

Each part maps a thing to what it `offers`, which may only grow, and what it `requires`, which may only shrink.
"""

import dataclasses
import inspect
import json
import re
import subprocess
from importlib import import_module, resources
from tempfile import TemporaryDirectory

import typer
from lxml import etree

import wiccap_scrapy
from support import BIN, REPOSITORY, command

SPIDER_ATTRIBUTES = ["name", "rule", "out", "start_url", "select", "where", "changes", "run", "custom_settings"]
# Starts the wizard as its command does, but prints the app's description in place of serving it.
DESCRIBE_WIZARD = """
import json, sys, uvicorn
from wiccap_scrapy.cli import main
uvicorn.Server.run = lambda self, *_: print(json.dumps(self.config.app.openapi()))
sys.argv = ["wiccap", "wizard", "--no-browser"]
main()
"""


def python():
    found = {"wiccap_scrapy": {"offers": sorted(wiccap_scrapy.__all__), "requires": []}}
    for name in wiccap_scrapy.__all__:
        if inspect.isfunction(function := getattr(wiccap_scrapy, name)):
            found[name] = _signature(function)
    extraction, spider = wiccap_scrapy.Extraction, wiccap_scrapy.WdmSpider
    found["Extraction"] = _signature(extraction)
    found["Extraction"]["offers"] += [f"attribute {field.name}" for field in dataclasses.fields(extraction)]
    found["WdmSpider.prepare_request"] = _signature(spider.prepare_request)
    found["WdmSpider"] = {"offers": [f"{name} = {getattr(spider, name)}" for name in SPIDER_ATTRIBUTES], "requires": []}
    bases = [base.__name__ for base in wiccap_scrapy.RuleError.__mro__ if base.__module__ == "builtins"]
    found["RuleError"] = {"offers": [f"is a {name}" for name in bases], "requires": []}
    return found


def _signature(function):
    offers, requires = [], []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind != parameter.KEYWORD_ONLY:
            offers.append(f"{parameter.name} at position {position}")
        if parameter.kind != parameter.POSITIONAL_ONLY:
            offers.append(f"{parameter.name} by keyword")
        if parameter.default is parameter.empty:
            requires.append(parameter.name)
        else:
            offers.append(f"{parameter.name} defaults to {parameter.default!r}")
    return {"offers": offers, "requires": requires}


def commands():
    names = re.findall(r"^  (\w+)", command("wiccap", "--help", cwd=REPOSITORY).stdout, re.MULTILINE)
    return {name: _parameters(typer.main.get_command(import_module(f"wiccap_scrapy.cli.{name}").app)) for name in names}


def _parameters(parser):
    offers, requires = list(parser.context_settings["help_option_names"]), []
    options = [each for each in parser.params if each.opts[0].startswith("-")]
    for position, argument in enumerate(each for each in parser.params if each not in options):
        offers.append(f"argument {position}")
        if argument.nargs == -1:
            offers.append(f"argument {position} repeats")
        if argument.required:
            requires.append(f"argument {position}")
    for option in options:
        for flag in (*option.opts, *option.secondary_opts):
            offers.append(flag if option.is_flag else f"{flag} VALUE")
            if option.multiple:
                offers.append(f"{flag} repeats")
        if option.default:
            offers.append(f"{option.opts[0]} defaults to {option.default}")
        if option.required:
            requires.append(option.opts[0])
    return {"offers": offers, "requires": requires}


def rule_schema():
    schema = etree.fromstring((resources.files("wiccap_scrapy") / "rule/wiccap.xsd").read_bytes())
    names = {
        "elements": schema.xpath("//*[local-name() = 'element']/@name"),
        "attributes": schema.xpath("//*[local-name() = 'attribute']/@name"),
        "values": schema.xpath("//*[local-name() = 'enumeration']/@value"),
    }
    return {kind: {"offers": sorted(set(found)), "requires": []} for kind, found in names.items()}


def wizard_routes():
    with TemporaryDirectory() as folder:
        printed = subprocess.check_output([BIN / "python", "-c", DESCRIBE_WIZARD], cwd=folder, timeout=120)
    description = json.loads(printed.splitlines()[-1])
    return {
        f"{method.upper()} {path}": _inputs(route, description["components"]["schemas"])
        for path, routes in description["paths"].items()
        for method, route in routes.items()
        if path.startswith("/api/")
    }


def _inputs(route, schemas):
    inputs = {each["name"]: each["schema"] for each in route.get("parameters", ())}
    requires = [each["name"] for each in route.get("parameters", ()) if each["required"]]
    for name in re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(route.get("requestBody"))):
        inputs |= schemas[name]["properties"]
        requires += schemas[name].get("required", ())
    choices = [f"{name} = {choice}" for name, schema in inputs.items() for choice in schema.get("enum", ())]
    return {"offers": [*inputs, *choices], "requires": requires}


PARTS = [python, commands, rule_schema, wizard_routes]
