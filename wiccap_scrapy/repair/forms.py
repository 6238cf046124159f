"""Mends a Form: finds it again, and the fields that its Inputs fill."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean

from turbohtml import Element

from wiccap_scrapy.analysis.class_names import words_in
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.signatures import overlap
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.engine.submissions import FormPlan
from wiccap_scrapy.page.forms import HtmlForm, is_submit_button
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import Scope, WholePage
from wiccap_scrapy.repair.columns import PairedScopes
from wiccap_scrapy.repair.findings import UNCHANGED, Result
from wiccap_scrapy.repair.words import label_likeness
from wiccap_scrapy.rule.model import Form

_TEXT_TYPES = ("", "text", "search", "email", "tel", "url", "number")
_ENOUGH = 1.0
_CLEAR_LEAD = 0.5


def mend_form(form: Form, paired: PairedScopes) -> tuple[Result, Form | None]:
    """Returns the verdict on a Form, and the new Form if it is mended."""
    plan = FormPlan(form)
    found = ((plan.find(paired.old.scopes[old]), paired.new.scopes[new]) for old, new in paired.pairs.items())
    before, scope = next((pair for pair in found if pair[0]), (None, paired.new.scopes[0]))
    standing = plan.find(scope)
    if before is None:
        return Result.of("unchanged" if standing else "unsure", "no_old_form"), None
    old, button = before
    names = [name for name in plan.names if old.named(name)]
    leaders = _leading_forms(old, scope, is_one_of_many=len(paired.new.scopes) > 1)
    if standing and all(map(standing[0].named, names)) and standing[0].element in (new.element for _, new in leaders):
        return UNCHANGED, None
    if not leaders or leaders[0][0] < _ENOUGH:
        return Result.of("gone", "no_like_form"), None
    if len({frozenset(_fields(new)) for _, new in leaders}) > 1:
        return Result.of("unsure", "several_forms"), None
    new = leaders[0][1]
    return _adapted(form, {name: _counterpart(name, old, new) for name in names}, button, new, scope)


def _leading_forms(old: HtmlForm, scope: Scope, is_one_of_many: bool) -> list[tuple[float, HtmlForm]]:
    """Returns the new form that is most like the old, then those nearly as like it, each with its likeness."""
    forms = _forms(scope.page)
    if is_one_of_many and not isinstance(scope, WholePage) and (own := FormPlan(Form()).find(scope)):
        forms = [new for new in forms if new.element == own[0].element]  # Each Record has its own.
    others = [other for other in _forms(old.page) if other.element != old.element]
    scored = sorted(((_likeness(old, new), new) for new in forms), key=lambda pair: -pair[0])
    # One that is more like another old form, such as the newsletter's, is that one.
    scored = [(score, new) for score, new in scored if all(_likeness(other, new) <= score for other in others)]
    return [(score, new) for score, new in scored if score > scored[0][0] - _CLEAR_LEAD]


def _adapted(
    form: Form, renamed: dict[str, str | None], button: Element | None, new: HtmlForm, scope: Scope
) -> tuple[Result, Form | None]:
    """Points the Form at the new form, its renamed fields, and the button that stands for the old one."""
    names = list(renamed.values())
    if lost := [name for name, other in renamed.items() if not other or names.count(other) > 1]:
        return Result.of("unsure", "no_like_field", names=", ".join(lost)), None
    pressed = _button_like(button, new) if button else None
    if button and not pressed:
        return Result.of("unsure", "no_like_button"), None
    inputs = tuple(replace(entry, name=renamed.get(entry.name) or entry.name) for entry in form.inputs)
    if mended := _located(replace(form, inputs=inputs), new, pressed, scope):
        return Result.of("mended", "like_form").showing(list(renamed), names), mended
    return Result.of("unsure", "no_form_selector"), None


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
    captions = max((label_likeness(a, b) for a in _captions(ours, old) for b in _captions(theirs, new)), default=0)
    choices = overlap(set(chain(*old.offered([ours]))), set(chain(*new.offered([theirs]))))
    is_named_alike = ours.attr("name") and ours.attr("name") == theirs.attr("name")
    is_alone = all(sum(_kind(each) == _kind(ours) for each in _fields(form).values()) <= 1 for form in (old, new))
    return (2 if is_named_alike else 0) + 1.5 * captions + 2 * choices + (_ENOUGH if is_alone else 0)


def _likeness(old: HtmlForm, new: HtmlForm) -> float:
    controls, news = [control for control in old.controls if _kind(control) != "hidden"][:20], new.controls[:60]
    best = [max((_field_likeness(ours, old, theirs, new) for theirs in news), default=0) for ours in controls]
    fields, action = fmean(best or [0]), old.element.attr("action")
    return fields + 1.5 if action and action == new.element.attr("action") else fields


def _only_best(scores: Sequence[tuple[float, Element]]) -> Element | None:
    ranked = sorted(scores, key=lambda pair: -pair[0])
    is_clear = (
        ranked and ranked[0][0] >= _ENOUGH and all(score <= ranked[0][0] - _CLEAR_LEAD for score, _ in ranked[1:])
    )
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
