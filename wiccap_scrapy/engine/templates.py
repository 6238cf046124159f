"""The {placeholders} in a rule's URLs, form inputs, headers and bodies."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from urllib.parse import quote, quote_plus

from wiccap_scrapy.rule.errors import suggest

NAME = r"[^\W\d][\w-]*"
TOKEN = "login:token"  # The name of {token} among a plan's secrets. No {env:NAME} has a colon in its name.
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})
_PLACEHOLDER = re.compile(rf"\{{(\{{(?:env:)?{NAME}\}})\}}|\{{((?:env:)?{NAME})\}}")


def placeholder_name(secret: str) -> str:
    """Returns what a rule writes between braces for one of a plan's secrets."""
    return "token" if secret == TOKEN else f"env:{secret}"


def literal(text: str) -> str:
    """Doubles the braces that would read as a placeholder."""
    return re.sub(rf"\{{(?:env:)?{NAME}\}}", r"{\g<0>}", text)


def names_in(template: str) -> list[str]:
    return [match[2] for match in _PLACEHOLDER.finditer(template) if match[2]]


def unknown_names(template: str, known: Collection[str]) -> list[str]:
    """An error message for each placeholder that nothing fills."""
    return [
        f"{{{name}}} is not a Param. {suggest(name, known) + ' Or declare' if known else 'Declare'} it with "
        f'<Param Name="{name}"/>. For plain braces write {{{{{name}}}}}.'
        for name in names_in(template)
        if name not in known and not name.startswith("env:")
    ]


def fill(template: str, values: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    """Fills the placeholders in one pass, so that a value which looks like one stays as it is."""
    return _PLACEHOLDER.sub(lambda match: match[1] or escape(values.get(match[2], "")), template)


def fill_url(template: str, values: Mapping[str, str]) -> str:
    def escaped(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        value = values.get(match[2], "")
        if match.start() == 0:
            return value  # It is the start of the URL, not a part of one.
        is_users_path = match[2] != "value" and "?" not in template[: match.start()]
        return quote(value, safe="/:" if is_users_path else "")

    return _PLACEHOLDER.sub(escaped, template)


def body_escape(content_type: str) -> Callable[[str], str]:
    media_type = content_type.partition(";")[0].lower()
    if "json" in media_type:
        return lambda text: json.dumps(text)[1:-1]
    if "xml" in media_type:
        return lambda text: text.translate(_XML_ESCAPES)
    return quote_plus if "urlencoded" in media_type else str
