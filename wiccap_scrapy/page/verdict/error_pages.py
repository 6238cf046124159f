"""Recognises HTML pages that stand in for the real one: blocks, challenges, outages and soft 404s.

Words alone prove nothing, as an article or a product may have any name. A page counts only if it states an error in
its title or its first heading, or in all of its text, and has no content of its own.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Node, Text

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import BLOCKS, UNSEEN, collapse, text_of
from wiccap_scrapy.page.verdict.wording import (
    BREAK,
    Notice,
    Sign,
    Strength,
    explains_error,
    notice_in,
    tells_of_end_of_list,
    tells_of_own_content,
)
from wiccap_scrapy.patterns import lazy_pattern
from wiccap_scrapy.problems import Code

_FEW_TEXTS = 30
_FEW_LINES = 6
_OTHER_LINES = {Code.BLOCK_PAGE: 2}  # Beside a notice. Other notices are more often a part of a real page.
_PROSE_LINE = 60  # Characters. Labels, prices and teasers are shorter.
_BARE_PROSE = 300
_EXPLAINED_PROSE = 1200

_SKELETON = lazy_pattern(r"(?:\s|\ufeff|<!doctype[^>]*>|</?(?:html|head|body|title)\b[^>]*>)*+", re.IGNORECASE)
_PHP_FATAL = lazy_pattern(r"<b>(?:Fatal|Parse) error</b>:.* on line <b>\d+</b>(?:<br />|\s)*$", re.DOTALL)
_HIDDEN = '[hidden], [aria-hidden=true], [style*="display:none"], [style*="display: none"], dialog:not([open])'
_FURNITURE = (
    "a[href], nav, aside, footer, button, select, label, textarea, svg, [role=navigation], [role=contentinfo], "
    ".nav, .navbar, .menu, .sidebar, .footer, #nav, #menu, #sidebar, #footer, [class*=cookie-], [id*=cookie-]"
)
# Parts that only a firewall's own page has.
_CHALLENGE = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-error-details, .cf-browser-verification, "
    "#sec-if-cpt-container, #sec-cpt-if, #anubis_challenge, iframe#main-iframe[src*=_Incapsula_Resource]"
)
# Parts that real pages embed too.
_WIDGET = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, #px-captcha, [src*=captcha i], [src*=_Incapsula_Resource], "
    '[src*="awswaf.com"], [src*="/cdn-cgi/challenge-platform/"], meta[content*=bm-verify]'
)
_FIREWALL_WORDS = ("challenge", "captcha", "cf-", "_cf_", "-cpt-", "_incapsula_", "awswaf", "bm-verify", "sucuri_")
_CHALLENGE_SCRIPT = lazy_pattern("_cf_chl_opt|sucuri_cloudproxy_js")
_QUOTING = (
    "article, pre, code, blockquote, li, td, "
    "form:has(textarea[id], input:not([type=hidden], [type=submit], [type=checkbox], [name*=captcha i]))"
)
_NOTICE_HOLDERS = "h2, main > :first-child, .error, .alert, .not-found, [role=alert]"
_OWN_CONTENT = "time, [rel=author], [itemprop=author], .author, .byline, [itemprop=price], [itemprop=sku]"
_OWN_TYPE = lazy_pattern(r'(?:"@type"\s*:\s*"|schema\.org/)(?:Product|Book|Movie|\w*Article|\w+Posting|QAPage)"')
_BUY = lazy_pattern(r"add to (?:cart|bag|basket)|in den warenkorb|ajouter au panier", re.IGNORECASE)


class _Headline(NamedTuple):
    notice: Notice
    text: str
    is_seconded: bool = False  # The title and a heading each state an error, in different words.


def is_blank(page: Page) -> bool:
    return _SKELETON.fullmatch(page.source) is not None


def error_page(page: Page) -> Sign | None:
    """Returns what shows that this HTML page is an error page, if it is one."""
    if page.source[-80:].rstrip().endswith("</b><br />") and (crash := _PHP_FATAL.search(page.source[-2000:])):
        return Sign(Code.ERROR_PAGE, collapse(re.sub("<[^>]*>", "", crash[0])))
    body = page.root.select_one("body")
    if body is None:
        return None
    titled = page.root.select_one("title")
    title = collapse(titled.text) if titled and not titled.closest("svg") else ""
    texts = list(islice(body.stripped_strings, _FEW_TEXTS))
    if len(texts) < _FEW_TEXTS and (sign := _challenge(page, body, title)):
        return sign
    if not any(map(_may_be_notice, {*BREAK.split(title), *_prominent_texts(page.root, texts)})):
        return None
    lines = _content_lines(body)
    headline = _headline(body, title)
    sign = (headline and _confirmed(headline, lines, body)) or _sole_notice(body, lines, title)
    if sign is None or len(_OWN_TYPE.findall(page.source)) == 1 or any(map(tells_of_own_content, lines[:4])):
        return None
    return sign


def says_list_has_ended(page: Page) -> bool:
    """Whether the page's content begins with a notice such as "No more results"."""
    body = page.root.select_one("body")
    return body is not None and any(map(tells_of_end_of_list, _content_lines(body)[:_FEW_LINES]))


