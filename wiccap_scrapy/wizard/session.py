"""One user's work: the rule with its versions, the selected node, and the page in view."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from urllib.parse import urlsplit
from urllib.request import url2pathname

from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.rule.model import Link, Node, Rule
from wiccap_scrapy.rule.start_url import start_of, url_of_file, with_start_url
from wiccap_scrapy.rule.text.pairing import former_places
from wiccap_scrapy.rule.tree import EditError, Place, node_at, places_in
from wiccap_scrapy.wizard.browsing import Browser
from wiccap_scrapy.wizard.drafts import Drafts
from wiccap_scrapy.wizard.editing.assistants import Done, ToolContext
from wiccap_scrapy.wizard.editing.diagnosis import Diagnosis
from wiccap_scrapy.wizard.editing.draft import Draft
from wiccap_scrapy.wizard.editing.history import History
from wiccap_scrapy.wizard.editing.notes import Notes, carried_over
from wiccap_scrapy.wizard.editing.properties import Rejected, with_property
from wiccap_scrapy.wizard.editing.trial import Trial, page_for
from wiccap_scrapy.wizard.files import Files, Version, moved
from wiccap_scrapy.wizard.pages import PageStore


class Session:
    """The state of one wizard. Hold `lock` round every use but a look at `progress`."""

    def __init__(self, store: PageStore, folder: Path) -> None:
        self.store = store
        self.lock = RLock()
        self.files = Files(folder)
        self.drafts = Drafts(self.files)
        self.browser = Browser(store)
        self.versions = History(self.files.blank())
        self.is_typing = False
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
        if (rule := self.diagnosis.runnable) is None or self.is_typing:
            return None
        basis = (self.diagnosis, self.browser.page, self.browser.pages.changes)
        if self._trial is None or self._trial[0] != basis:
            self._trial = basis, Trial(rule, self.browser.pages, self.browser.page)
        return self._trial[1]

    def say(self, message: str) -> None:
        self.message = f"{self.message} {message}" if self.message else message

    def open_target(self, target: str | None) -> None:
        """Takes up the unsaved work that fits the target, if there is any."""
        names_rule = bool(target and target.lower().endswith(".xml") and "://" not in target)
        path = self.files.rule_path(target) if target and names_rule else None
        url = self.root_url(self.store.enter(target).url) if target and not path else None
        resumed = self.drafts.resumed(lambda version: not target or _fits(version, path, url))
        self.switch_to(resumed or (self.drafts.open_file(path) if path and path.exists() else self.files.blank(path)))
        if self.now.is_dirty:
            self.say("Your unsaved work is back.")
        if self.drafts.listed():
            self.say("Open lists other unsaved work.")
        if target and url and not resumed:
            self._start_at(target)

    def _start_at(self, address: str) -> None:
        """Starts a new rule at an address, which alone is no work to keep or to undo."""
        self.go(address)
        self.now.document.saved_xml = self.now.draft.xml
        self.versions = History(self.now)
        self._keep_draft()

    def switch_to(self, version: Version) -> None:
        """Opens another document, with an undo history of its own."""
        if self.now.is_dirty:
            self.drafts.put_aside(self.now)
            self.say("The unsaved rule that was open is kept. Open lists it.")
        self.versions, self.rejected = History(version), {}
        self._settle()
        self.show(version.selected)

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
        if self.browser.page and takes_it and not self.rule.errors:
            self.edit(with_start_url(self.rule, self.root_url(fetch.url)))

    def select(self, place: Place, show: bool) -> None:
        node_at(self.rule, place)
        if place != self.now.selected:
            for name, (_, error) in self.rejected.items():
                self.say(f"{name} was not changed. {error}")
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

    def edit(self, rule: Rule, selected: Place | None = None, notes: Notes | None = None) -> None:
        """Makes the smallest edit to the text that gives this rule."""
        masked = {place: self.store.connection.masked(note) for place, note in (notes or {}).items()}
        notes = carried_over(self.now.notes, self.rule, rule) | masked
        self._add_version(self.now.draft.edited(rule), self.now.selected if selected is None else selected, notes)
        self.rejected = {}
        self._settle()

    def type_xml(self, xml: str) -> None:
        """Takes any text. It is kept and checked at once, but nothing is fetched for it until `end_typing`."""
        draft = self.now.draft.retyped(xml)
        if draft.xml == self.now.draft.xml:
            return
        now_at = {former: place for place, former in former_places(self.rule, draft.rule).items()}
        selected = now_at.get(self.now.selected, self.now.selected)
        self._add_version(draft, selected, carried_over(self.now.notes, self.rule, draft.rule))
        self.is_typing, self.rejected, self.diagnosis = True, {}, Diagnosis(self.rule)
        self._keep_draft()

    def end_typing(self) -> None:
        if self.is_typing:
            self.is_typing = False
            self._settle()
            self.show(self.now.selected)

    def _add_version(self, draft: Draft, selected: Place, notes: Notes) -> None:
        """All that is typed in one go is one step for Undo."""
        places = dict(places_in(draft.rule.root))
        while selected not in places:
            selected = selected[:-1]
        is_change = draft.xml != self.now.draft.xml
        version = Version(self.now.document, draft if is_change else self.now.draft, selected, notes)
        if is_change and not self.is_typing:
            self.versions.add(version)
        else:
            self.versions.now = version

    def dismiss_note(self, place: Place) -> None:
        self.versions.now = replace(self.now, notes={at: note for at, note in self.now.notes.items() if at != place})
        self._keep_draft()

    def set_property(self, place: Place, name: str, value: str | bool) -> None:
        self.select(place, show=False)
        before, rejected = self.rule, self.rejected
        try:
            self.edit(with_property(self.editable(), place, name, value))
        except Rejected as error:
            self.rejected[name] = value, str(error)
            return
        self.rejected = {other: typed for other, typed in rejected.items() if other != name}
        if _links(before, place) != _links(self.rule, place) or (before.params, before.login) != (
            self.rule.params,
            self.rule.login,
        ):
            self.show(place)

    def tool_context(self) -> ToolContext:
        diagnosis = self.diagnosis
        if diagnosis.runnable is None:
            error = next(each for each in diagnosis.diagnostics if not each.is_warning)
            raise EditError(f"Mend the rule first. {error.message}")
        context = ToolContext(diagnosis.runnable, self.now.selected, self.browser.shown(), self.browser.pages)
        if trial := self.trial():
            vars(context)["trial"] = trial  # Fills its cached property, to spare it the same run.
        return context

    def assist(self, tool: Callable[[ToolContext], Done]) -> None:
        before, diagnosis, context = self.editable(), self.diagnosis, self.tool_context()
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
        before = self.rule
        if not self.versions.step(forward):
            return
        with suppress(EditError):  # It may date from before a Save As.
            draft = moved(self.now.draft, self.now.document.path or self.files.untitled)
            self.versions.now = replace(self.now, draft=draft)
        self.rejected = {}
        self._settle()
        if _links(self.rule, ()) != _links(before, ()):
            self.show(self.now.selected)

    def save(self, name: str | None, overwrite: bool) -> None:
        self.versions.now = self.files.save(self.now, name, overwrite)
        self._settle()
        saved = f"Saved {self.files.name_of(self.rule.path or self.files.untitled)}"
        self.say(f"{saved}, without the invalid {' and '.join(self.rejected)}." if self.rejected else f"{saved}.")
        if self.diagnosis.has_errors:
            self.say("It has errors, and won't run until they are mended.")

    def _settle(self) -> None:
        if self.diagnosis.rule is not self.rule:
            self.diagnosis = Diagnosis(self.rule)
        self._keep_draft()
        self.store.configure(self.diagnosis.runnable or self.rule)
        self.browser.refresh()

    def _keep_draft(self) -> None:
        try:
            self.drafts.keep(self.now)
        except EditError as error:
            self.say(f"Unsaved work won't survive a restart. {error}")

    def root_url(self, url: str) -> str:
        if url.startswith("file:"):
            url = url_of_file(Path(url2pathname(urlsplit(url).path)), self.rule.path or self.files.untitled)
        return literal(url)


def _fits(version: Version, path: Path | None, url: str | None) -> bool:
    return version.document.path == path and url in (None, start_of(version.draft.rule))


def _links(rule: Rule, place: Place) -> list[object]:
    node = dict(places_in(rule.root)).get(place)
    return [step for step in node.steps if isinstance(step, Link)] if node else []
