"""The XPath functions that Scrapy's selectors add, and the mistakes in an XPath that would show only on a page."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from wiccap_scrapy.locators.by_regex import MATCH_SECONDS, Regex, RunawayError
from wiccap_scrapy.patterns import lazy_pattern

_STRING = r""""[^"]*"|'[^']*'"""
# The library's own re: functions know no look-around or back-references, and can't be replaced under their names.
_REGEX_CALL = lazy_pattern(rf"{_STRING}|(?<![\w:.-])re:(?=(?:test|replace)\s*\()")
_BRACKET = lazy_pattern(rf"{_STRING}|(?:(?P<name>[^\W\d][\w.-]*+(?::[\w.-]++)?)\s*+)?\(|[\w.-]++|[\[\])]")
_OPERATORS = ("and", "or", "div", "mod")
_HTML_SPACE = lazy_pattern(r"[ \t\n\f\r]+")


def with_own_functions(expression: str) -> str:
    """Returns the XPath with its calls of re:test and re:replace turned to those of FUNCTIONS."""
    return _REGEX_CALL.sub(lambda match: "regex-" if match[0] == "re:" else match[0], expression)


def calls_and_predicates(expression: str) -> Iterator[str]:
    """Yields each function call and each predicate of a well-formed XPath, as an XPath of its own."""
    opened = []
    for token in _BRACKET.finditer(expression):
        if token[0].endswith(("(", "[")):
            opened.append(token)
        elif token[0] in (")", "]"):
            opening = opened.pop()
            part = expression[opening.start() : token.end()]
            if opening[0] == "[":
                yield f"self::*{part}"
            elif opening["name"] and opening["name"] not in _OPERATORS:
                yield part


def _has_class(context: Any, *names: Any) -> bool:
    if not names or not all(isinstance(name, str) for name in names):
        raise ValueError("has-class takes one or more quoted names")
    node = context.context_node
    classes = node.attr("class") if hasattr(node, "attr") else None
    return classes is not None and all(f" {name} " in _HTML_SPACE.sub(" ", f" {classes} ") for name in names)


def _test(_context: Any, *arguments: Any) -> bool:
    if len(arguments) not in (2, 3):
        raise ValueError("re:test takes a text, a regular expression and perhaps flags")
    text, pattern, flags = [*map(_string, arguments), ""][:3]
    return bool(_limited(_compiled(pattern, flags).search, pattern, text))


def _replace(_context: Any, *arguments: Any) -> str:
    if len(arguments) != 4:
        raise ValueError("re:replace takes a text, a regular expression, flags and a replacement")
    text, pattern, flags, replacement = map(_string, arguments)
    return str(_limited(_compiled(pattern, flags).sub, pattern, replacement, text, 0 if "g" in flags else 1))


def _match(_context: Any, *_arguments: Any) -> bool:
    raise ValueError("re:match is not offered: use re:test in a condition, or Regex for the text")


def _limited(method: Callable[..., Any], pattern: str, *arguments: Any) -> Any:
    import regex

    try:
        return method(*arguments, timeout=MATCH_SECONDS)
    except (TimeoutError, MemoryError):
        raise RunawayError(pattern) from None
    except (regex.error, IndexError) as error:
        raise ValueError(f"the replacement is not valid: {error}") from None


@lru_cache(maxsize=256)
def _compiled(pattern: str, flags: str) -> Any:
    modes = "".join(f"(?{flag})" for flag in "imsx" if flag in flags)
    return Regex(modes + pattern, on_markup=False).compiled


def _string(argument: Any) -> str:
    if isinstance(argument, list):
        first = argument[0] if argument else ""
        return first if isinstance(first, str) else first.text
    return as_text(argument)


def as_text(result: str | float | bool) -> str:
    """Returns an XPath's scalar as text. What is not a number gives none."""
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float):
        return "" if result != result else str(result).removesuffix(".0")
    return result


FUNCTIONS: dict[tuple[str | None, str], Callable[..., Any]] = {
    (None, "has-class"): _has_class,
    (None, "regex-test"): _test,
    (None, "regex-replace"): _replace,
    (None, "re:match"): _match,
}
