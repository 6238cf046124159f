"""The routes that list, open and save rules and drafts, and show and replace their XML."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.lookup import bundled_rules
from wiccap_scrapy.rule.model import Rule
from wiccap_scrapy.rule.start_url import start_of
from wiccap_scrapy.rule.text.encoding import as_shown
from wiccap_scrapy.wizard.drafts import KeptDraft
from wiccap_scrapy.wizard.editing import structure
from wiccap_scrapy.wizard.editing.draft import Draft
from wiccap_scrapy.wizard.files import opened
from wiccap_scrapy.wizard.routing import TYPING, Route
from wiccap_scrapy.wizard.session import Session


def file_routes(session: Session, get: Route, post: Route) -> None:
    files = session.files

    def bundled() -> dict[str, Path]:
        return {path.stem: path for path in sorted(bundled_rules().glob("*.xml"))}

    def start_afresh(rule: Rule) -> None:
        session.switch_to(replace(files.blank(), draft=Draft.of_rule(rule, files.untitled)))

    def describe(kept: KeptDraft) -> dict[str, Any]:
        document = kept.version.document
        return {
            "id": document.id,
            "path": document.path and files.name_of(document.path),
            "start": start_of(kept.version.draft.rule),
            "written": kept.written,
            "outdated": kept.is_outdated,
        }

    @get("/files")
    def listing() -> dict[str, Any]:
        drafts = list(map(describe, session.drafts.listed()))
        return {"folder": str(files.folder), "rules": files.rules(), "bundled": list(bundled()), "drafts": drafts}

    @post("/new")
    def new() -> None:
        session.switch_to(files.blank())

    @post("/open")
    def open_rule(path: str) -> None:
        session.switch_to(session.drafts.open_file(files.rule_path(path)))

    @post("/draft/open")
    def open_draft(id: str) -> None:
        session.switch_to(session.drafts.take(id))

    @post("/draft/discard")
    def discard_draft(id: str) -> None:
        session.drafts.discard(id)

    @post("/draft/add")
    def add_draft(xml: str, path: str | None = None) -> dict[str, Any]:
        """Keeps text that was typed over a rule which had changed in the meantime."""
        version = files.blank(files.rule_path(path) if path else None)
        session.drafts.put_aside(replace(version, draft=version.draft.retyped(xml)))
        return {"id": version.document.id}

    @post("/skeleton")
    def skeleton(path: str) -> None:
        """Keeps the site that a rule with no nodes has been pointed at."""
        model = opened(bundled().get(path) or files.rule_path(path)).draft
        if not model.is_readable:
            raise RuleError(path, model.rule.problems)
        root = structure.skeleton(model.rule.root)
        if session.rule.root.children or session.rule.errors:
            start_afresh(Rule(root))
        else:
            session.edit(replace(session.rule, root=replace(session.rule.root, children=root.children)), ())

    @post("/save")
    def save(path: str | None = None, overwrite: bool = False) -> None:
        session.save(path, overwrite)

    @get("/xml")
    def xml() -> dict[str, Any]:
        return {"xml": as_shown(session.now.draft.xml)}

    @post("/xml")
    def set_xml(xml: str) -> None:
        if errors := session.now.draft.retyped(xml).rule.errors:
            raise RuleError((session.rule.path or files.untitled).name, errors)
        session.type_xml(xml)
        session.end_typing()

    @post(TYPING)
    def type_xml(xml: str) -> None:
        session.type_xml(xml)

    @get("/file-status")
    def file_status() -> dict[str, Any]:
        return {"changed_on_disk": session.now.document.has_changed_on_disk()}
