"""Fills in a form and says what a browser would send for it. No I/O."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode, urlsplit

from turbohtml import Element, Namespace
from w3lib.encoding import resolve_encoding

from wiccap_scrapy.page.charsets import charset_name, encode, encode_query, request_encoding
from wiccap_scrapy.page.controls import (
    box_value,
    button_value,
    direction_entries,
    initial_values,
    name_of,
    option_value,
    type_of,
)
from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.text import collapse

_CONTROLS = "input, select, textarea, button"
_FORM_END = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)|(?P<end></form\b)", re.IGNORECASE | re.DOTALL
)
_NEWLINE = re.compile(r"\r\n|\r|\n")
_CHECKED, _UNCHECKED = ("true", "on"), ("false", "off", "")


@dataclass(frozen=True)
class Submission:
    url: str
    encoding: str
    content_type: str | None = None
    body: bytes | None = None


class HtmlForm:
    def __init__(self, page: Page, element: Element) -> None:
        self.page = page
        self.element = element
        self._owned = _controls_of(page, element)
        self.controls = [control for control in self._owned if not control.matches(":disabled")]

    def named(self, name: str) -> list[Element]:
        return [control for control in self.controls if control.attr("name") == name]

    def default_button(self, values: Mapping[str, Sequence[str]]) -> Element | None:
        """The button that an Input names, or else the one that the Enter key presses."""
        buttons = [control for control in self.controls if is_submit_button(control)]
        named = [button for button in buttons if button.attr("name") in values]
        exact = [button for button in named if button_value(button) in values[name_of(button)]]
        return next(iter(exact or named or filter(self._is_shown, buttons)), None)

    def choices(self, name: str) -> list[str]:
        """The values that a select or a group of boxes offers, without a "Choose one" prompt."""
        return [value for value, _ in self.offered(self.named(name)) if value]

    def initial_values(self, name: str) -> list[str]:
        return [value for control in self.named(name) for value in initial_values(control)]

    def submit(self, values: Mapping[str, Sequence[str]], button: Element | None) -> Submission:
        """Returns the request that a browser makes once `values` are filled in and `button` is pressed."""

        def setting(name: str) -> str:
            own = button and button.attr(f"form{name}")
            return (self.element.attr(name) if own is None else own) or ""

        accepted = map(resolve_encoding, (self.element.attr("accept-charset") or "").replace(",", " ").split())
        encoding = request_encoding(next(filter(None, accepted), self.page.encoding))
        entries = [
            (_encoded(name, encoding), _encoded(value, encoding))
            for name, value in self._entries(values, button, encoding)
        ]
        action = urlsplit(self.page.absolute(setting("action")) if setting("action").strip() else self.page.url)
        query = urlencode(entries, safe="*")
        if setting("method").lower() != "post":
            return Submission(action._replace(query=query, fragment="").geturl(), encoding)
        url, own_encoding = action.geturl(), request_encoding(self.page.encoding)
        if encoding != own_encoding and not action.query.isascii():  # accept-charset holds only for the fields.
            url = action._replace(query=encode_query(action.query, own_encoding)).geturl()
        match setting("enctype").lower():
            case "multipart/form-data":
                uploads = (control for control in self.controls if type_of(control) == "file")
                files = {_encoded(name_of(upload), encoding) for upload in uploads}
                return Submission(url, encoding, *_multipart(entries, files))
            case "text/plain":
                return Submission(url, encoding, "text/plain", b"".join(b"%s=%s\r\n" % e for e in entries))
        return Submission(url, encoding, "application/x-www-form-urlencoded", query.encode())

    def _entries(
        self, values: Mapping[str, Sequence[str]], button: Element | None, encoding: str
    ) -> list[tuple[str, str]]:
        """Returns the names and values to send, in the form's order. Those that it has no control for come last."""
        entries: list[tuple[str, str]] = []
        unsent = {name: self._as_offered(name, given) for name, given in values.items()}
        for control in self.controls:
            name, kind = name_of(control), type_of(control)
            if control == button and (pressed := _pressed_entries(control, unsent.get(name))):
                entries += pressed
                unsent.pop(name, None)
                continue
            if not name or kind in ("reset", "button") or (is_submit_button(control) and control != button):
                continue
            if name in values and not (kind == "hidden" and self.offered(self.named(name))):
                sent = unsent.pop(name, ())
            elif control == button or self._is_shown(control):
                sent = self._untouched_values(control, encoding)
            else:
                continue
            entries += [(name, value) for value in sent] + direction_entries(control, "".join(sent))
        return entries + [(name, value) for name, given in unsent.items() for value in given]

    def _untouched_values(self, control: Element, encoding: str) -> list[str]:
        """Returns what a control sends when no Input names it."""
        name, kind = name_of(control), type_of(control)
        if kind == "hidden" and name.lower() == "_charset_":
            return [charset_name(encoding)]
        if kind == "radio" and self._checked_radios.get(name) != control:
            return []
        return initial_values(control)

    @cached_property
    def _checked_radios(self) -> dict[str, Element]:
        checked = (each for each in self._owned if type_of(each) == "radio" and "checked" in each.attrs)
        return {name_of(each): each for each in checked if self._is_shown(each)}

    def _is_shown(self, control: Element) -> bool:
        """Whether the control is there for a browser that runs scripts. A rule can still name one that isn't."""
        holder = control.closest("template, noscript")
        return holder is None or holder in self.element.ancestors

    def _as_offered(self, name: str, given: Sequence[str]) -> Sequence[str]:
        """Lets an option be chosen by its value or its text, and a lone checkbox by True or False."""
        controls = [control for control in self.named(name) if type_of(control) != "hidden"]
        offered = self.offered(controls)
        if not offered:
            return given
        by_value = {value: value for value, _ in offered}
        by_text = {text.casefold(): value for value, text in reversed(offered)}
        if all(type_of(control) == "checkbox" for control in controls):
            given = [value for value in given if value in by_value or value.lower() not in _UNCHECKED]
            by_text |= dict.fromkeys(_CHECKED if len(controls) == 1 else (), offered[0][0])
        elif any(control.matches("select[multiple]") for control in controls):
            given = [value for value in given if value or value in by_value]  # An empty Input chooses nothing.
        try:
            return [value if value in by_value else by_text[collapse(value).casefold()] for value in given]
        except KeyError as error:
            listed = ", ".join(map(repr, list(by_value)[:20]))
            raise PageError(f"The form's {name} has no choice {error}. It offers {listed}.") from None

    def offered(self, controls: list[Element]) -> list[tuple[str, str]]:
        """Returns the value and the text of each option, checkbox and radio button."""
        offered = []
        for control in controls:
            if control.tag == "select":
                offered += [(option_value(o), collapse(o.text)) for o in control.select("option:not(:disabled)")]
            elif type_of(control) in ("checkbox", "radio"):
                label = control.closest("label") or self._labels.get(control.attr("id"))
                offered.append((box_value(control), collapse(label.text) if label else box_value(control)))
        return offered

    @cached_property
    def _labels(self) -> dict[str | None, Element]:
        return {label.attr("for"): label for label in self.page.root.select("label[for]")}


