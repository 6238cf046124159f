"""The ways in which a URL, a page, a script or a log can spell a piece of text."""

import re
from html.entities import html5

_RUNS = re.compile(r"\s+|.", re.DOTALL)
_CUT_ESCAPE = r"(?:[%&\\][\w#%\\]{0,8})?"


def any_spelling(text: str) -> str:
    """A regex with no groups. Each character is escaped or not on its own, as no two encoders agree."""
    return "".join(_parts(text))


def clipped_spelling(text: str, shortest: int) -> str:
    """A regex for the start of the text, of `shortest` characters or more, where a "…" marks that it was cut."""
    parts = _parts(text)
    rest = (f"(?>{_CUT_ESCAPE}(?=…)|{part})" for part in parts[shortest:])
    return "".join([*parts[:shortest], *rest, "(?=…)"])


def _parts(text: str) -> list[str]:
    parts = []
    for run in _RUNS.findall(text.strip() or text):
        if run.isspace():
            spaces = "|".join(map(_character, dict.fromkeys(f" {run}")))
            parts.append(rf"(?:{spaces}|\+|%(?:25)?2[Bb]){{1,{len(run)}}}")
        else:
            parts.append(run if run.isascii() and run.isalnum() else _character(run))
    return parts


def _character(character: str) -> str:
    code = ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = [
        # Both &lt; and &LT; would match each time, and a near miss would try every combination.
        *sorted({f"&{name.lower()}" for name, meaning in html5.items() if meaning == character and name[-1] == ";"}),
        f"&#0*{code};",
        f"&#x0*{code:x};",
        f"%26%23{code}%3B",
        "".join(rf"\\u{unit}" for unit in units),
    ]
    if not character.isprintable():
        escapes.append(re.escape(repr(character)[1:-1]))
    for encoded in dict.fromkeys(character.encode(encoding, "ignore") for encoding in ("utf-8", "cp1252")):
        if encoded:
            escapes.append("".join(rf"(?:%(?:25)?|\\x){byte:02x}" for byte in encoded))
        if len(encoded) > 1:
            escapes.append(re.escape(encoded.decode("latin-1")))  # As a Fetch holds its body.
    return rf"(?:(?i:{'|'.join(escapes)})|\\?{re.escape(character)})"
