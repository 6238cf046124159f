"""The URL of a webhook or of Scrapyd. It may hold a secret, so no message shows it."""

import os
import re
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Thread
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from wiccap_scrapy.crawl.live.supervised import endpoint_of
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.masking import mask_logs

TIME_LIMIT = 10.0

_VARIABLE = re.compile(r"\{env:(\w+)\}(?=(?P<in_login>[^/]*@)|)")
_TOKEN_IN_PATH = re.compile(r"[^/]{16,}")


class NoAnswer(Exception):
    """A call failed. The message holds no URL, so it is safe to store."""


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)

    def call(self, method: str, path: str = "", limit: float | None = None, **options: Any) -> requests.Response:
        """Sends a request within `limit` seconds in all. The timeout of `requests` starts again with each byte."""
        url, limit = f"{self.url.rstrip('/')}/{path}" if path else self.url, limit or TIME_LIMIT
        answer: Future[requests.Response] = Future()

        def ask() -> None:
            try:
                answer.set_result(requests.request(method, url, timeout=limit, allow_redirects=False, **options))
            except Exception as error:
                answer.set_exception(error)

        Thread(target=ask, daemon=True).start()
        try:
            return answer.result(limit)
        except (TimeoutError, requests.Timeout):
            raise NoAnswer(f"no answer in {limit:g} s") from None
        except (OSError, ValueError) as error:
            raise NoAnswer(type(error).__name__) from None


def parse_endpoint(template: str) -> Endpoint:
    def value(variable: re.Match[str]) -> str:
        if not (found := os.environ.get(variable[1])):
            raise ValueError(f"It needs the environment variable {variable[1]}. Set it.")
        return quote(found, safe="") if variable["in_login"] else found.strip()

    url = _VARIABLE.sub(value, template.strip())
    if not endpoint_of(url) or re.search("[{}]", _VARIABLE.sub("", template)):
        raise ValueError("Give a URL that starts with https:// or http://. Write a secret part as {env:NAME}.")
    # A chat service's webhook has its token in the path, which urllib3 logs when an answer is malformed.
    variables = [os.environ[variable[1]] for variable in _VARIABLE.finditer(template)]
    mask_logs([*variables, *credentials_in(url), *_TOKEN_IN_PATH.findall(urlsplit(url).path)])
    return Endpoint(url)
