"""The routes that list, open and save rules, and show and replace their XML."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.lookup import bundled_rules
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.wizard.editing import structure
from wiccap_scrapy.wizard.editing.draft import Draft
from wiccap_scrapy.wizard.files import Version, opened
from wiccap_scrapy.wizard.routing import Route
from wiccap_scrapy.wizard.session import EMPTY_RULE, Session


def file_routes(session: Session, get: Route, post: Route) -> None:
    files = session.files

    def bundled() -> dict[str, Path]:
        return {path.stem: path for path in sorted(bundled_rules().glob("*.xml"))}

    def start_afresh(rule: Rule) -> None:
        blank = files.blank(EMPTY_RULE)
        session.switch_to(Version(blank.document, Draft.of_rule(rule, files.untitled)))

    @get("/files")
    def listing() -> dict[str, Any]:
        return {"folder": str(files.folder), "rules": files.rules(), "bundled": list(bundled())}

    @post("/new")
    def new() -> None:
        session.switch_to(files.blank(EMPTY_RULE))

    @post("/open")
    def open_rule(path: str) -> None:
        session.switch_to(opened(files.rule_path(path)))

    @post("/skeleton")
    def skeleton(path: str) -> None:
        """Keeps the site that a rule with no nodes has been pointed at."""
        root = structure.skeleton(opened(bundled().get(path) or files.rule_path(path)).draft.rule.root)
        if session.rule.root.children:
            start_afresh(Rule(root))
        else:
            session.edit(replace(session.rule, root=replace(session.rule.root, children=root.children)), ())

    @post("/save")
    def save(path: str | None = None, overwrite: bool = False) -> None:
        session.save(path, overwrite)

    @get("/xml")
    def xml() -> dict[str, Any]:
        return {"xml": session.now.draft.xml}

    @post("/xml")
    def set_xml(xml: str) -> None:
        draft = Draft.of_xml(xml, session.rule.path)
        if draft.rule.problems:
            raise RuleError((session.rule.path or files.untitled).name, draft.rule.problems)
        session.take(draft)
        session.show(session.now.selected)

    @get("/file-status")
    def file_status() -> dict[str, Any]:
        return {"changed_on_disk": session.now.document.has_changed_on_disk()}