def _prominent_texts(root: Node, texts: list[str]) -> Iterator[str]:
    """Yields the few texts that are read on every page. Only if one of them is a notice is the rest looked at."""
    heading = root.select_one("h1")
    if heading:
        yield heading.text
    if len(texts) < _FEW_TEXTS:
        yield from texts[:3]
        yield from (block.text for block in root.select("h1, h2, p")[:3])
        if texts and texts[0] in ("Warning", "Fatal error"):  # PHP sets these words apart.
            yield "".join(texts[:3])
    elif heading is None:
        yield from texts[:1]
        yield from (part.text for part in root.select(_NOTICE_HOLDERS)[:3])
    elif heading.closest("header, #header, .header") or heading.select_one("a"):  # It may be the site's name.
        yield from (part.text for part in [*root.select("h1")[1:2], *root.select("h2")[:2]])


def _may_be_notice(text: str) -> bool:
    text = text.strip()[:300]
    first, *others = BREAK.split(text, 1)
    return bool(notice_in(first) or (others and notice_in(text)))


def _opening_notice(text: str) -> Notice | None:
    """Returns the notice that the text begins with. One that goes on to other matters is a weak one."""
    parts = [part for part in BREAK.split(text) if part]
    if len(parts) < 2:
        return notice_in(text)
    whole, first = notice_in(text), notice_in(parts[0])
    if whole or not first:
        return whole
    strongest = _strongest(parts) or first
    if notice_in(parts[1]) or explains_error(text[len(parts[0]) :]):
        return strongest
    return strongest._replace(strength=Strength.WEAK)


def _strongest(texts: list[str]) -> Notice | None:
    return max(filter(None, map(notice_in, texts)), key=lambda notice: notice.strength, default=None)


def _challenge(page: Page, body: Element, title: str) -> Sign | None:
    """Recognises a firewall's page by its parts, whatever its language."""
    source = page.source.lower()
    if not any(word in source for word in _FIREWALL_WORDS):
        return None
    if body.select_one(_CHALLENGE) or any(
        _CHALLENGE_SCRIPT.search(script.text) for script in page.root.select("script")
    ):
        is_real_form = body.select_one("textarea:not([name$=response])")
        if sum(map(len, _content_lines(body))) <= _EXPLAINED_PROSE and not is_real_form:
            return Sign(Code.BLOCK_PAGE, title or "a firewall's challenge")
    elif page.root.select_one(_WIDGET) and not text_of([body]):
        holds_data = page.root.select_one("script[type*=json], #root, #app, #__next, input[type=email], textarea[id]")
        if not holds_data and len(page.source) < 10_000:
            return Sign(Code.BLOCK_PAGE, title or "a CAPTCHA or a firewall's script, and no text")
    return None


def _headline(body: Element, title: str) -> _Headline | None:
    """Returns the strongest notice among the page's title and its first headings."""
    headings = _headings(body, "h1")[:2]
    if not headings and len(lesser := _headings(body, "h2")) <= 2:
        headings = lesser[:1]
    found = [_Headline(notice, text) for text in headings if (notice := _opening_notice(text))]
    in_headings = len(found)
    for part in (title, *BREAK.split(title)):
        # A heading that holds the title's words, and more, says what the page is about.
        if (notice := notice_in(part)) and not any(part.lower() in heading.lower() for heading in headings):
            found.append(_Headline(notice, title))
    if title.lower() == "not found":  # As web servers title theirs.
        found = [_Headline(Notice(Strength.CERTAIN, Code.SOFT_404), title)]
    strongest = max(found, key=lambda headline: headline.notice.strength, default=None)
    return strongest and strongest._replace(is_seconded=0 < in_headings < len(found))


