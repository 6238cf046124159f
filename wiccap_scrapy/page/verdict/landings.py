"""Recognises a redirect to an address that stands for no page in particular."""

import re
from urllib.parse import SplitResult, urlsplit

from wiccap_scrapy.page.verdict.wording import Sign
from wiccap_scrapy.patterns import lazy_pattern
from wiccap_scrapy.problems import Code

_LOCALE = r"(?:/(?:[a-z]{2}[-_][a-z]{2}|ar|cs|da|de|el|en|es|fi|fr|hu|it|ja|ko|nl|pl|pt|ro|ru|sv|tr|uk|us|zh))?"
_END = r"(?:\.[a-z]{2,5})?/?"
_HOME = lazy_pattern(rf"{_LOCALE}(?:/(?:index|default|home|homepage))?{_END}")
_GENERIC = lazy_pattern(
    rf"{_LOCALE}(?:/(?:errors?|pages?|static|accounts?|users?|auth|customer|sessions?|home|site))*"
    r"/(?:(?P<soft_404>(?:error[-_]?)?404(?:[-_]?(?:error|page|not-found))?|(?:page[-_]?)?not[-_]?found)"
    r"|(?P<block_page>403|blocked|(?:show)?captcha|challenge|sorry(?:/index)?|access[-_]?denied|forbidden)"
    r"|(?P<error_page>50[023]|(?:server[-_]?|generic[-_]?)?error(?:[-_]?page)?|oops|maintenance|unavailable)"
    rf"|(?P<login_page>(?:wp-)?log[-_]?[io]n|sign[-_]?in)){_END}"
)
# Addresses whose job is to set something and lead home, and the first page of a list that is the home page.
_LEADS_HOME = lazy_pattern(
    r"(?<![a-z])(?:lang|language|locale|currency|country|region|consent|cookies?|set[a-z]*|switch|accept|enter|go|start"
    r"|redirect|log-?(?:in|out))(?![a-z-])|/page[/-]?[01]/?$"
)
_ONE_WORD = lazy_pattern(r"/[a-z]+/?")
_EXCUSE = lazy_pattern(r"error|404|not.?found|missing|utm_|redirect|from=")


def wrong_landing(asked_url: str, final_url: str, is_start: bool) -> Sign | None:
    """Returns a sign if a deep link has led to the home page, or to a general error or login address."""
    if asked_url == final_url:
        return None
    asked, final = urlsplit(asked_url.lower()), urlsplit(final_url.lower())
    text = f"redirected to {final_url.partition('?')[0]}"
    if (generic := _GENERIC.fullmatch(final.path)) and (kind := generic.lastgroup):
        is_asked_for = _GENERIC.fullmatch(asked.path) or generic[kind] in f"{asked.path}?{asked.query}"
        is_numbered_page = generic[kind].isdigit() and "/page" in final.path
        return None if is_asked_for or is_numbered_page else Sign(Code(kind), text)
    is_home = _HOME.fullmatch(final.path) and not final.fragment and (not final.query or _EXCUSE.search(final.query))
    if is_home and _site(asked) == _site(final) and _is_deep(asked, is_start):
        return Sign(Code.SOFT_404, f"{text} , the home page")
    return None


def _is_deep(url: SplitResult, is_start: bool) -> bool:
    if _HOME.fullmatch(url.path):
        return re.search(r"(?:^|&)(?:p|\w*id)=\d", url.query) is not None
    return not (_LEADS_HOME.search(url.path) or (is_start and _ONE_WORD.fullmatch(url.path) and not url.query))


def _site(url: SplitResult) -> str:
    return url.netloc.removeprefix("www.")
