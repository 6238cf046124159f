"""The encodings in which a browser sends forms and queries."""

import codecs
from functools import cache
from importlib import import_module
from itertools import product
from urllib.parse import quote

_ASCII = bytes(range(0x80))
_WIDER_ON_THE_WEB = ("big5hkscs", "euc_jp", "gbk")
_NAMES = {
    "big5hkscs": "Big5",
    "cp866": "IBM866",
    "cp932": "Shift_JIS",
    "cp949": "EUC-KR",
    "euc_jp": "EUC-JP",
    "gb18030": "gb18030",
    "iso2022_jp": "ISO-2022-JP",
    "mac-cyrillic": "x-mac-cyrillic",
    "mac-roman": "macintosh",
}


def request_encoding(page_encoding: str) -> str:
    """Returns the encoding in which a browser sends the forms and queries of a page."""
    return "utf-8" if page_encoding.startswith(("utf", "ascii")) else page_encoding


def charset_name(encoding: str) -> str:
    """Returns the web's name for one of Python's codecs."""
    if encoding in _NAMES:
        return _NAMES[encoding]
    return f"windows-{encoding[2:]}" if encoding.startswith("cp") else encoding.upper().replace("ISO8859", "ISO-8859")


def encode(text: str, encoding: str) -> bytes:
    """Encodes a form's text, with &#N; for what the encoding lacks."""
    return text.encode(encoding, _error_handler(encoding, "&#{};"))


def encode_query(query: str, encoding: str) -> str:
    """Escapes the characters of a query that lie outside ASCII."""
    return quote(query.encode(encoding, _error_handler(encoding, "%26%23{}%3B")), safe=_ASCII)


@cache
def _error_handler(encoding: str, reference: str) -> str:
    def replace(error: UnicodeError) -> tuple[str | bytes, int]:
        assert isinstance(error, UnicodeEncodeError)
        character = error.object[error.start]
        return _web_codes(encoding).get(character) or reference.format(ord(character)), error.start + 1

    name = f"wiccap {encoding} {reference}"
    codecs.register_error(name, replace)
    return name


@cache
def _web_codes(encoding: str) -> dict[str, bytes]:
    """Returns each character's bytes in the web's table, which has some that Python's lacks, such as ① in EUC-JP."""
    if encoding == "cp932":
        return {"¥": b"\\", "‾": b"~"}
    if encoding not in _WIDER_ON_THE_WEB:
        return {}
    import_module("turbohtml.detect")  # It registers the decoders.
    codes = [b"\x80", *map(bytes, product(range(0xA1, 0xFF), range(0x40, 0xFF)))]
    codec = f"whatwg-{charset_name(encoding)}"
    return {text: code for code in reversed(codes) if "\ufffd" not in (text := code.decode(codec))}
