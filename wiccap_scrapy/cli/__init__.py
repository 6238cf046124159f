"""The `wiccap` command. Each subcommand's module is imported only when it is called."""

import gc
import sys
from importlib import import_module
from io import TextIOWrapper

_COMMANDS = {
    "run": "Crawl a site with a rule, with no Scrapy project.",
    "schedule": "Run rules on cron schedules, here or on Scrapyd.",
    "history": "List a schedule's past runs.",
    "check": "Validate rules, and draw their logical trees.",
    "extract": "Apply a rule to saved pages, fetching nothing.",
    "test": "Replay a rule's recorded pages against its recorded output.",
    "diff": "List the Records added, changed and removed between two trees.",
    "learn": "Write a rule from example values.",
    "infer": "Write a rule from pages of one kind, with no examples.",
    "classify": "Group pages by their template.",
    "discover": "Write a rule for a whole site, with no examples.",
    "accept": "Take a run that drifted as normal.",
    "repair": "Propose a mended rule after a redesign.",
    "wizard": "Build a rule by pointing and clicking, in a local web app.",
}


def main() -> None:
    name, *arguments = sys.argv[1:] or [""]
    if name == "--version":
        from importlib.metadata import version

        print(version("wiccap-scrapy"))
    elif name in ("-h", "--help", "help", ""):
        listed = "".join(f"\n  {command:<10}{purpose}" for command, purpose in _COMMANDS.items())
        usage = f"Usage: wiccap COMMAND [--help] ...\n\nTurn a website into structured data.\n\nCommands:{listed}"
        print(usage, file=sys.stdout if name else sys.stderr)
        sys.exit(0 if name else 2)
    elif name not in _COMMANDS:
        from wiccap_scrapy.rule.errors import suggest

        print(f"wiccap has no command {name}. {suggest(name, _COMMANDS)}", file=sys.stderr)
        sys.exit(2)
    else:
        _run(name, arguments)


def _run(name: str, arguments: list[str]) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Under cron, the locale may be ASCII.
    gc.disable()  # Imports make next to no garbage.
    from wiccap_scrapy.crawl.project import use_project_converters
    from wiccap_scrapy.errors import BadUsage, WiccapError
    from wiccap_scrapy.output.summary import printable
    from wiccap_scrapy.rule.errors import RuleError

    use_project_converters()
    command = import_module(f"{__name__}.{name}")
    gc.freeze()  # Modules are never garbage, and searching them again slows the exit.
    gc.set_threshold(20_000)  # Pages make many small objects and few cycles.
    gc.enable()
    try:
        command.app(arguments, prog_name=f"wiccap {name}")
    except WiccapError as error:
        from wiccap_scrapy.fetch.masking import masked

        print(printable(masked(str(error))), file=sys.stderr)
        sys.exit(2 if isinstance(error, BadUsage | RuleError) else 1)
