"""Tells logged-out pages from logged-in ones, by selectors that can be a Login's LoggedOut."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from turbohtml import Element

from wiccap_scrapy.page.controls import name_of, type_of
from wiccap_scrapy.page.forms import HtmlForm
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of
from wiccap_scrapy.phrases import clipped
from wiccap_scrapy.wizard.editing.assistants.forms import Filled
from wiccap_scrapy.wizard.editing.form_fields import passwords_of

_LOG_IN = re.compile(r"(?<![a-z])(?:log|sign)[-_ ]?(?:in|on)(?![a-z])", re.IGNORECASE)
_LOG_OUT = re.compile(r"(?<![a-z])(?:log|sign)[-_ ]?(?:out|off)(?![a-z])", re.IGNORECASE)
_ADDRESSES = {"a": "href", "form": "action"}
_COMPLAINTS = ("[role=alert], [class*=error i], [id*=error i]", "main, body")
_QUOTED_CHARACTERS = 160


def shows(page: Page, sign: str) -> bool:
    return page.kind == "html" and page.root.select_one(sign) is not None


def first_sign(signs: Iterable[str], logged_out: Page, logged_in: Sequence[Page]) -> str | None:
    """Returns the first selector that matches the one page and none of the others."""
    telling = (sign for sign in signs if shows(logged_out, sign) and not any(shows(page, sign) for page in logged_in))
    return next(telling, None)


def form_signs(entered: Filled) -> list[str]:
    """Returns selectors for a login's form that spare a newsletter's form, and one that changes the password."""
    form, names = entered.html, [entry.name for entry in entered.inputs]
    typed = [each for each in form.controls if name_of(each) in names and type_of(each) != "hidden"]
    password = next((each for each in passwords_of(form) if each in typed), None)
    if password is None:
        return [f"{_by_action(form)} {_named(each)}" for each in typed[:1]]
    users = [each for each in typed[: typed.index(password)] if type_of(each) not in ("checkbox", "radio")]
    with_user = f"form:has({_named(users[-1])})" if users else _by_action(form)
    return [
        f"{with_user}{only} {_named(password)}" for only in (f":not(:has([type=password]:not({_named(password)})))", "")
    ]


def link_signs(logged_out: Page, logged_in: Page, login_urls: Sequence[str]) -> Iterator[str]:
    """Yields selectors for the links to the login that only the first page has, whatever their parameters."""
    kept = {_path_of(logged_in.absolute(href)) for href in _login_links(logged_in, login_urls)}
    for href in _login_links(logged_out, login_urls):
        address = _without_parameters(href)
        if _path_of(logged_out.absolute(href)) not in kept:
            start = f"{address}?" if href.startswith(f"{address}?") else address
            yield f"a[href{'=' if href == address else '^='}{_quoted(start)}]"


def _login_links(page: Page, login_urls: Sequence[str]) -> Iterator[str]:
    paths = set(map(_path_of, login_urls)) - {"", "/", _path_of(page.url)}
    for link in page.root.select("a[href]") if page.kind == "html" else ():
        href = link.attr("href") or ""
        address = _without_parameters(href)
        is_named = _LOG_IN.search(address) or _LOG_IN.fullmatch(text_of([link]))
        if address and not _LOG_OUT.search(href) and (is_named or _path_of(page.absolute(href)) in paths):
            yield href


def logout_signs(logged_in: Page) -> Iterator[str]:
    """Yields selectors for a page that lacks this one's way to log out. The first spare a page with no menu."""
    for control in logged_in.root.select("a[href], form[action], button[id]") if logged_in.kind == "html" else ():
        attribute = _ADDRESSES.get(control.tag, "id")
        address = control.attr(attribute) or ""
        if word := _LOG_OUT.search(address):
            lacks = f":not(:has({control.tag}[{attribute}*={_quoted(word[0])}]))"
        elif _LOG_OUT.fullmatch(text_of([control])) and (path := _without_parameters(address)):
            lacks = f":not(:has({control.tag}[{attribute}^={_quoted(path)}]))"
        else:
            continue
        yield from (f"body{menu}{lacks}" for menu in (":has(header, nav)", ""))


def complaint_on(page: Page, mask: Callable[[str], str]) -> str:
    """Returns what a page says of a failed login: its error message, or else the start of its text."""
    if page.kind != "html":
        return clipped(mask(page.source), _QUOTED_CHARACTERS)
    texts = (text_of([element]) for css in _COMPLAINTS for element in page.root.select(css))
    return clipped(mask(next(filter(None, texts), "")), _QUOTED_CHARACTERS)


def _without_parameters(address: str) -> str:
    return re.split(r"[?#;]", address)[0]


def _path_of(url: str) -> str:
    """Returns a URL's path. A page's link need not be a valid URL."""
    return re.sub(r"^[^/]*//[^/]*", "", _without_parameters(url))


def _by_action(form: HtmlForm) -> str:
    path = _without_parameters(form.element.attr("action") or "")
    return f"form[action^={_quoted(path)}]" if path else "form:not([action])"


def _named(control: Element) -> str:
    return f"[name={_quoted(name_of(control))}]"


def _quoted(text: str) -> str:
    return "'" + re.sub(r"['\\\x00-\x1f]", lambda match: f"\\{ord(match[0]):x} ", text) + "'"
