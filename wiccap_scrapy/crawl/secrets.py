"""Keeps the values of {env:NAME} out of everything but the requests that they are meant for."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Any
from urllib.parse import quote, quote_plus

from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.links import LinkPlan, body_escape
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.templates import fill_url
from wiccap_scrapy.engine.work import Fetch, Outcome

MASK = "***"
# A shorter value turns up in any text by chance, and masking it would only spoil the data.
_MIN_MASKED_LENGTH = 4


class Secrets:
    """Tasks carry a random stand-in for each secret. It is swapped for the value as the request is made."""

    def __init__(self, plan: Plan, environment: Mapping[str, str], extra_hosts: Iterable[str]) -> None:
        if missing := [name for name in plan.secrets if not environment.get(name)]:
            raise ValueError(f"{plan.rule.origin} needs the environment variable {', '.join(missing)}. Set it.")
        self._names = {token: name for name, token in plan.secrets.items()}
        self._values = {token: environment[name] for token, name in self._names.items()}
        self._hosts: dict[str, set[str | None]] = {token: set(extra_hosts) for token in self._values}
        self._user_names: set[str] = set()
        self._allow(plan.login, host_of(plan.login_url or ""))
        self._allow_below(plan.root, host_of(plan.start.url))
        self._spellings = {
            spelling: token
            for token, value in self._values.items()
            for spelling in (
                value,
                quote(value),
                quote(value, safe=""),
                quote_plus(value),
                escape(value),
                json.dumps(value)[1:-1],
            )
            if len(value) >= _MIN_MASKED_LENGTH
        }
        self._spellings |= {token: token for token in self._values}
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True))))

    def __bool__(self) -> bool:
        return bool(self._values)

    def _allow_below(self, node: NodePlan, host: str | None) -> None:
        for link in filter(None, [*(stage.link for stage in node.stages), node.next_link]):
            if node.parent or link is not node.stages[0].link:
                host = host_of(fill_url(link.link.url or "", link.values)) or host
            self._allow(link, host)
        for child in node.children:
            if child.parent is node:
                self._allow_below(child, host)

    def _allow(self, link: LinkPlan | None, host: str | None) -> None:
        written = repr(link.link) if link else ""
        for token, name in self._names.items():
            if f"{{env:{name}}}" in written:
                self._hosts[token].add(host)

    def treat_as_user_name(self, text: str) -> None:
        """A site shows its user's name in its pages and URLs, and there it is data."""
        self._user_names.update(token for token in self._values if token in text)

    def carried_by(self, fetch: Fetch) -> list[str]:
        sent = f"{fetch.url} {fetch.body} {fetch.headers}" if self._values else ""
        return [token for token in self._values if token in sent]

    def holds_stand_in(self, text: str) -> bool:
        return any(token in text for token in self._values)

    def refusal(self, tokens: Iterable[str], url: str) -> str | None:
        host = host_of(url)
        for token in tokens:
            if host not in self._hosts[token]:
                return f"{{env:{self._names[token]}}} is not sent to {host}, unless WDM_SECRET_HOSTS names that host."
        return None

    def found_in(self, text: str) -> set[str]:
        return {self._spellings[spelling] for spelling in self._pattern.findall(text)}

    def reveal(self, fetch: Fetch) -> Fetch:
        content_type = next((value for name, value in fetch.headers if name.lower() == "content-type"), "")
        encoding = "utf-8" if "json" in content_type else fetch.encoding

        def encoded(value: str) -> bytes:
            return value.encode(encoding, "xmlcharrefreplace")

        def in_body(value: str) -> str:
            if "urlencoded" in content_type:
                return quote_plus(encoded(value))
            return encoded(body_escape(content_type)(value)).decode("latin-1")

        return fetch._replace(
            url=self._swap(fetch.url, lambda value: quote(encoded(value), safe="")),
            body=fetch.body and self._swap(fetch.body, in_body),
            headers=tuple((name, self._swap(value, str.strip)) for name, value in fetch.headers),
        )

    def _swap(self, text: str, spell: Callable[[str], str]) -> str:
        for token, value in self._values.items():
            text = text.replace(token, spell(value))
        return text

    def conceal(self, outcome: Outcome) -> Outcome:
        """A page can echo a secret. Links keep working through the stand-in, and data gets the mask."""
        if not self:
            return outcome
        tasks = [
            task._replace(fetch=Fetch(*(self._replace(part, None) for part in task.fetch))) for task in outcome.tasks
        ]
        rows = [row._replace(data=self._replace(row.data, MASK)) for row in outcome.rows]
        return Outcome(rows, tasks, outcome.visits)

    def _replace(self, value: Any, mask: str | None) -> Any:
        def replacement(match: re.Match[str]) -> str:
            token = self._spellings[match[0]]
            return match[0] if token in self._user_names and match[0] != token else mask or token

        if isinstance(value, str):
            return self._pattern.sub(replacement, value)
        if isinstance(value, dict):
            return {name: self._replace(entry, mask) for name, entry in value.items()}
        if type(value) in (list, tuple):
            return type(value)(self._replace(entry, mask) for entry in value)
        return value

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self else text

    def filter(self, record: logging.LogRecord) -> bool:
        """As a filter on a log handler."""
        record.msg, record.args = self.mask(record.getMessage()), None
        if record.exc_info:
            record.exc_text = self.mask(logging.Formatter().formatException(record.exc_info))
        return True
