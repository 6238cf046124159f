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
from wiccap_scrapy.page.verdict.wording import BREAK, Notice, Sign, Strength, explains_error, notice_in
from wiccap_scrapy.problems import Code

_FEW_TEXTS = 40
_PROSE_LINE = 60  # Characters. Labels, prices and teasers are shorter.
_BARE_PROSE = 300
_EXPLAINED_PROSE = 1200

_SKELETON = re.compile(r"(?:\s|\ufeff|<!doctype[^>]*>|</?(?:html|head|body|title)\b[^>]*>)*+", re.IGNORECASE)
_PHP_FATAL = re.compile(r"<b>(?:Fatal|Parse) error</b>:.* on line <b>\d+</b>(?:<br />|\s)*$", re.DOTALL)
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
_OWN_CONTENT = "time, [rel=author], [itemprop=author], .author, .byline, [itemprop=price], [itemprop=sku]"
_OWN_TYPE = re.compile(r'(?:"@type"\s*:\s*"|schema\.org/)(?:Product|Book|Movie|\w*Article|\w+Posting|QAPage)"')
_BUY = re.compile(r"add to (?:cart|bag|basket)|buy now|in den warenkorb|ajouter au panier", re.IGNORECASE)


class _Headline(NamedTuple):
    notice: Notice
    text: str
    is_seconded: bool = False  # The title and a heading each state an error, in different words.


def is_blank(page: Page) -> bool:
    return _SKELETON.fullmatch(page.source) is not None


def error_page(page: Page) -> Sign | None:
    """Returns what shows that this HTML page is an error page, if it is one."""
    if crash := _PHP_FATAL.search(page.source[-2000:]):
        return Sign(Code.ERROR_PAGE, collapse(re.sub("<[^>]*>", "", crash[0])))
    body = page.root.select_one("body")
    if body is None:
        return None
    titled = page.root.select_one("head title")
    title = collapse(titled.text) if titled else ""
    texts = list(islice(body.stripped_strings, _FEW_TEXTS))
    if len(texts) < _FEW_TEXTS and (sign := _challenge(page, body, title)):
        return sign
    if not any(map(_opens_with_notice, _prominent_texts(body, texts))) and not _strongest(BREAK.split(title)):
        return None
    lines = _content_lines(body)
    headline = _headline(body, title)
    sign = (headline and _confirmed(headline, lines, page)) or _sole_notice(body, lines, title)
    return None if sign is None or _has_own_content(page, body) else sign


def _prominent_texts(body: Element, texts: list[str]) -> Iterator[str]:
    """Yields the few texts that are read on every page. Only if one of them is a notice is the rest looked at."""
    yield from texts[:2]
    for heading in body.select("h1")[:2] or body.select("h2")[:2]:
        yield heading.text
    if len(texts) < _FEW_TEXTS:
        yield from (block.text for block in body.select("h2, p")[:3])
    elif main := body.select_one("main"):
        yield from islice(main.stripped_strings, 1)


def _opens_with_notice(text: str) -> bool:
    return _opening_notice(text.strip()[:300]) is not None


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
    if not page.root.select_one("script, iframe, form, [id], meta[http-equiv]"):
        return None
    if body.select_one(_CHALLENGE) or any("_cf_chl_opt" in script.text for script in page.root.select("script")):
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
    strongest = max(found, key=lambda headline: headline.notice.strength, default=None)
    return strongest and strongest._replace(is_seconded=0 < in_headings < len(found))


def _headings(body: Element, tag: str) -> list[str]:
    shown = (each for each in body.select(tag) if not each.closest(f"{_HIDDEN}, noscript, a[href], nav, aside, footer"))
    return [text for each in shown if not each.select_one("a[href]") and (text := text_of([each]))]


def _confirmed(headline: _Headline, lines: list[str], page: Page) -> Sign | None:
    """Returns the headline's sign, if the rest of the page bears it out. A weaker notice needs more."""
    notice = headline.notice
    rest = [line for line in lines if line.lower() not in headline.text.lower()]
    prose = sum(len(line) for line in rest if len(line) >= _PROSE_LINE)
    is_explained = any(explains_error(line) or _is_certain(line) for line in rest[:12])
    is_explained = is_explained or headline.is_seconded
    if notice.code is Code.BLOCK_PAGE and len(rest) <= 2 and page.root.select_one(_WIDGET):
        is_explained = True
    if notice.strength is Strength.CERTAIN:
        is_borne_out = prose <= (_EXPLAINED_PROSE if is_explained else _BARE_PROSE)
    elif notice.strength is Strength.LIKELY:
        is_borne_out = not rest or (is_explained and prose <= _EXPLAINED_PROSE)
    else:
        is_borne_out = is_explained and prose <= _BARE_PROSE and len(rest) <= 6
        notice = next(filter(None, map(_opening_notice, rest)), notice)
    return Sign(notice.code, headline.text) if is_borne_out else None


def _sole_notice(body: Element, lines: list[str], title: str) -> Sign | None:
    """Returns the sign of a page whose whole content is a notice, under no heading or under the site's name."""
    headings = _headings(body, "h1")
    has_site_name = bool(lines and headings and lines[0] == headings[0] and not _opening_notice(lines[0]))
    said = lines[1:] if has_site_name else lines
    notice = _opening_notice(said[0]) if said else None
    if notice is None or (has_site_name and body.select_one("article, table, pre, code, blockquote, form textarea")):
        return None
    if not all(explains_error(line) or _opening_notice(line) for line in said[1:]):
        return None
    if len(said) > 1 and said[0] in (text_of([entry]) for entry in body.select("li, td")):  # A list of errors.
        return None
    is_alone = not (has_site_name or title or body.select_one("[class], [id], li, td"))
    if notice.strength is Strength.CERTAIN or (notice.strength is Strength.LIKELY and is_alone):
        return Sign(notice.code, said[0])
    return Sign(notice.code, said[0]) if explains_error(" ".join(said)) and not has_site_name else None


def _is_certain(line: str) -> bool:
    notice = _opening_notice(line)
    return notice is not None and notice.strength is Strength.CERTAIN


def _has_own_content(page: Page, body: Element) -> bool:
    """Whether the page is marked as one product or one piece of writing. Several are only suggestions."""
    marks = [mark for mark in body.select(_OWN_CONTENT) if not mark.closest("nav, aside, footer, li")]
    is_typed = len(_OWN_TYPE.findall(page.source)) == 1
    return is_typed or len(_BUY.findall(text_of([body]))) == 1 or (bool(marks) and len(body.select("article")) <= 1)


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
