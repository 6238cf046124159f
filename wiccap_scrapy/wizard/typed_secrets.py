"""Passwords that the user typed. Each belongs to the site whose page asked for it, and no other is given it."""

import re
from collections import defaultdict

from wiccap_scrapy.crawl.live.supervised import endpoint_of
from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.secrets import Secrets


class TypedSecrets:
    def __init__(self) -> None:
        self.latest: dict[str, str] = {}  # By the variable's name, whatever the site. They are only for masking.
        self._by_site: defaultdict[tuple[str | None, str], dict[str, str]] = defaultdict(dict)

    def add(self, name: str, value: str, url: str) -> None:
        """Keeps the value of a variable, as it was typed for the page at `url`."""
        self.latest[name] = self._by_site[host_of(url), name][_site_of(url)] = value

    def for_plan(self, plan: Plan) -> dict[str, str]:
        """Returns the values of the variables that the plan sends only to the site for which they were typed."""
        try:
            uses = Secrets(plan, dict.fromkeys(plan.variables, "-"), ())
        except BadUsage:  # The fetcher reports it.
            return {}
        values = {}
        for name in plan.variables:
            host, *other_hosts = uses.hosts_given(plan.secrets[name]) or [None]
            typed = self._by_site[host, name]
            url = (plan.login_url if f"{{env:{name}}}" in repr(plan.rule.login) else None) or plan.start.url
            site = _site_of(url) if host_of(url) == host else next(iter(typed), "")
            if site in typed and not other_hosts:
                values[name] = typed[site]
        return values


def password_variable(url: str) -> str:
    """Returns the name for a site's password, such as SHOP_EXAMPLE_PASSWORD for https://www.shop.example/."""
    site = re.sub(r"[^A-Z0-9]+", "_", _site_of(url).removeprefix("www.").upper()).strip("_") or "SITE"
    return f"HOST_{site}_PASSWORD" if site[0].isdigit() else f"{site}_PASSWORD"


def _site_of(url: str) -> str:
    """Returns the host, with its port unless that is the usual one. On one machine, each port is another site."""
    return (endpoint_of(url) or "").removesuffix(":80").removesuffix(":443")
