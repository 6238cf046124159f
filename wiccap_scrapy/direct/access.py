"""Finds the least that a request needs to be answered, and keeps the site's keys out of the rule."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from wiccap_scrapy.direct.requests import Parameter, link_to, parameters, spelled, text_of_link, with_value, without
from wiccap_scrapy.direct.trial import NeedsBrowser
from wiccap_scrapy.engine.templates import literal
from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.source import Snapshot
from wiccap_scrapy.rule.model import Link, Node
from wiccap_scrapy.rule.tree import free_name

_BROWSERS_OWN = re.compile(
    r":.*|sec-.*|proxy-.*|if-.*|host|cookie|user-agent|connection|priority|accept-encoding|content-(?:length|type)"
)
_SECRET_HEADER = re.compile(r"auth|key|token|secret|session|[cx]srf|sign|nonce", re.IGNORECASE)
_SCHEME = re.compile(r"(?:bearer|basic|token|apikey|client-id) +", re.IGNORECASE)
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16}")
_NAMES_A_THING = re.compile(
    r"(?:ids?|hash|slug|sku|cursor|after|category|collection|brand|store|tag|parent|author)$", re.IGNORECASE
)
_MOST_IDLE_TRIES = 4
_SHORTEST_KEY = 6


@dataclass(frozen=True)
class Access:
    """How an API is asked."""

    needs_page: bool  # The page must be fetched first, for its cookies.
    headers: tuple[tuple[str, str], ...]
    content_type: str | None = None  # Of a body that is not JSON.
    dropped: frozenset[str] = frozenset()  # The names of the parameters that are left out.
    zeroed: frozenset[str] = frozenset()  # Those that must be there, with any value.

    def link(self, text: str, is_next: bool = False) -> Link:
        """Returns the link for a request. A next page gets its headers from the page before."""
        for parameter in reversed([each for each in parameters(text) if each.value not in ("{page}", "{value}")]):
            if parameter.name in self.dropped:
                text = without(text, parameter)
            elif parameter.name in self.zeroed:
                text = with_value(text, parameter, "0" if parameter.value.isdigit() else _zeros(parameter.value))
        declared = (("Content-Type", self.content_type),) if self.content_type else ()
        return link_to(text, declared if is_next else declared + self.headers)


class Key(NamedTuple):
    """A value that lets a request in, and that a rule must not hold."""

    name: str  # Of the header or the parameter.
    value: str


def least_access(
    request: Fetch,
    passing: Collection[str],
    failure: Callable[[Access], str | None],
    counts_alike: Callable[[Access], bool] = lambda _: True,
) -> Access:
    """Returns the simplest access for which there is no `failure`. Raises NeedsBrowser if every one fails.

    A wider list may begin with the same rows, so nothing is left out without which the API counts another number.
    """
    own = tuple((name.title(), literal(text)) for name, text in request.headers if not _BROWSERS_OWN.fullmatch(name))
    declared = dict(request.headers).get("content-type", "text/plain")
    content_type = None if request.body is None or declared.startswith("application/json") else declared
    ways = [Access(False, (), content_type), Access(False, own, content_type), Access(True, own, content_type)]

    def is_alike(access: Access) -> bool:
        return not failure(access) and counts_alike(access)

    access = next(filter(is_alike, ways), None)
    if access is None:  # The list may have grown since the browser saw it.
        access, counts_alike = next((each for each in ways if not failure(each)), None), lambda _: True
    if access is None:
        raise NeedsBrowser(f"its request fails when it is sent again without the browser: {failure(ways[-1])}")
    for header in access.headers:
        fewer = replace(access, headers=tuple(each for each in access.headers if each != header))
        if is_alike(fewer):
            access = fewer
    text = spelled(request)
    doubtful = (each.name for each in parameters(text) if each.name in passing or _is_key(each, text))
    for name in list(dict.fromkeys(doubtful))[:_MOST_IDLE_TRIES]:
        simpler = (replace(access, dropped=access.dropped | {name}), replace(access, zeroed=access.zeroed | {name}))
        access = next(filter(is_alike, simpler), access)
    return access


def lasting_keys(links: Sequence[Link], passing: Collection[str]) -> list[Key]:
    """Returns the keys that the links hold. Raises NeedsBrowser if they hold a value that is `passing`."""
    for link in links:
        held = [(each.name, each.value) for each in parameters(text_of_link(link))]
        for name, value in (*held, *link.headers):
            if name in passing and value not in ("{page}", "{value}", "1", "null", _zeros(value)):
                what = "today's date" if _is_today(value) else "a value"
                raise NeedsBrowser(f"its request needs {what} for {name} that the page makes anew on each visit.")
    return list(dict.fromkeys(key for link in links for key in _keys_in(link)))


def passing_names(request: Fetch, other_visit: Sequence[Snapshot]) -> set[str]:
    """Returns the names of a request's parameters and headers that hold today's date, or what no other visit sent."""
    others = (exchange.request for snapshot in other_visit for exchange in snapshot.exchanges)
    addresses = " ".join(snapshot.page.url for snapshot in other_visit)
    own = _named_values(request)
    dated = {name for name, value in own if _is_today(value) and value[:10] not in addresses}
    return dated | {name for name, _ in own.difference(*map(_named_values, others))}


def variables_for(keys: Sequence[Key]) -> dict[str, Key]:
    """Names an environment variable for each key."""
    variables: dict[str, Key] = {}
    for key in {key.value: key for key in keys}.values():
        words = re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key.name)).upper()
        name = "API_" + re.sub(r"^(?:X_)?(?:API_?)?", "", words).replace("AUTHORIZATION", "TOKEN")
        variables[free_name(name, variables)] = key
    return variables


def with_variables(node: Node, variables: Mapping[str, Key]) -> Node:
    """Returns the node with {env:NAME} in place of each key."""

    def conceal(text: str) -> str:
        for name, key in variables.items():
            text = text.replace(key.value, f"{{env:{name}}}")
        return text

    def concealed(link: Link) -> Link:
        headers = tuple((name, conceal(text)) for name, text in link.headers)
        return replace(link, url=link.url and conceal(link.url), body=link.body and conceal(link.body), headers=headers)

    return replace(
        node,
        steps=tuple(concealed(step) if isinstance(step, Link) else step for step in node.steps),
        next=node.next and replace(node.next, link=concealed(node.next.link)),
        children=tuple(with_variables(child, variables) for child in node.children),
    )


def _keys_in(link: Link) -> Iterator[Key]:
    for name, text in link.headers:
        is_secret = _SECRET_HEADER.search(name) or _RANDOM.search(text)
        if is_secret and len(text) >= _SHORTEST_KEY and name not in ("Content-Type", "Referer", "Origin"):
            yield Key(name, _SCHEME.sub("", text, count=1))
    request = text_of_link(link)
    for parameter in parameters(request):
        if _is_key(parameter, request) and parameter.value != _zeros(parameter.value):
            yield Key(parameter.name, parameter.value)


def _named_values(request: Fetch) -> set[tuple[str, str]]:
    in_text = {(each.name, each.value) for each in parameters(spelled(request))}
    return in_text | {(name.title(), text) for name, text in request.headers}


def _is_key(parameter: Parameter, request: str) -> bool:
    is_id = request[parameter.start - 1] == "/" or _NAMES_A_THING.search(parameter.name)
    return bool(_RANDOM.search(parameter.value) and not is_id) or _is_named_secret(parameter)


def _is_today(value: str) -> bool:
    """Tells whether a value is a date or a Unix time within a day or so of now, as time zones differ."""
    now = datetime.now(UTC)
    if re.fullmatch(r"\d{10}(?:\d{3})?", value):
        return abs(int(value[:10]) - now.timestamp()) < timedelta(days=2).total_seconds()
    return any(value.startswith(f"{now + timedelta(days):%Y-%m-%d}") for days in (-1, 0, 1))


def _is_named_secret(parameter: Parameter) -> bool:
    name, value = parameter.name, parameter.value
    if len(value) < _SHORTEST_KEY or value == "{value}":
        return False
    return any(credentials_in(f"https://site/?{name}={value}")) or bool(re.search("[cx]srf|nonce|session", name, re.I))


def _zeros(value: str) -> str:
    return re.sub(r"[^\W_]", "0", value)
