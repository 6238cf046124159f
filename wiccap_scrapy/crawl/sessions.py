"""The crawl's cookies and its own sessions, which the journal keeps for a resumed run and for other workers."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from copy import copy, deepcopy
from http.cookiejar import Cookie
from typing import Any

from scrapy.http.cookies import CookieJar

from wiccap_scrapy.engine.work import Fetch, SessionPlace, Task
from wiccap_scrapy.journal.protocol import SessionChanges

Storage = dict[str, list[dict[str, str]]]  # A browser's localStorage, by origin.

_WAY = "way "  # In the journal, a fetch's key is this and its address. A cookie's key is a JSON array.


class Sessions:
    """Gives each own session a jar, and knows the way from the outermost one's link to the last page.

    Copies of a cookie are one session to the site. So the journal hands out such tasks alone and depth first, and only
    the sessions on that one way are open.
    """

    def __init__(self) -> None:
        self.find_jars: Callable[[], MutableMapping[Any, CookieJar]] = dict  # They exist once Scrapy has started.
        self.storages: defaultdict[object, Storage] = defaultdict(dict)
        self.is_pinned: Callable[[], bool] = bool  # Whether a task at hand needs the cookies as they are.
        self.holds_token: Callable[[str], bool] = lambda _: False  # Such a cookie is never stored.
        self.earlier: dict[str, Fetch] | None = None  # All fetches, for a sink that asks in any order.
        self._way: dict[str, Fetch] = {}
        self._open: tuple[str, ...] = ()
        self._is_lost = False
        self._stored_cookies: dict[str, str] = {}
        self._login_cookies: set[str] = set()
        self._way_changes: SessionChanges = {}

    def enter(self, fetch: Fetch) -> str | None:
        """Notes a fetch that is about to be sent, and returns the key of its jar."""
        place = fetch.session
        if not (place or self._way):
            return None
        while self._way and not (place and place.came_from == next(reversed(self._way))):
            self._way_changes[_WAY + self._way.popitem()[0]] = None
        if place is None:
            self._keep_open(())
            return None
        if len(place.sessions) > len(self._open):
            self._begin(place.sessions)
        self._way[place.address] = fetch
        self._way_changes[_WAY + place.address] = Task(fetch, ()).to_json()
        if self.earlier is not None:
            self.earlier[place.address] = fetch
        return _jar_key(place.sessions)

    def lose(self) -> None:
        """Notes that the site has forgotten where the open sessions were, as it does with a new login."""
        self._is_lost = True

    def keep_login_apart(self) -> None:
        """Shields the cookies of a repeated login from other workers', as the site may tie each to its client."""
        self._login_cookies |= {key for key, _ in self._cookies().items() - self._stored_cookies.items()}

    def way_back(self, task: Task) -> list[Fetch] | None:
        """Frees the sessions that a task leaves, and returns what to fetch again before it. None if that is unknown.

        Those fetches bring the site back to the page on which the task's link was found.
        """
        place = _place(task.fetch)
        is_lost, self._is_lost = self._is_lost, False
        if is_lost or place.came_from not in self._way:
            self._keep_open(())
            return self._way_to(place)
        leaves_inner = not place.opens and place.sessions != self._open
        self._keep_open(place.sessions[:-1] if place.opens else place.sessions)
        if not leaves_inner or task.slots[0].page_number > 1:
            return []
        # An inner session may have taken the place of this one's record. Plain links are safe to follow again.
        way = self._way_to(place) or []
        return way if all(fetch.body is None and _place(fetch).opens for fetch in way) else []

    def moves_on(self, task: Task) -> bool:
        """Whether the task is a next link that names no page, so that asking twice would skip one."""
        place, number = _place(task.fetch), task.slots[0].page_number
        if number == 1 or place.came_from is None or not (before := self._way.get(place.came_from)):
            return False
        url, body = task.fetch.url, task.fetch.body
        if number > 2:
            return (url, body) == (before.url, before.body)
        return not any(map(str.isdigit, url.split("/", 3)[-1] + (body or "")))

    def changes(self) -> SessionChanges:
        """Returns what the journal does not have yet."""
        cookies = self._cookies()
        changes, self._way_changes = self._way_changes, {}
        changes |= dict.fromkeys(self._stored_cookies.keys() - cookies.keys())
        changes |= dict(cookies.items() - self._stored_cookies.items())
        self._stored_cookies = cookies
        return changes

    def adopt(self, news: Mapping[str, str | None]) -> list[str]:
        """Takes up what an earlier run or another worker stored. Returns the keys that it is done with."""
        is_pinned = self.is_pinned()
        keys = [key for key in news if not (is_pinned and key in self._stored_cookies)]
        for key in set(keys) - self._login_cookies:
            if not key.startswith(_WAY):
                self._adopt_cookie(key, news[key])
            elif stored := news[key]:
                self._way[key.removeprefix(_WAY)] = Task.from_json(stored).fetch
            else:
                self._way.pop(key.removeprefix(_WAY), None)
        if any(key.startswith(_WAY) for key in keys):
            self._way = dict(sorted(self._way.items()))
            self._open = _place(next(reversed(self._way.values()))).sessions if self._way else ()
            self._is_lost = self._is_lost or bool(self._login_cookies)  # The other worker went there as another user.
        return keys

    def _cookies(self) -> dict[str, str]:
        return {
            json.dumps([key, cookie.domain, cookie.path, cookie.name]): json.dumps(vars(cookie))
            for key, jar in self.find_jars().items()
            if isinstance(key, str | int | None)
            for cookie in jar
            if not self.holds_token(cookie.value or "")
        }

    def _adopt_cookie(self, key: str, stored: str | None) -> None:
        jar_key, *name = json.loads(key)
        jars = self.find_jars()
        with suppress(KeyError):  # Cookies are off, or this one is gone already.
            if stored:
                fields = json.loads(stored)
                jars[jar_key].set_cookie(Cookie(rest=fields.pop("_rest"), **fields))
                self._stored_cookies[key] = stored
            else:
                del self._stored_cookies[key]
                jars[jar_key].clear(*name)
                if jar_key is not None and not jars[jar_key]:
                    del jars[jar_key]

    def _way_to(self, place: SessionPlace) -> list[Fetch] | None:
        known = self._way if self.earlier is None else self.earlier
        way = []
        while place.came_from is not None:
            if not (fetch := known.get(place.came_from)):
                return None
            way.append(fetch)
            place = _place(fetch)
        return way[::-1]

    def _keep_open(self, sessions: tuple[str, ...]) -> None:
        for depth in range(len(sessions) + 1, len(self._open) + 1):
            self.find_jars().pop(_jar_key(self._open[:depth]), None)
            self.storages.pop(_jar_key(self._open[:depth]), None)
        self._open = sessions

    def _begin(self, sessions: tuple[str, ...]) -> None:
        """Opens a session with copies of what the one around it holds."""
        jars, own, outer = self.find_jars(), _jar_key(sessions), _jar_key(sessions[:-1])
        for cookie in jars.get(outer, ()):
            jars[own].set_cookie(copy(cookie))
        self.storages[own] = deepcopy(self.storages[outer])
        self._open = sessions


def _place(fetch: Fetch) -> SessionPlace:
    assert fetch.session
    return fetch.session


def _jar_key(sessions: tuple[str, ...]) -> str | None:
    return f"wdm-{sessions[-1]}" if sessions else None
