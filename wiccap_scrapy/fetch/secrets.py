"""Keeps {env:NAME} and {token} out of everything but their own requests, and passwords out of messages."""

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Iterable, Mapping
from secrets import token_hex
from typing import Any
from urllib.parse import quote, quote_plus

from wiccap_scrapy.engine.boundary import host_of
from wiccap_scrapy.engine.links import LinkPlan
from wiccap_scrapy.engine.plan import NodePlan, Plan
from wiccap_scrapy.engine.templates import TOKEN, body_escape, fill_url, placeholder_name
from wiccap_scrapy.engine.work import Fetch, Outcome, Row, RowKind, Slot, Task
from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.masking import MASK, MIN_MASKED_LENGTH, Masker, mask_logs, masked
from wiccap_scrapy.fetch.spellings import any_spelling
from wiccap_scrapy.problems import Code

_ORIGIN = re.compile(r"https?://[\w.:-]+(?=[/?#]|$)")
_PLAIN_BASIC = re.compile(r"Basic +(.*:.*)", re.IGNORECASE)  # Base64 has no colon.
_MAX_MASKED_TOKENS = 50  # Each slows the search, and a long run may get thousands.
_PROBLEMS = (RowKind.ERROR, RowKind.WARNING)
_MASKED = f"A value holds a secret, which is written as {MASK}."


