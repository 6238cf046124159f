"""Decides which of the Headers of <Wiccap> a request gets."""

from wiccap_scrapy.engine.boundary import Boundary, host_of
from wiccap_scrapy.engine.plan import Plan
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.secrets import Secrets


def is_credential(name: str, value: str) -> bool:
    return name.lower() in ("authorization", "cookie") or any(credentials_in(value, name))


class RuleHeaders:
    """A plain header goes wherever the rule may go. A confidential one goes only to the hosts of the rule's Urls."""

    def __init__(self, plan: Plan, secrets: Secrets) -> None:
        self._headers = {name.lower(): value for name, value in plan.headers}
        self._secrets = secrets
        self._boundary = Boundary(plan.own_hosts | plan.further_hosts)  # The wizard widens the plan's own.
        self._trusted = plan.own_hosts | secrets.extra_hosts
        self.confidential = {
            name for name, value in self._headers.items() if secrets.holds_stand_in(value) or is_credential(name, value)
        }

    def for_url(self, url: str, first_url: str = "") -> dict[str, str]:
        """Returns the headers by their names in lower case. `first_url` is where a chain of redirects began."""
        if self._boundary.refusal(url):
            return {}
        has_left_https = first_url.startswith("https:") and not url.startswith("https:")
        is_trusted = host_of(url) in self._trusted and not has_left_https
        return {
            name: self._secrets.in_header(name, value)
            for name, value in self._headers.items()
            if (is_trusted or name not in self.confidential) and not self._secrets.awaits_token(value)
        }
