"""Mends a Form: finds it again, and the fields that its Inputs fill."""

from collections.abc import Sequence
from dataclasses import replace

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.submissions import FormPlan
from wiccap_scrapy.page.forms import HtmlForm, is_submit_button
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.repair.findings import Result
from wiccap_scrapy.repair.sheet import Sides
from wiccap_scrapy.repair.words import label_likeness
from wiccap_scrapy.rule.model import Form

_TEXT_TYPES = ("", "text", "search", "email", "tel", "url", "number")
_ENOUGH = 1.0


def mend_form(form: Form, sides: Sides) -> tuple[Result, Form | None]:
    plan = FormPlan(form)
    found = ((plan.find(sides.old.scopes[old]), sides.new.scopes[new]) for old, new in sides.pairs.items())
    before, scope = next((pair for pair in found if pair[0]), (None, sides.new.scopes[0]))
    standing = plan.find(scope)
    if before is None:
        return Result("unchanged" if standing else "unsure", "The old pages have no such form to check it by."), None
    old, button = before
    names = [name for name in plan.names if old.named(name)]
    others = [other for other in _forms(old.page) if other.element != old.element]
    scored = [(_likeness(old, new), new) for new in _forms(scope.page)]
    if len(sides.new.scopes) > 1 and not isinstance(scope, WholePage) and (own := FormPlan(Form()).find(scope)):
        scored = [(score, new) for score, new in scored if new.element == own[0].element]  # Each Record has its own.
    # One that is more like another old form, such as the newsletter's, is that one.
    scored = [(score, new) for score, new in scored if all(_likeness(other, new) <= score for other in others)]
    scored.sort(key=lambda pair: -pair[0])
    is_filled = standing is not None and all(map(standing[0].named, names))
    if (
        standing
        and is_filled
        and any(new.element == standing[0].element and score > scored[0][0] - 0.5 for score, new in scored)
    ):
        return Result("unchanged"), None
    if not scored or scored[0][0] < _ENOUGH:
        return Result("gone", "The new pages have no form like it."), None
    score, new = scored[0]
    if any(other > score - 0.5 and _fields(rival).keys() != _fields(new).keys() for other, rival in scored[1:]):
        return Result("unsure", "Several forms of the new pages are like it."), None
    renamed = {name: _counterpart(name, old, new) for name in names}
    if lost := [name for name, other in renamed.items() if not other or list(renamed.values()).count(other) > 1]:
        return Result("unsure", f"The form is there, but no one field of it stands for {', '.join(lost)}."), None
    inputs = tuple(replace(entry, name=renamed.get(entry.name) or entry.name) for entry in form.inputs)
    pressed = _button_like(button, new) if button else None
    if button and not pressed:
        return Result("unsure", "The form is there, but no one button of it stands for the one that is clicked."), None
    if mended := _located(replace(form, inputs=inputs), new, pressed, scope):
        return Result("mended", "Found the form by its fields and their labels.", names, list(renamed.values())), mended
    return Result("unsure", "The form is there, but no selector gives just it."), None


def _forms(page: Page) -> list[HtmlForm]:
    return [HtmlForm(page, element) for element in page.root.select("form")[:100]]


def _fields(form: HtmlForm) -> dict[str, Element]:
    named = (control for control in reversed(form.controls) if control.attr("name"))
    return {control.attr("name") or "": control for control in named}


def _kind(control: Element) -> str:
    declared = (control.attr("type") or "").lower()
    if control.tag == "select" or declared == "radio":
        return "choice"
    return "text" if control.tag != "button" and declared in _TEXT_TYPES else declared or "submit"


def _captions(control: Element, form: HtmlForm) -> list[str]:
    labels = [label for label in form.page.root.select("label[for]") if label.attr("for") == control.attr("id")]
    labels += filter(None, [control.closest("label")])
    said = [control.attr(name) for name in ("placeholder", "aria-label", "title")]
    said += [control.text, control.attr("value")] if is_submit_button(control) else [label.text for label in labels]
    return [text for text in (*said, " ".join(words_in(control.attr("name") or ""))) if text and text.strip()]


def _field_likeness(ours: Element, old: HtmlForm, theirs: Element, new: HtmlForm) -> float:
    if _kind(ours) != _kind(theirs):
        return 0
    captions = (label_likeness(a, b) for a in _captions(ours, old) for b in _captions(theirs, new))
    choices = [
        {text for pair in form.offered([control]) for text in pair} for control, form in ((ours, old), (theirs, new))
    ]
    is_alone = all(sum(_kind(each) == _kind(ours) for each in _fields(form).values()) <= 1 for form in (old, new))
    same_choices = len(choices[0] & choices[1]) / (len(choices[0] | choices[1]) or 1)
    is_named_alike = bool(ours.attr("name")) and ours.attr("name") == theirs.attr("name")
    return 2 * is_named_alike + 1.5 * max(captions, default=0) + 2 * same_choices + _ENOUGH * is_alone


def _likeness(old: HtmlForm, new: HtmlForm) -> float:
    controls = [control for control in old.controls if _kind(control) != "hidden"][:20]
    best = [
        max((_field_likeness(ours, old, theirs, new) for theirs in new.controls[:60]), default=0) for ours in controls
    ]
    action = old.element.attr("action")
    return sum(best) / max(len(best), 1) + 1.5 * bool(action and action == new.element.attr("action"))


def _only_best(scores: Sequence[tuple[float, Element]]) -> Element | None:
    ranked = sorted(scores, key=lambda pair: -pair[0])
    is_clear = ranked and ranked[0][0] >= _ENOUGH and all(score <= ranked[0][0] - 0.5 for score, _ in ranked[1:])
    return ranked[0][1] if is_clear else None


def _counterpart(name: str, old: HtmlForm, new: HtmlForm) -> str | None:
    if new.named(name):
        return name
    free = [control for other, control in _fields(new).items() if not old.named(other)]
    best = _only_best([(_field_likeness(old.named(name)[0], old, control, new), control) for control in free])
    return best.attr("name") if best else None


def _button_like(button: Element, new: HtmlForm) -> Element | None:
    buttons = list(filter(is_submit_button, new.controls))
    captions = [button.text, button.attr("value") or "", button.attr("name") or ""]
    scores = [
        (2 * max(label_likeness(a, b) for a in captions for b in (*_captions(each, new), "")), each) for each in buttons
    ]
    return buttons[0] if len(buttons) == 1 else _only_best(scores)


def _located(form: Form, new: HtmlForm, button: Element | None, scope: Scope) -> Form | None:
    selectors = Selectors(TextIndex(WholePage(new.page)))
    ways, clicks = (
        [each.css for each in selectors.for_element(element)[:20]] if element else []
        for element in (new.element, button)
    )
    for css in (form.css, *ways):
        for click in (form.click, *clicks):
            found = FormPlan(trial := replace(form, css=css, click=click)).find(scope)
            if found and (found[0].element, found[1]) == (new.element, button):
                return trial
    return None
