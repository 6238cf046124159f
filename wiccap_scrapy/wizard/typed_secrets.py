"""Passwords that the user typed. Each belongs to the site whose page asked for it, and no other is given it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from wiccap_scrapy.crawl.live.supervised import endpoint_of
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.secrets import Secrets
from wiccap_scrapy.rule.tree import EditError


class _Passed(NamedTuple):
    """A password for a Login that leads on to other hosts."""

    value: str
    hosts: tuple[str, ...]


class TypedSecrets:
    def __init__(self) -> None:
        self.latest: dict[str, str] = {}  # By the variable's name, whatever the site. They are only for masking.
        self._by_site: defaultdict[tuple[str | None, str], dict[str, str]] = defaultdict(dict)
        self._by_login: dict[object, _Passed] = {}

    def add(self, name: str, value: str, owner: str | Plan, further_hosts: Sequence[str] = ()) -> None:
        """Keeps the value of a variable for the site of a URL, or for the one to which a plan sends it.

        With `further_hosts`, the password is theirs. The Login's own site gets it for no other Login.
        """
        if "\0" in value or not re.fullmatch(r"[\w-]+", name):
            raise EditError(f"{name!r} and its value can't be an environment variable. Use letters, digits and _.")
        self.latest[name] = value
        if isinstance(owner, Plan) and further_hosts:
            self._by_login[_login_key(owner, name)] = _Passed(value, tuple(further_hosts))
        elif url := owner if isinstance(owner, str) else destinations(owner).get(name):
            self._by_site[host_of(url), name][_site_of(url)] = value

    def for_plan(self, plan: Plan) -> dict[str, str]:
        """Returns the values of the variables that the plan sends only to the site for which they were typed."""
        values = {}
        for name, url in destinations(plan).items():
            typed = self._by_site[host_of(url), name]
            # A link's own Url, which is known here only by its host, may have any port.
            site = _site_of(url) if url in (plan.login_url, plan.start.url) else next(iter(typed), "")
            if passed := self._by_login.get(_login_key(plan, name)):
                values[name] = passed.value
            elif site in typed:
                values[name] = typed[site]
        return values

    def further_hosts(self, plan: Plan) -> list[str]:
        """Returns the hosts for which a password of the plan's Login was typed, beside the Login's own."""
        passed = filter(None, (self._by_login.get(_login_key(plan, name)) for name in plan.variables))
        return sorted({host for each in passed for host in each.hosts})


def destinations(plan: Plan) -> dict[str, str]:
    """Returns an address of the site to which each variable goes. One that goes to several hosts is left out."""
    try:
        uses = Secrets(plan, dict.fromkeys(plan.variables, "-"), ())
    except BadUsage:  # The fetcher reports it.
        return {}
    urls = {}
    for name in plan.variables:
        host, *other_hosts = uses.hosts_given(plan.secrets[name]) or [None]
        url = (plan.login_url if is_for_login(plan, name) else None) or plan.start.url
        if host and not other_hosts:
            urls[name] = url if host_of(url) == host else f"https://{host}/"
    return urls


def is_for_login(plan: Plan, name: str) -> bool:
    return f"{{env:{name}}}" in repr(plan.rule.login)


def hosts_named_by(name: str, plan: Plan) -> list[str]:
    """Returns those of the rule's Hosts after which `password_variable` has named a variable of its Login."""
    stems = {host: password_variable(f"https://{host}/").removesuffix("_PASSWORD") for host in plan.further_hosts}
    named = [host for host, stem in stems.items() if re.fullmatch(rf"{stem}(_\d+)?_PASSWORD(_\d+)?", name)]
    return sorted(set(named) - {host_of(plan.login_url or "")}) if is_for_login(plan, name) else []


def password_variable(url: str) -> str:
    """Returns the name for a site's password, such as SHOP_EXAMPLE_PASSWORD for https://www.shop.example/."""
    site = re.sub(r"[^A-Z0-9]+", "_", _site_of(url).removeprefix("www.").upper()).strip("_") or "SITE"
    return f"HOST_{site}_PASSWORD" if site[0].isdigit() else f"{site}_PASSWORD"


def _login_key(plan: Plan, name: str) -> object:
    login = plan.rule.login
    return (
        name,
        plan.login_url,
        login and (login.forms, login.body, login.headers),
        name in repr([plan.rule.root, plan.rule.headers]),
    )


def _site_of(url: str) -> str:
    """Returns the host, with its port unless that is the usual one. On one machine, each port is another site."""
    return (endpoint_of(url) or "").removesuffix(":80").removesuffix(":443")
