"""Finds the passwords and tokens in URLs and settings."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote, unquote_plus

from wiccap_scrapy.engine.work import Fetch
from wiccap_scrapy.fetch.masking import MIN_MASKED_LENGTH

_SECRET_NAME = re.compile(
    r"((?<![a-z])pass|password|passwd|pwd|secret|(?<!page)(?<!page_)token|signature|credentials?"
    r"|(api|access|secret)[_-]?key)$",
    re.I,
)
# A short value under one of these names is more likely a sort key or a switch.
_DOUBTFUL_NAME = re.compile(r"key|sig|auth", re.I)
_MIN_DOUBTFUL_LENGTH = 12
# It reads up to the last @, as people leave a / ? # or @ in a password unescaped.
_LOGIN = re.compile(r"(?P<scheme>[\w+.-]+)://(?P<user>[^:/?#]*)(?::(?P<password>.*))?@", re.DOTALL)
_WEB_URL_WITHOUT_LOGIN = re.compile(r"https?://(\[[^]]*]|[^:/?#@]*)(:\d+)?[/?#]", re.I)
_PARAMETER = re.compile(r"[?&;]([\w.-]+)=([^&#]+)")


def credentials_in(value: object, name: object = "") -> Iterator[str]:
    """Yields the secrets in a URL, or in nested settings, arguments or variables. `name` is the value's own."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError):  # As -s gives a dictionary.
            value = json.loads(value)
    if isinstance(value, Mapping):
        for key, entry in value.items():
            yield from credentials_in(key)
            yield from credentials_in(entry, key)
    elif isinstance(value, list | tuple):
        for entry in value:
            yield from credentials_in(entry, name)
    elif isinstance(value, str):
        if "://" in value:
            yield from _in_url(value.strip())
        elif "proxy" in str(name).lower() and "@" in value:
            yield from _in_url(f"http://{value.strip()}")
        elif _SECRET_NAME.search(str(name)) and value.lower() not in ("true", "false"):
            yield value


def proxy_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


def credential_stand_ins(start_url: str) -> dict[str, str]:
    """Returns a text to store in place of each of a start URL's credentials, which the next run's URL fills again."""
    found = (value for value in dict.fromkeys(credentials_in(start_url)) if len(value) >= MIN_MASKED_LENGTH)
    return {value: f"wdm0credential{number}x" for number, value in enumerate(found)}


def swap_in_urls(fetch: Fetch, swaps: Mapping[str, str]) -> Fetch:
    for old, new in swaps.items():
        fetch = fetch._replace(
            url=fetch.url.replace(old, new), referer=fetch.referer and fetch.referer.replace(old, new)
        )
    return fetch


def _in_url(url: str) -> Iterator[str]:
    if not _WEB_URL_WITHOUT_LOGIN.match(url) and (login := _LOGIN.match(url)):
        user, password = login["user"], login["password"] or ""
        if login["scheme"] == "s3" or (not password and login["scheme"].startswith("http")):
            yield from (user, unquote(user))  # It is a key.
        yield from (password, unquote(password))
        if re.search("[/?#]", password):  # A parser takes its parts for the port and the path, and names them.
            yield from re.split("[/?#@]", password)
        for encoding in ("utf-8", "latin-1"):
            yield b64encode(unquote(f"{user}:{password}").encode(encoding, "replace")).decode()
    for name, value in _PARAMETER.findall(url):
        if _SECRET_NAME.search(name) or (_DOUBTFUL_NAME.fullmatch(name) and len(value) >= _MIN_DOUBTFUL_LENGTH):
            yield from (value, unquote(value), unquote_plus(value))
