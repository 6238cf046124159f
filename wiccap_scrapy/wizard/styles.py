"""Points the addresses in a site's CSS at the wizard's asset route."""

import re
from collections.abc import Callable

# Every branch ends in a match, closed or not, so that broken CSS takes no longer than sound CSS.
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TOKEN = re.compile(
    rf"/\*.*?(?:\*/|\Z)|{_STRING}|@namespace[^;]*+|(?P<defined>:defined\b)"
    rf"|(?P<opening>@import\s*+|image-set\(\s*+)?"
    rf"(?:url\(\s*+(?P<url>{_STRING}|(?:[^)\\]|\\.)*+)\s*+\)?|(?(opening)(?P<string>{_STRING})|(?!)))",
    re.IGNORECASE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})\s?|(.))", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r":host(?![\w-])(\()?")

Route = Callable[[str, bool], str]  # From a reference, and whether it is to a stylesheet, to our address for it.


def rewrite_css(css: str, route: Route) -> str:
    """An address that this misses is blocked by the view's Content-Security-Policy."""

    def rewritten(match: re.Match[str]) -> str:
        if match["defined"]:  # No script defines a custom element here, so one that waits for that would stay hidden.
            return ":is(*)"
        written = (match["url"] or match["string"] or "").strip()
        reference = _ESCAPE.sub(_unescaped, written[1:-1] if written.startswith(('"', "'")) else written).strip()
        if not reference or reference[:5].lower().startswith(("#", "data:")):
            return match[0]
        opening = match["opening"] or ""
        return f'{opening} url("{route(reference, opening.startswith("@"))}")'

    return _TOKEN.sub(rewritten, css)


def scoped_css(css: str, host: str) -> str:
    """Returns a shadow root's CSS for a page in which the root's elements are children of the `host` tag."""
    css = _HOST.sub(lambda match: f":scope:is{match[1]}" if match[1] else ":scope", css)
    return f"@scope ({host}) {{{css.replace('::slotted(', ':is(')}}}"


def _unescaped(match: re.Match[str]) -> str:
    return match[2] or chr(min(int(match[1], 16), 0xD7FF))
