"""Calls the functions of `scripts/`, which keep their state in the page."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from playwright.async_api import Page

from wiccap_scrapy.page.looks import Look

LOOK_MARK = "data-wiccap-look"
# The whole text of a row that is still to come. It is read by Python and by JavaScript.
LOADING = (
    r"^[\s.…·•_–—-]*$|^\W*(loading|fetching|please wait)( (more|rows?|items?))*[\W\d]*$"
    r"|^.{0,12}\bloading\b.{0,16}(…|\.\.\.)$"
)

_HOME = 'window[Symbol.for("wiccap")]'
_CALL = f"async ([name, values]) => {_HOME} && [await {_HOME}[name](...values)]"


async def call(page: Page, name: str, *values: object) -> Any:
    """Returns the result of a function of `scripts/api.js`."""
    while not (answer := await page.evaluate(_CALL, [name, list(values)])):
        await page.evaluate(_installer())
    return answer[0]


@cache
def _installer() -> str:
    constants = {"LOOK_MARK": LOOK_MARK, "LOOKS": {look.name: look.value for look in Look}, "LOADING": LOADING}
    parts = [f"const {name} = {json.dumps(value)};" for name, value in constants.items()]
    folder = files("wiccap_scrapy.crawl.browser") / "scripts"
    parts += [(folder / f"{name}.js").read_text("utf-8") for name in ("dom", "geometry", "sweep", "feed", "api")]
    source = "\n".join(parts)
    return f"() => {{ {_HOME} = (() => {{ {source} }})() }}"