def form_owning(page: Page, control: Element) -> HtmlForm | None:
    if (owner := control.closest("form")) and not control.attr("form"):
        return HtmlForm(page, owner)
    return next(
        (HtmlForm(page, form) for form in page.root.select("form") if control in _controls_of(page, form)),
        None,
    )


def is_submit_button(control: Element) -> bool:
    return type_of(control) in ("submit", "image")


def _encoded(text: str, encoding: str) -> bytes:
    return encode(_NEWLINE.sub("\r\n", text), encoding)


def _pressed_entries(button: Element, given: Sequence[str] | None) -> list[tuple[str, str]]:
    """Returns what the pressed button sends if it is an image, or if an Input with no value only picks it."""
    name = name_of(button)
    if type_of(button) == "image":
        return [(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
    if given is not None and not any(given):
        return [(name, button_value(button))]
    return []


def _controls_of(page: Page, form: Element) -> list[Element]:
    # A form opened between table rows is left empty by the parser, yet owns the controls up to its end tag.
    start, _ = page.spans.outer(form)
    closing = next((found for found in _FORM_END.finditer(page.source, start) if found["end"]), None)
    in_source = range(start, closing.start() if closing else len(page.source))
    own_id = form.attr("id")
    is_first_with_id = own_id and next(each for each in page.root.select("[id]") if each.attr("id") == own_id) == form

    def is_owned(control: Element) -> bool:
        if (owner := control.attr("form")) is not None:
            return bool(is_first_with_id) and owner == own_id
        return control.closest("form") == form or (page.spans.start_tag(control) or (-1,))[0] in in_source

    return [
        control for control in page.root.select(_CONTROLS) if control.namespace is Namespace.HTML and is_owned(control)
    ]


def _multipart(entries: list[tuple[bytes, bytes]], files: set[bytes]) -> tuple[str, bytes]:
    # Derived from the content, so that one form is always one request, and no value can hold its boundary.
    boundary = b"wiccap" + hashlib.sha256(repr(entries).encode()).hexdigest()[:32].encode()
    parts = []
    for name, value in entries:
        quoted = name.replace(b'"', b"%22").replace(b"\r\n", b"%0D%0A")
        as_file = b'; filename=""\r\nContent-Type: application/octet-stream' if name in files else b""
        parts.append(
            b'--%s\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n%s\r\n' % (boundary, quoted, as_file, value)
        )
    return f"multipart/form-data; boundary={boundary.decode()}", b"".join(parts) + b"--%s--\r\n" % boundary
