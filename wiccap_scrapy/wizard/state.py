"""All that the front end shows, as JSON."""

from typing import Any

from wiccap_scrapy.monitor.recording.model import with_texts
from wiccap_scrapy.rule.model import Link, Node
from wiccap_scrapy.rule.text.encoding import as_shown
from wiccap_scrapy.rule.tree import Place, id_of, node_at
from wiccap_scrapy.wizard.asking import wanted_secrets
from wiccap_scrapy.wizard.browserless import may_do_without_browser
from wiccap_scrapy.wizard.editing.preview import preview
from wiccap_scrapy.wizard.editing.properties import properties_of, summary_of
from wiccap_scrapy.wizard.editing.trial import Trial
from wiccap_scrapy.wizard.session import Session


def state_of(session: Session) -> dict[str, Any]:
    now, trial = session.now, session.trial()
    selected, path = now.selected, now.document.path
    shown, node = selected, node_at(session.rule, selected)
    if node.kind == "Region" and not node.steps and [child.kind for child in node.children] == ["Record"]:
        shown, node = (*selected, 0), node.children[0]  # It has no area of its own to outline.
    items = [(*shown, at) for at, child in enumerate(node.children) if child.kind == "Item"]
    return {
        "file": {
            "path": path and session.files.name_of(path),
            "dirty": now.is_dirty,
            "changed_on_disk": now.document.has_changed_on_disk(),
        },
        "text": {
            "document": now.document.id,
            "xml": as_shown(now.draft.xml),
            "readable": now.draft.is_readable,
            "typing": session.is_typing,
        },
        "can_undo": bool(session.versions.past),
        "can_redo": bool(session.versions.future),
        "can_paste": session.clipboard is not None,
        "selected": id_of(selected),
        "tree": _node(session, trial, session.rule.root, ()),
        "problems": [
            {"node": id_of(each.place), "message": each.message, "warning": each.is_warning, "line": each.line}
            for each in session.diagnosis.diagnostics
        ],
        "page": session.browser.describe(trial.pages if trial else None),
        "may_do_without_browser": may_do_without_browser(session.rule),
        "secrets": wanted_secrets(session),
        "matches": trial.matches(shown) if trial else [],
        "child_matches": {id_of(place): trial.matches(place) for place in items} if trial else {},
        "preview": trial and preview_of(session, trial),
        "properties": _properties(session),
        "message": session.message and session.store.connection.masked(session.message),
        "rename": session.offers_rename,
    }


def _node(session: Session, trial: Trial | None, node: Node, place: Place) -> dict[str, Any]:
    found, tried = trial.counts(place) if trial else (0, 0)
    are_warnings = [each.is_warning for each in session.diagnosis.diagnostics if each.place == place]
    return {
        "id": id_of(place),
        "kind": node.kind,
        "name": node.name,
        "line": node.layout.line,
        "summary": ", ".join(filter(None, (summary_of(node), node.like and f"Like: {node.like}"))),
        "mapped": bool(node.steps),
        "link": any(isinstance(step, Link) for step in node.steps),
        "repeats": node.repetitive or node.multiple,
        "found": found if tried else None,
        "tried": tried or None,
        "problem": ("warning" if all(are_warnings) else "error") if are_warnings else None,
        "note": (note := session.now.notes.get(place)) and session.store.connection.masked(note),
        "children": [_node(session, trial, child, (*place, at)) for at, child in enumerate(node.children)],
    }


def preview_of(session: Session, trial: Trial, place: Place | None = None) -> dict[str, Any]:
    shown = preview(trial, session.now.selected if place is None else place)
    # Only what holds an address: elsewhere a secret user name is data, as it is in a run.
    shown = dict(with_texts(shown, lambda text: session.store.connection.masked(text) if "://" in text else text))
    if session.diagnosis.has_errors:
        shown["problems"] = [
            "The rule has errors. This preview leaves out the parts that have them.",
            *shown["problems"],
        ]
    return shown


def _properties(session: Session) -> list[dict[str, Any]]:
    place = session.now.selected
    properties = session.diagnosis.marked(place, properties_of(session.rule, place))
    for each in properties:
        if each["name"] in session.rejected:
            each["in_rule"] = each["value"]
            each["value"], each["error"] = session.rejected[each["name"]]
    return properties
