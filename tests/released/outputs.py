"""Uses whose results a program may read. Each case takes a Shop, and returns exit codes and outputs as plain data."""

import json
import re

import wiccap_scrapy
from support import QUICK, command
from support.wizard_server import Wizard

# A project with each import path and each hook that the manual gives.
PROJECT = {
    "scrapy.cfg": "[settings]\ndefault = project\n",
    "project.py": """
from wiccap_scrapy.settings import *

assert ADDONS == {"wiccap_scrapy.Addon": 0} and COMMANDS_MODULE == "wiccap_scrapy.commands"
COMMANDS_MODULE = "own_commands"
SPIDER_MODULES = ["parts"]
HTTPCACHE_ENABLED = True
HTTPCACHE_POLICY = "wiccap_scrapy.RevalidatingPolicy"
WDM_RULES_DIRS = ["rules"]
WDM_LOADERS = {"Shop/Teas/Tea": "parts.Loader"}
WDM_STATE_DIR = "kept"
""",
    "own_commands/__init__.py": "",
    "own_commands/crawl.py": "from wiccap_scrapy.commands import crawl\n\nclass Command(crawl.Command):\n    pass\n",
    "parts.py": """
from itemloaders import ItemLoader
from itemloaders.processors import MapCompose
import wiccap_scrapy

class Loader(ItemLoader):
    name_in = MapCompose(str.upper)

class Teas(wiccap_scrapy.WdmSpider):
    name, rule, out, where = "teas", "teas.xml", "teas.json", "price<5"

    def prepare_request(self, request):
        request.headers["X-Prepared"] = "yes"
        return request
""",
}
SPY = """
import atexit, json, pathlib

class Spy:
    @classmethod
    def from_crawler(cls, crawler):
        def note():
            settings = {name: value for name, value in crawler.settings.items() if isinstance(value, int | float | str)}
            stats = {name: value for name, value in crawler.stats.get_stats().items() if name.startswith("wdm/")}
            pathlib.Path("seen.json").write_text(json.dumps({"settings": settings, "stats": stats}))
        atexit.register(note)
        return cls()
"""
CHANGED_DEFAULTS = """ROBOTSTXT_OBEY DOWNLOAD_VERIFY_CERTIFICATES AUTOTHROTTLE_ENABLED AUTOTHROTTLE_START_DELAY
AUTOTHROTTLE_TARGET_CONCURRENCY TELNETCONSOLE_ENABLED REMOTE_CONTROL_ENABLED DOWNLOAD_MAXSIZE DOWNLOAD_WARNSIZE
DOWNLOAD_TIMEOUT LOG_LEVEL RETRY_GIVE_UP_LOG_LEVEL FEED_EXPORT_ENCODING CONCURRENT_ITEMS SCHEDULER_PRIORITY_QUEUE"""


def shape(value):
    """The keys and types of a value whose content may differ. A list's first entry stands for all."""
    if isinstance(value, dict):
        return {key: shape(entry) for key, entry in value.items()}
    return [shape(entry) for entry in value[:1]] if isinstance(value, list) else type(value).__name__


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def result_of(shop):
    result = json.loads(shop.read("result.json"))
    exact = {key: result[key] for key in ("version", "exit_code", "status", "counts")}
    return shape(result) | exact | {"files": sorted(name.removeprefix(f"{shop.folder}/") for name in result["files"])}


def complete_run(shop):
    feeds = ("-O", "items.csv", "-O", "items.xml", "-O", "items.jsonl", "-O", "items.json")
    done = shop.run(
        "-a", "out=tree.json,tree.xml", "-a", "changes=c.jsonl", "-s", "WDM_RESULT_FILE=result.json", *feeds
    )
    texts = {name: shop.read(name) for name in ("tree.json", "tree.xml", *feeds[1::2])}
    return {"code": done.returncode, "result": result_of(shop), "changes": lines_of(shop.read("c.jsonl"))[:2], **texts}


def incomplete_run(shop):
    shop.missing = {"/tea/1"}
    done = shop.run("-s", "WDM_RESULT_FILE=result.json")
    record = json.loads(shop.read("output/shop.json"))["Shop"]["Teas"][1]
    (error,) = record["details"]["_errors"]
    error["reason"] = shape(error["reason"])
    allowed = shop.run("-s", "WDM_MAX_ERRORS=1")
    return {"codes": [done.returncode, allowed.returncode], "result": result_of(shop), "record": record}


def failed_run(shop):
    shop.price_class = "cost"
    done = shop.run("-s", "WDM_RESULT_FILE=result.json")
    return {"code": done.returncode, "result": result_of(shop), "tree": shop.read("output/shop.partial.json")}


def stats_and_defaults(shop):
    (shop.folder / "spy.py").write_text(SPY)
    arguments = ("-a", "select=Page", "-a", "changes=c.jsonl", "-s", 'EXTENSIONS={"spy.Spy": 0}')
    done = shop.wiccap("run", "everything.xml", *arguments)
    seen = json.loads(shop.read("seen.json"))
    defaults = {name: seen["settings"][name] for name in CHANGED_DEFAULTS.split()}
    agent = re.sub(r"/\S+", "/VERSION", seen["settings"]["USER_AGENT"])
    return {"code": done.returncode, "stats": seen["stats"], "defaults": defaults, "agent": agent}


