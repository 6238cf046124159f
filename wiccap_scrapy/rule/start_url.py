"""A rule's root Url. One that is a path is relative to the rule's file."""

import os
import re
from dataclasses import replace
from pathlib import Path

from wiccap_scrapy.rule.model import Link, Rule

_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]+:|[/~]|\{(?!\{)")


def start_of(rule: Rule) -> str | None:
    first = next(iter(rule.root.steps), None)
    return first.url or "" if isinstance(first, Link) and first.type == "Static" else None


def with_start_url(rule: Rule, url: str) -> Rule:
    steps = rule.root.steps
    if steps and isinstance(steps[0], Link) and steps[0].type == "Static":
        return replace(rule, root=replace(rule.root, steps=(replace(steps[0], url=url), *steps[1:])))
    return replace(rule, root=replace(rule.root, steps=(Link(url=url), *steps)))


def url_of_file(page: Path, rule_path: Path | None) -> str:
    """The Url of a saved page: relative to the rule's file, or absolute if that is not known."""
    page = page.resolve()
    try:
        url = Path(os.path.relpath(page, rule_path.parent.resolve()) if rule_path else page).as_posix()
    except ValueError:  # On another drive.
        return page.as_uri()
    if not url.isprintable() or url != url.strip():
        return page.as_uri()
    return f"./{url}" if rule_path and _NOT_RELATIVE.match(url) else url


def relocated(rule: Rule, path: Path) -> Rule:
    """The rule as it must read at `path`, to start at the same saved page. It is the same object if it does so now."""
    url = start_of(rule)
    if not (url and rule.path) or _NOT_RELATIVE.match(url) or rule.path.parent.resolve() == path.parent.resolve():
        return rule
    return with_start_url(rule, url_of_file(rule.path.parent / url, path))
