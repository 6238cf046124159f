"""What one control of a form holds before anybody touches it."""

import re
import unicodedata
from decimal import Decimal

from turbohtml import Element

from wiccap_scrapy.patterns import lazy_pattern

_SPACES = lazy_pattern(r"[ \t\n\f\r]+")
_LIST_BOX_SIZE = lazy_pattern(r"[ \t\n\f\r]*\+?0*(?:[2-9]|1\d)", re.ASCII)
_COLOUR = lazy_pattern(r"#(?:[0-9a-f]{3}){1,2}")
_SHAPE_A_VALUE = frozenset({"type", "value", "min", "max", "step", "multiple"})
_NO_DIRECTION = frozenset(
    {"select", "checkbox", "radio", "file", "image", "number", "range", "color"}
    | {"date", "datetime-local", "month", "time", "week"}
)


def name_of(control: Element) -> str:
    return control.attr("name") or ""


def type_of(control: Element) -> str:
    declared = (control.attr("type") or "").lower()
    if control.tag == "button":
        return declared if declared in ("reset", "button") else "submit"
    return declared if control.tag == "input" else control.tag


def initial_values(control: Element) -> list[str]:
    match type_of(control):
        case "select":
            return [option_value(option) for option in _chosen_options(control) if not option.matches(":disabled")]
        case "textarea":
            return [control.text]
        case "checkbox" | "radio":
            return [box_value(control)] if "checked" in control.attrs else []
        case "file":
            return [""]
        case "submit":
            return [button_value(control)]
        case "color":
            return [_colour(control.attr("value") or "")]
        case "range":
            return [f"{Decimal(_sanitized_value(control)).normalize():f}"]
        case "hidden" | "image" | "reset" | "button":
            return [control.attr("value") or ""]
    return [_sanitized_value(control)]


def _chosen_options(select: Element) -> list[Element]:
    chosen = select.select("option[selected]")
    if "multiple" in select.attrs:
        return chosen
    if chosen or _LIST_BOX_SIZE.match(select.attr("size") or ""):
        return chosen[-1:]
    return select.select("option:not(:disabled)")[:1]


def _sanitized_value(field: Element) -> str:
    """Returns the value as its type allows it: on one line, inside a range, or empty if it is no date or number."""
    attributes = {name: field.attr(name) for name in field.attrs if name in _SHAPE_A_VALUE}
    form = Element("form")
    form.append(Element("input", attributes | {"name": "field"}))
    return form.form_data()[0][1].replace("\n", "")  # It leaves them in a list of emails.


def _colour(value: str) -> str:
    value = value.strip().lower()
    if not _COLOUR.fullmatch(value):
        return "#000000"
    return value if len(value) > len("#rgb") else "#" + "".join(digit * 2 for digit in value[1:])


def option_value(option: Element) -> str:
    value = option.attr("value")
    return _SPACES.sub(" ", option.text).strip(" ") if value is None else value


def box_value(box: Element) -> str:
    value = box.attr("value")
    return "on" if value is None else value


def button_value(button: Element) -> str:
    value = button.attr("value")
    return "Submit" if value is None and button.tag == "input" else value or ""


def direction_entries(control: Element, text: str) -> list[tuple[str, str]]:
    """Returns the entry that `dirname` asks for, which says in which direction the control's text runs."""
    name = control.attr("dirname")
    if name is None or control.tag == "button" or type_of(control) in _NO_DIRECTION:
        return []
    holder = control.closest("[dir=ltr i], [dir=rtl i], [dir=auto i], input[type=tel i]")
    direction = (holder and holder.attr("dir")) or "ltr"
    if holder and direction.lower() == "auto":
        classes = map(unicodedata.bidirectional, text if holder == control else holder.text)
        direction = "ltr" if next((each for each in classes if each in ("L", "R", "AL")), "L") == "L" else "rtl"
    return [(name, direction)]