def scrapy_project(shop):
    for name, text in (PROJECT | {"rules/teas.xml": shop.read("shop.xml")}).items():
        (shop.folder / name).parent.mkdir(exist_ok=True)
        (shop.folder / name).write_text(text)

    def scrapy(*arguments):
        return command("scrapy", *arguments, cwd=shop.folder, env=shop.env)

    done = scrapy("crawl", "teas", "-a", "changes=c.jsonl", *QUICK)
    own_settings = {"SCRAPY_SETTINGS_MODULE": "wiccap_scrapy.settings"}
    return {
        "codes": [done.returncode, scrapy("crawl", "wdm", "-a", "rule=none.xml").returncode],
        "tree": shop.read("teas.json"),
        "prepared": [seen.headers["X-Prepared"] for seen in shop.site.seen if seen.path == "/list"],
        "state": [path.name for path in (shop.folder / "kept").iterdir()],
        "spiders": command("scrapy", "list", cwd=shop.folder, env=own_settings).stdout.split(),
    }


def extract_command(shop):
    rule = re.sub(r'<Section Name="Elsewhere">.*</Section>', "", shop.read("everything.xml"), flags=re.DOTALL)
    (shop.folder / "page.xml").write_text(rule)
    good, bad = (shop.wiccap("extract", "page.xml", page) for page in ("everything.html", "nightly.toml"))
    return {"codes": [good.returncode, bad.returncode], "printed": good.stdout}


def python_api(shop):
    rule = wiccap_scrapy.load_rule(shop.folder / "everything.xml")
    found = wiccap_scrapy.extract(rule, shop.read("everything.html"), url="http://shop.test/", params={"q": "x"})
    missed = wiccap_scrapy.extract(rule, b"<p>Closed")
    return {
        "name": rule.name,
        "xml": wiccap_scrapy.dump_rule(rule),
        "tree": found.tree["Everything"]["Page"],
        "missed": [missed.ok, type(missed.problems).__name__, type(missed.warnings).__name__],
        "problems are text": all(isinstance(each, str) for each in (*missed.problems, *missed.warnings)),
    }


def diff_command(shop):
    old, new = shop.tree, shop.tree
    del old["Shop"]["Teas"][0], new["Shop"]["Teas"][1]
    new["Shop"]["Teas"][2]["details"]["weight"] = "1 kg"
    (shop.folder / "old.json").write_text(json.dumps(old))
    (shop.folder / "new.json").write_text(json.dumps(new))
    done = shop.wiccap("diff", "old.json", "new.json", "--rule", "shop.xml")
    return {"code": done.returncode, "lines": lines_of(done.stdout)}


def authoring_commands(shop):
    """Which locators they choose may change, but not that they print a rule, or classes, and nothing else."""
    for name, page in (("one.html", 1), ("two.html", 2)):
        (shop.folder / name).write_text(shop.list_page(page), encoding="utf-8")
    learned = shop.wiccap("learn", "one.html", "name=Assam", "price=£3.25")
    inferred = shop.wiccap("infer", "one.html", "two.html")
    classes = shop.wiccap("classify", "one.html", "two.html", "everything.html", "--json")
    trees = [
        wiccap_scrapy.extract(wiccap_scrapy.parse_rule(done.stdout), shop.list_page(2)).tree
        for done in (learned, inferred)
    ]
    return {
        "codes": [done.returncode for done in (learned, inferred, classes)],
        "find the last tea": ["Lapsang" in json.dumps(tree) for tree in trees],
        "classes": json.loads(classes.stdout),
    }


def exit_codes(shop):
    (shop.folder / "bad.xml").write_text('<Wiccap Name="Bad"><Item Name="x" Css="["/></Wiccap>')
    lines = [
        "--version",
        "--help",
        "unknown",
        "check shop.xml bbc bookshop factbook proceedings",
        "check bad.xml",
        "run bad.xml",
        "run shop.xml -a unknown=1",
        "test shop.xml",
        "accept shop.xml",
        "repair shop.xml",
        "diff none.json none.json --rule shop.xml",
        "learn everything.html name=Absent",
        "schedule nightly.toml --run unknown",
        "history nightly.toml",
    ]
    return {line: shop.wiccap(*line.split()).returncode for line in lines}


def wizard_answers(shop):
    (shop.folder / "page.xml").write_text(
        '<Wiccap Name="Page" Url="everything.html"><Record Name="Term" Css="dt" Repetitive="True"><Item Name="term"/></Record></Wiccap>'
    )
    wizard = Wizard(shop.folder, "page.xml")
    try:
        answers = {route: wizard.get(route) for route in ("files", "xml", "file-status", "progress", "crawl")}
        answers["select"] = wizard.post("select", node="0")
        answers["refusal"] = wizard.api("POST", "open", {"path": "none.xml"}).json()
    finally:
        wizard.stop()
    return shape(answers)


CASES = [
    complete_run,
    incomplete_run,
    failed_run,
    stats_and_defaults,
    scrapy_project,
    extract_command,
    python_api,
    diff_command,
    authoring_commands,
    exit_codes,
    wizard_answers,
]
