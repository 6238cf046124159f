"""E-mail addresses that Cloudflare scrambles, and that its script restores in a browser."""

from html import escape

from wiccap_scrapy.page.urls import unescape_url
from wiccap_scrapy.patterns import lazy_pattern

_HEX = r"((?:[0-9a-fA-F]{2}){2,500})"
_TEXT = lazy_pattern(rf"""(\bdata-cfemail=["']?{_HEX}\b[^<>]{{0,500}}>)\s*\[email[^\]<]{{1,10}}protected\]""")
_LINK = lazy_pattern(rf"""(\bhref=["']?)(?:https?://[\w.:-]+)?/cdn-cgi/l/email-protection#{_HEX}\b""")


def with_emails_restored(source: str) -> str:
    """Returns HTML with each scrambled address written out, in text and in links."""
    if "data-cfemail" in source:
        source = _TEXT.sub(lambda match: match[1] + _unscrambled(match[2]), source)
    if "/email-protection#" in source:
        source = _LINK.sub(lambda match: f"{match[1]}mailto:{_unscrambled(match[2])}", source)
    return source


def _unscrambled(digits: str) -> str:
    key, *scrambled = bytes.fromhex(digits)
    return escape(unescape_url(bytes(byte ^ key for byte in scrambled).decode(errors="replace")))
