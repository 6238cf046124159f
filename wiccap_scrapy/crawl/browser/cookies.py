"""Lends Scrapy's cookies to a browser context, and takes back what the page changed."""

from collections.abc import Mapping
from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any

from playwright.async_api import BrowserContext, Error
from scrapy.http.cookies import CookieJar

_Key = tuple[str, str, str]
_LOCAL = ".local"  # http.cookiejar adds this to a host that has no dot.


class CookieLoan:
    def __init__(self, jar: CookieJar) -> None:
        self.jar = jar
        self.lent: dict[_Key, Mapping[str, Any]] = {}

    async def lend(self, context: BrowserContext) -> None:
        cookies: list[Any] = [
            _for_browser(cookie, domain)
            for cookie in self.jar
            if not cookie.is_expired()
            for domain in _browser_domains(cookie.domain)
        ]
        try:
            await context.add_cookies(cookies)
        except Error:
            # One cookie that no browser would accept must not cost the login.
            for cookie in cookies:
                with suppress(Error):
                    await context.add_cookies([cookie])
        self.lent = await _held_by(context)

    async def take_back(self, context: BrowserContext) -> None:
        """Copies only the changes to the jar, as other requests have used the jar meanwhile."""
        held = await _held_by(context)
        for domain, path, name in self.lent.keys() - held.keys():
            with suppress(KeyError):
                self.jar.clear(_jar_domain(domain), path, name)
        for key, cookie in held.items():
            if cookie != self.lent.get(key):
                self.jar.set_cookie(_for_jar(cookie))


async def _held_by(context: BrowserContext) -> dict[_Key, Mapping[str, Any]]:
    return {(cookie["domain"], cookie["path"], cookie["name"]): cookie for cookie in await context.cookies()}


def _jar_domain(domain: str) -> str:
    return domain if "." in domain else domain + _LOCAL


def _browser_domains(domain: str) -> set[str]:
    """Returns each domain that may be meant, as the jar can't tell the host "wiki" from "wiki.local"."""
    bare = domain.removesuffix(_LOCAL)
    return {domain} if "." in bare.lstrip(".") else {domain, bare}


def _for_browser(cookie: Cookie, domain: str) -> dict[str, Any]:
    extras = {name.lower(): str(value) for name, value in vars(cookie)["_rest"].items()}
    same_site = extras.get("samesite", "").capitalize()
    return {
        "name": "" if cookie.value is None else cookie.name,
        "value": cookie.name if cookie.value is None else cookie.value,
        "domain": domain,
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": "httponly" in extras,
        **({"expires": cookie.expires} if cookie.expires else {}),
        **(
            {"sameSite": same_site} if same_site in ("Strict", "Lax") or (same_site == "None" and cookie.secure) else {}
        ),
    }


def _for_jar(cookie: Mapping[str, Any]) -> Cookie:
    has_subdomains = cookie["domain"].startswith(".")
    return Cookie(
        version=0,
        name=cookie["name"] or cookie["value"],
        value=cookie["value"] if cookie["name"] else None,
        port=None,
        port_specified=False,
        domain=_jar_domain(cookie["domain"]),
        domain_specified=has_subdomains,
        domain_initial_dot=has_subdomains,
        path=cookie["path"],
        path_specified=True,
        secure=cookie["secure"],
        expires=int(cookie["expires"]) if cookie["expires"] > 0 else None,
        discard=False,
        comment=None,
        comment_url=None,
        rest={"SameSite": cookie.get("sameSite", ""), **({"HttpOnly": ""} if cookie["httpOnly"] else {})},
    )
