"""Finds a rule from its path or its name."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wiccap_scrapy.problems import Code
from wiccap_scrapy.rule.eggs import unpacked
from wiccap_scrapy.rule.errors import RuleError, RuleProblem, suggest


def bundled_rules() -> Path:
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "bundled" / "rules"
    return in_wheel if in_wheel.is_dir() else unpacked(package.parent / "rules")


def find_rule(name: str | Path, folders: Iterable[str | Path] = ()) -> Path:
    searched = [Path(), *(unpacked(Path(folder).expanduser()) for folder in folders), bundled_rules()]
    for folder in searched:
        for candidate in (name, f"{name}.xml"):
            with suppress(OSError, RuntimeError):  # A name too long for a file, or ~ with an unknown user.
                if (path := folder / unpacked(Path(candidate).expanduser())).is_file():
                    return path
    known = {path.name for folder in searched for path in folder.glob("*.xml")}
    message = f"No such rule here, in WDM_RULES_DIRS or among the bundled rules. {suggest(str(name), known)}"
    if str(name).startswith(("http://", "https://")):
        message = "This is a URL, and a rule is a file. To write a rule for the site: wiccap discover URL -o RULE"
    raise RuleError(str(name), [RuleProblem(0, message, Code.RULE_UNREADABLE)])
