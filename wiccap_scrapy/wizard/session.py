"""One user's work: the rule with its versions, the selected node, and the page in view."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from urllib.parse import urlsplit
from urllib.request import url2pathname

from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.rule.errors import RuleError
from wiccap_scrapy.rule.model import Link, Node, Rule
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in
from wiccap_scrapy.wizard.browsing import Browser
from wiccap_scrapy.wizard.editing.assistants import Done, ToolContext
from wiccap_scrapy.wizard.editing.diagnosis import Diagnosis
from wiccap_scrapy.wizard.editing.draft import Draft
from wiccap_scrapy.wizard.editing.history import History
from wiccap_scrapy.wizard.editing.properties import Rejected, with_property
from wiccap_scrapy.wizard.editing.start_url import start_of, url_of_file, with_start_url
from wiccap_scrapy.wizard.editing.trial import Trial, page_for
from wiccap_scrapy.wizard.files import Files, Version, moved, opened
from wiccap_scrapy.wizard.pages import PageStore

EMPTY_RULE = '<Wiccap Name="Site"/>'


class Session:
    """The state of one wizard. Hold `lock` round every use but a look at `progress`."""

    def __init__(self, store: PageStore, folder: Path) -> None:
        self.store = store
        self.lock = RLock()
        self.files = Files(folder)
        self.browser = Browser(store)
        self.versions = History(self.files.blank(EMPTY_RULE))
        self.diagnosis = Diagnosis(self.rule)
        self.clipboard: Node | None = None
        self.progress: str | None = None
        self.message: str | None = None
        self.offers_rename = False
        self.rejected: dict[str, tuple[str | bool, str]] = {}  # The selected node's: what was typed, and why not.
        self._trial: tuple[object, Trial] | None = None

    @property
    def now(self) -> Version:
        return self.versions.now

    @property
    def rule(self) -> Rule:
        return self.now.draft.rule

    def trial(self) -> Trial | None:
        if (rule := self.diagnosis.runnable) is None:
            return None
        basis = (self.diagnosis, self.browser.page, self.browser.pages.changes)
        if self._trial is None or self._trial[0] != basis:
            self._trial = basis, Trial(rule, self.browser.pages, self.browser.page)
        return self._trial[1]

    def say(self, message: str) -> None:
        self.message = f"{self.message} {message}" if self.message else message

    def open_target(self, target: str | None) -> None:
        """Takes up the unsaved work that fits the target. Any other is put where Undo reaches it."""
        names_rule = bool(target and target.lower().endswith(".xml") and "://" not in target)
        path = self.files.rule_path(target) if target and names_rule else None
        url = self._root_url(self.store.enter(target).url) if target and not path else None
        drafts = self.files.drafts()
        fitting = [version for version, was_open in drafts if was_open and (not target or _fits(version, path, url))]
        if fitting:
            first = fitting[-1]
            self.say("Your unsaved work is back.")
        else:
            first = self._opened_or_blank(path) if path else self.now
        self.versions = History(first)
        self.versions.past = [version for version, _ in drafts if version is not first]
        if self.versions.past:
            self.say("Undo brings back other unsaved work, which is kept in .wiccap/.")
        self._settle()
        if target and url and not fitting:
            self._start_at(target)
        else:
            self.show(self.now.selected)

    def _opened_or_blank(self, path: Path) -> Version:
        try:
            return opened(path) if path.exists() else self.files.blank(EMPTY_RULE, path)
        except RuleError as error:
            raise EditError(str(error)) from None

    def _start_at(self, address: str) -> None:
        """Starts a new rule at an address, which alone is no work to keep or to undo."""
        document = self.now.document
        self.go(address)
        document.saved_xml = self.now.draft.xml
        self._keep_draft()
        self.versions.past = [each for each in self.versions.past if each.document is not document]

    def switch_to(self, version: Version) -> None:
        if self.now.is_dirty:
            self.say("Undo brings back the unsaved rule that was open.")
        self._keep_draft(is_open=False)
        self.versions.add(version)
        self._settle()
        self.show(())

    def go(self, address: str) -> None:
        if "{env:" in address and address.strip() == self.browser.address:
            self.browser.reload()  # The site must not be sent the mask.
            return
        fetch = self.store.enter(address)
        self.browser.visit(fetch)
        root = self.rule.root
        is_empty = not any(node.steps for node in root.walk() if node is not root) and len(root.steps) <= 1
        # Until a node is mapped in a rule with no file, another address means another site.
        takes_it = not start_of(self.rule) or (is_empty and not (self.now.document.on_disk or self.rule.login))
        if self.browser.page and takes_it and not self.rule.problems:
            self.edit(with_start_url(self.rule, self._root_url(fetch.url)))

    def select(self, place: Place, show: bool) -> None:
        node_at(self.rule, place)
        if place != self.now.selected:
            self.versions.now, self.rejected = replace(self.now, selected=place), {}
        if show:
            self.show(place)

    def show(self, place: Place) -> None:
        trial, focus = self.trial(), self.browser.page
        if trial is None or (focus in trial.pages_of(place) and trial.searches(place)):
            return
        if page := page_for(trial.plan.rule, place, self.browser.pages, focus):
            self.browser.show(page)

    def editable(self) -> Rule:
        return self.now.draft.editable()

    def edit(self, rule: Rule, selected: Place | None = None, notes: dict[Place, str] | None = None) -> None:
        self.editable()
        self.take(Draft.of_rule(rule, self.rule.path), selected, notes)

    def take(self, draft: Draft, selected: Place | None = None, notes: dict[Place, str] | None = None) -> None:
        selected = self.now.selected if selected is None else selected
        after = dict(places_in(draft.rule.root))
        while selected not in after:
            selected = selected[:-1]
        kept = {place: note for place, note in self.now.notes.items() if after.get(place) == node_at(self.rule, place)}
        is_change = draft.xml != self.now.draft.xml
        notes = {place: note for place, note in (kept | (notes or {})).items() if place in after}
        version = Version(self.now.document, draft if is_change else self.now.draft, selected, notes)
        if is_change:
            self.versions.add(version)
        else:
            self.versions.now = version
        self._settle()

    def set_property(self, place: Place, name: str, value: str | bool) -> None:
        self.select(place, show=False)
        before = self.rule
        try:
            self.edit(with_property(self.editable(), place, name, value))
        except Rejected as error:
            self.rejected[name] = value, str(error)
            return
        if _links(before, place) != _links(self.rule, place) or (before.params, before.login) != (
            self.rule.params,
            self.rule.login,
        ):
            self.show(place)

    def assist(self, tool: Callable[[ToolContext], Done]) -> None:
        before, diagnosis = self.editable(), self.diagnosis
        if diagnosis.runnable is None:
            error = next(each for each in diagnosis.diagnostics if not each.is_warning)
            raise EditError(f"Mend the rule first. {error.message}")
        context = ToolContext(diagnosis.runnable, self.now.selected, self.browser.shown(), self.browser.pages)
        if trial := self.trial():
            vars(context)["trial"] = trial  # Fills its cached property, to spare it the same run.
        try:
            done = tool(context)
        finally:
            self.progress = None
        self.edit(diagnosis.restored(done.rule), done.selected, dict(done.notes))
        self.say(done.message)
        self.offers_rename = done.rename
        if done.page:
            self.browser.show(done.page)
        elif self.diagnosis.runnable and _links(self.rule, done.selected) not in ([], _links(before, done.selected)):
            page = page_for(self.diagnosis.runnable, done.selected, self.browser.pages, self.browser.page)
            if page:
                self.browser.show(page)

    def step(self, forward: bool) -> None:
        before = self.now
        if not self.versions.step(forward):
            return
        if self.now.document is not before.document:
            with suppress(EditError):
                self.files.keep_draft(before, is_open=False)
        with suppress(EditError):  # It may date from before a Save As.
            self.versions.now = replace(
                self.now, draft=moved(self.now.draft, self.now.document.path or self.files.untitled)
            )
        self._settle()
        if self.now.document is not before.document or _links(self.rule, ()) != _links(before.draft.rule, ()):
            self.show(self.now.selected)

    def save(self, name: str | None, overwrite: bool) -> None:
        self.versions.now = self.files.save(self.now, name, overwrite)
        self._settle()
        self.say(f"Saved {self.files.name_of(self.rule.path or self.files.untitled)}.")
        if self.diagnosis.has_errors:
            self.say("It has errors, and won't run until they are mended.")

    def _settle(self) -> None:
        self.rejected = {}
        if self.diagnosis.rule is not self.rule:
            self.diagnosis = Diagnosis(self.rule)
        self._keep_draft()
        self.store.configure(self.diagnosis.runnable or self.rule)
        self.browser.refresh()

    def _keep_draft(self, is_open: bool = True) -> None:
        try:
            self.files.keep_draft(self.now, is_open)
        except EditError as error:
            self.say(f"Unsaved work won't survive a restart. {error}")

    def _root_url(self, url: str) -> str:
        if url.startswith("file:"):
            url = url_of_file(Path(url2pathname(urlsplit(url).path)), self.rule.path or self.files.untitled)
        return literal(url)


def _fits(version: Version, path: Path | None, url: str | None) -> bool:
    return version.document.path == path and url in (None, start_of(version.draft.rule))


def _links(rule: Rule, place: Place) -> list[object]:
    node = dict(places_in(rule.root)).get(place)
    return [step for step in node.steps if isinstance(step, Link)] if node else []