def _headings(body: Element, tag: str) -> list[str]:
    shown = (each for each in body.select(tag) if not each.closest(f"{_HIDDEN}, noscript, a[href], nav, aside, footer"))
    return [text for each in shown if not each.select_one("a[href]") and (text := text_of([each]))]


def _confirmed(headline: _Headline, lines: list[str], body: Element) -> Sign | None:
    """Returns the headline's sign, if the rest of the page bears it out. A weaker notice needs more."""
    notice = headline.notice
    rest = [line for line in lines if line.lower() not in headline.text.lower()]
    prose = sum(len(line) for line in rest if len(line) >= _PROSE_LINE)
    has_widget = notice.code is Code.BLOCK_PAGE and len(rest) <= 2 and body.select_one(_WIDGET)
    if not (headline.is_seconded or has_widget or any(_backs_up(line, notice) for line in rest[:12])):
        if notice.strength is Strength.CERTAIN:
            is_borne_out = prose <= _BARE_PROSE and not _has_marks_of_content(body)
        else:
            is_borne_out = notice.strength is Strength.LIKELY and not rest and not body.select_one("img")
    elif notice.strength is Strength.WEAK:
        is_borne_out = prose <= _BARE_PROSE and len(rest) <= _FEW_LINES
        notice = next(filter(None, map(_opening_notice, rest)), notice)
    else:
        is_borne_out = prose <= _EXPLAINED_PROSE
    return Sign(notice.code, headline.text) if is_borne_out else None


def _backs_up(line: str, headline: Notice) -> bool:
    notice = _opening_notice(line)
    if notice and notice.strength is Strength.LIKELY and notice.code is headline.code:
        return True
    return explains_error(line) or (notice is not None and notice.strength is Strength.CERTAIN)


def _sole_notice(body: Element, lines: list[str], title: str) -> Sign | None:
    """Returns the sign of a page of a few lines that come down to a notice, whatever its heading says."""
    if not lines or len(lines) > _FEW_LINES or _has_marks_of_content(body):
        return None
    for position, line in enumerate(lines[:3]):
        notice = _opening_notice(line)
        others = [other for other in lines[position + 1 :] if not explains_error(other)]
        if notice is None or (len(lines) > 1 and _is_quoted(body, line)):
            continue
        if position == 0 and not others:
            is_bare = notice.strength is Strength.LIKELY and not (title or body.select_one("[class], [id], li, td"))
            if notice.strength is Strength.CERTAIN or is_bare or explains_error(" ".join(lines)):
                return Sign(notice.code, line)
        elif notice.strength is Strength.CERTAIN and len(others) + position <= _OTHER_LINES.get(notice.code, 1):
            return Sign(notice.code, line)
    return None


def _is_quoted(body: Element, line: str) -> bool:
    """Whether the line is an entry of a list, a quotation, or a part of a real form."""
    return any(line in text_of([part]) for part in body.select(_QUOTING))


def _has_marks_of_content(body: Element) -> bool:
    """Whether the page has the trappings of one product or one piece of writing. Teasers for others don't count."""
    for mark in body.select(_OWN_CONTENT):
        holder = mark.closest("nav, aside, footer, li, article")
        if holder is None or (holder.tag == "article" and not holder.select_one(":is(h2, h3) a, a :is(h2, h3)")):
            return True
    return len(_BUY.findall(text_of([body]))) == 1


def _content_lines(body: Element) -> list[str]:
    """Returns the page's blocks of text, without menus, links, controls and hidden parts."""
    pieces: list[str] = []
    pending: list[Node | None] = list(body.children[::-1])
    while pending:
        node = pending.pop()
        if node is None:
            pieces.append("\0")
        elif isinstance(node, Text):
            pieces.append(node.data)
        elif isinstance(node, Element) and node.tag not in UNSEEN and not _is_furniture(node):
            if node.tag in BLOCKS:
                pieces.append("\0")
                pending.append(None)
            pending.extend(node.children[::-1])
    return [line for line in map(collapse, "".join(pieces).split("\0")) if any(map(str.isalnum, line))]


def _is_furniture(element: Element) -> bool:
    if element.matches("header, #header, .header, [role=banner]"):
        return element.select_one("h1") is None
    return element.matches(f"{_FURNITURE}, {_HIDDEN}")