def swap_stand_ins(text: str, old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Returns JSON or other text with one plan's stand-ins swapped for another's. Both are by the secret's name."""
    for name in old.keys() & new.keys():
        text = text.replace(old[name], new[name])
    return text


def swap_in_fetch(fetch: Fetch, old: Mapping[str, str], new: Mapping[str, str]) -> Fetch:
    return Task.from_json(swap_stand_ins(Task(fetch, ()).to_json(), old, new)).fetch


class Secrets:
    """Tasks carry a random stand-in for each secret. It is swapped for the value as the request is made."""

    def __init__(self, plan: Plan, environment: Mapping[str, str], extra_hosts: Iterable[str]) -> None:
        if missing := [name for name in plan.variables if not environment.get(name)]:
            raise BadUsage(f"{plan.rule.origin} needs the environment variable {', '.join(missing)}. Set it.")
        self._names = {token: name for name, token in plan.secrets.items()}
        self._values = {token: "" if name == TOKEN else environment[name] for token, name in self._names.items()}
        self._token_stand_in = plan.secrets.get(TOKEN)
        self.tokens: list[str] = []  # All that the logins gave, oldest first.
        self.extra_hosts = {host_of(host if "//" in host else f"//{host.strip()}") for host in extra_hosts}
        self._hosts = {token: set(self.extra_hosts) for token in self._values}
        self._user_names: set[str] = set()
        self._allow_hosts(plan)
        self._spellings = {token: re.compile(any_spelling(value) or "(?!)") for token, value in self._values.items()}
        self._pattern = self._any_secret()
        self._echoes: dict[str, str] = {}  # A site's own spelling of a secret, and its stand-in
        self._mask_url = Masker(credentials_in([plan.start.url, plan.login_url]))
        self._mask_message = Masker([*self._mask_url.values, *self._values, *self._values.values()])

    def __bool__(self) -> bool:
        return bool(self._values)

    def _any_secret(self) -> re.Pattern[str]:
        """Returns a regex for any stand-in or value. A value is in a group with its stand-in's name."""
        longest_first = sorted(self._values, key=lambda token: -len(self._values[token]))
        hidden = [token for token in longest_first if len(self._values[token].strip()) >= MIN_MASKED_LENGTH]
        stand_ins = [f"{token}(?:-[0-9a-f]{{16}})?" for token in self._values]
        spelled = [f"(?P<{token}>{self._spellings[token].pattern})" for token in hidden]
        return re.compile("|".join(stand_ins + spelled) or "(?!)")

    def set_token(self, value: str) -> None:
        """Gives {token} its value. Earlier ones stay masked, as a site may still show them."""
        assert self._token_stand_in
        self._values[self._token_stand_in] = value
        if value in self.tokens[-_MAX_MASKED_TOKENS:]:
            return
        self.tokens.append(value)
        for oldest in self.tokens[-_MAX_MASKED_TOKENS - 1 : -_MAX_MASKED_TOKENS]:
            self._mask_message.discard(oldest)
            masked.discard(oldest)
        self.mask_logs([value])
        longest_first = sorted(self.tokens[-_MAX_MASKED_TOKENS:], key=len, reverse=True)
        self._spellings[self._token_stand_in] = re.compile("|".join(map(any_spelling, longest_first)))
        self._pattern = self._any_secret()

    def suspend_token(self) -> None:
        """Takes {token} out of use until the next login has given one."""
        if self._token_stand_in:
            self._values[self._token_stand_in] = ""

    def awaits_token(self, text: str) -> bool:
        """Whether the text needs {token}, and that has no value now."""
        stand_in = self._token_stand_in
        return bool(stand_in and stand_in in text and not self._values[stand_in])

    def without_token(self, text: str) -> str:
        """Returns the text with the stand-in wherever it spells a token."""
        stand_in = self._token_stand_in
        if not stand_in:
            return text
        return self._pattern.sub(lambda match: stand_in if match.lastgroup == stand_in else match[0], text)

    def _allow_hosts(self, plan: Plan) -> None:
        """Lets each secret go to the hosts for which the rule uses it."""
        for token, hosts in self._hosts.items():
            if token == self._token_stand_in or token in str(plan.headers):
                hosts |= plan.own_hosts
        if plan.login:
            for link in (plan.login.opening, *plan.login.forms):
                self._allow(link, host_of(plan.login_url or ""))
        self._allow_below(plan.root, host_of(plan.start.url))

    def _allow_below(self, node: NodePlan, host: str | None) -> None:
        for link in filter(None, [*(stage.link for stage in node.stages), node.next_link]):
            if node.parent or link is not node.stages[0].link:
                host = host_of(fill_url(link.link.url or "", link.values)) or host
            self._allow(link, host)
        for child in node.children:
            if child.parent is node:
                self._allow_below(child, host)

    def _allow(self, link: LinkPlan | None, host: str | None) -> None:
        if link and (self.holds_stand_in(host or "") or (link.link.url or "").startswith("{env:")):
            raise BadUsage("A secret can't be the start or the host of a URL. Use a Param or start_url for that.")
        written = repr(link.link) if link else ""
        for token, name in self._names.items():
            if f"{{env:{name}}}" in written:
                self._hosts[token].add(host)

    def hosts_given(self, stand_in: str) -> set[str | None]:
        """Returns the hosts to which a secret may be sent."""
        return self._hosts[stand_in]

    def treat_as_user_name(self, text: str) -> None:
        """Stops masking the secrets in this text. A site shows its user's name in its pages, and there it is data."""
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
                name = placeholder_name(self._names[token])
                return f"{{{name}}} is not sent to {host}, unless WDM_SECRET_HOSTS names that host."
        return None

    def found_in(self, text: str, carried: Iterable[str]) -> set[str]:
        """The secrets that a text spells. Those that were `carried` are looked for however short they are."""
        found = {match.lastgroup for match in self._pattern.finditer(text) if match.lastgroup} - self._user_names
        return found | {token for token in carried if self._spellings[token].search(text)}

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
            headers=tuple((name, self.in_header(name, value)) for name, value in fetch.headers),
        )

    def in_header(self, name: str, text: str) -> str:
        """Returns a header's value as it is sent. `Basic user:password` is encoded."""
        text = self._swap(text, str.strip)
        if name.lower() != "authorization" or not (basic := _PLAIN_BASIC.fullmatch(text)):
            return text
        encoded = b64encode(basic[1].encode()).decode()
        self.mask_logs([encoded])
        return f"Basic {encoded}"

    def typed_on(self, url: str, text: str) -> str:
        """The text as it is typed into a page. A ValueError says why that page may not have it."""
        if refusal := self.refusal([token for token in self._values if token in text], url):
            raise ValueError(refusal)
        return self._swap(text, str)

    def _swap(self, text: str, spell: Callable[[str], str]) -> str:
        for spelling, stand_in in self._echoes.items():
            text = text.replace(stand_in, spelling)
        for token, value in self._values.items():
            # Another process's echo is unknown here, and gets the usual spelling.
            text = re.sub(f"{token}-[0-9a-f]{{16}}", token, text).replace(token, spell(value))
        return text

    def conceal(self, outcome: Outcome) -> Outcome:
        """Hides the secrets that a page echoed. Links keep working through a stand-in, and data gets the mask."""
        if self:
            outcome = self._without_values(outcome)
        has_secret_url = bool(self._mask_url.values)
        for index, row in enumerate(outcome.rows):
            if row.kind in _PROBLEMS:
                url, message, *rest = row.data
                outcome.rows[index] = row._replace(data=[self._mask_url(url), self._mask_message(message), *rest])
            elif has_secret_url and row.kind != RowKind.VALUE:
                outcome.rows[index] = row._replace(data=[self._mask_url(row.data[0]), *row.data[1:]])
        return outcome

    def _without_values(self, outcome: Outcome) -> Outcome:
        rows = []
        for row in outcome.rows:
            if row.kind == RowKind.VALUE:
                data = self._masked_value(row.data)
                url, is_changed = outcome.rows[0].data[0], data != row.data
            else:
                url, rest = self._masked_value(row.data[0]), row.data[1:]
                if row.kind == RowKind.OPEN:
                    rest = [{name: self._masked_value(value) for name, value in rest[0].items()}]
                elif row.kind in _PROBLEMS:
                    rest = [self._masked_value(rest[0]), row.code]
                data, is_changed = [url, *rest], row.kind == RowKind.OPEN and rest != row.data[1:]
            rows.append(row._replace(data=data))
            if is_changed:
                warning = [self._masked_value(url), _MASKED, Code.SECRET_MASKED]
                rows.append(Row(row.address, RowKind.WARNING, row.node, warning))
        tasks = [task._replace(fetch=self._with_stand_ins(task.fetch)) for task in outcome.tasks]
        tasks = [task._replace(slots=tuple(map(self._masked_slot, task.slots))) for task in tasks]
        return Outcome(rows, tasks, outcome.visits)

    def _masked_slot(self, slot: Slot) -> Slot:
        if quoted := slot.lineage.quoted:
            quoted = tuple((name, self._masked_value(text)) for name, text in quoted)
            slot = slot._replace(lineage=slot.lineage._replace(quoted=quoted))
        if not (slot.before and slot.before.passed_over):
            return slot
        return slot._replace(before=slot.before._replace(passed_over=self._masked_value(slot.before.passed_over)))

    def _masked_value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._pattern.sub(lambda match: match[0] if match.lastgroup in self._user_names else MASK, value)
        if isinstance(value, dict):
            return {self._masked_value(name): self._masked_value(entry) for name, entry in value.items()}
        if isinstance(value, list):
            return list(map(self._masked_value, value))
        return MASK if type(value) in (int, float) and self._masked_value(str(value)) == MASK else value

    def _with_stand_ins(self, fetch: Fetch) -> Fetch:
        def stand_in(match: re.Match[str]) -> str:
            if match.lastgroup is None or match.lastgroup in self._user_names:
                return match[0]
            if match.lastgroup == self._token_stand_in:
                return match.lastgroup  # The link must carry the token of the time when it is followed.
            return self._echoes.setdefault(match[0], f"{match.lastgroup}-{token_hex(8)}")

        def hidden(text: str) -> str:
            return self._pattern.sub(stand_in, text)

        def hidden_in_url(url: str) -> str:
            origin = _ORIGIN.match(url)
            return url[: origin.end()] + hidden(url[origin.end() :]) if origin else hidden(url)

        return fetch._replace(
            url=hidden_in_url(fetch.url),
            body=fetch.body and hidden(fetch.body),
            headers=tuple((name, hidden(value)) for name, value in fetch.headers),
            referer=fetch.referer and hidden_in_url(fetch.referer),
            inputs=tuple((name, tuple(map(hidden, values))) for name, values in fetch.inputs),
        )

    def mask(self, text: str) -> str:
        """Returns a message with no secret in it."""
        return self._mask_message(self.mask_page(text))

    def mask_page(self, text: str) -> str:
        """Masks only what was sent to the site. A feed's password may be a word that a page holds by chance."""
        text = self._pattern.sub(MASK, text) if self else text
        return self._mask_url(text) if self._mask_url.values else text

    def mask_in_urls(self, credentials: Collection[str]) -> None:
        """Treats these as it does the credentials of the start URL."""
        self._mask_url.add(credentials)
        self._mask_message.add(credentials)

    def mask_logs(self, credentials: Iterable[str] = ()) -> None:
        """Keeps the secrets out of the process's log. The credentials are kept out of messages too."""
        self._mask_message.add(credentials)
        mask_logs(self._mask_message.values)
