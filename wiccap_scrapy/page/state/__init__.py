"""Decodes the state that front-end frameworks embed in a page. Each reader is imported when a page first needs it."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from turbohtml import Element

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.patterns import lazy_pattern

if TYPE_CHECKING:
    from wiccap_scrapy.page.state.graph import State

_MARKS = ("__next_f", "__NUXT", "data-nuxt-data", "__sveltekit")
_START = lazy_pattern(
    r"""\s*+(?:
        (?P<nuxt>\[\s*+(?:
            \[\s*+"(?:Shallow)?Reactive",\s*+1\s*+\]
            | \{(?:\s*+"\w++":\s*+-?\d++,){1,9}\s*+"(?:prerenderedAt|serverRendered)":\s*+\d++\s*+[,}]
            | \{\s*+"data":\s*+1\s*+\},\s*+\[\s*+"(?:Shallow)?Reactive"
        ))
        | (?P<sveltekit>\{\s*+"type":\s*+"data",\s*+"nodes":\s*+\[)
        | (?P<flight>[\da-f]{1,6}:(?:"\$S|I\[|HL\[|\["\$",|\{"[Pab]":))
        | (?P<script>(?:window\.)?__NUXT(?:__\s*+=|_JSONP__\()|\(function\()
    )""",
    re.VERBOSE,
)
_TABLE = lazy_pattern(r'\s*+\[\s*+(?:\{(?:\s*+"[^"]*+":\s*+-?\d++\s*+,?)++\}|\[\s*+"\w++",\s*+1\s*+\])')
_of_scripts: "WeakKeyDictionary[Page, dict[Element, State]]" = WeakKeyDictionary()


def states_of_scripts(page: Page) -> "dict[Element, State]":
    """Returns the state in each script of a page that has some. It is decoded once for the page."""
    if page not in _of_scripts:
        _of_scripts[page] = _read_scripts(page) if any(mark in page.source for mark in _MARKS) else {}
    return _of_scripts[page]


def state_in(text: str, is_payload: bool = False) -> "State | None":
    """Returns the state that a whole text encodes, if it starts as one does. `is_payload` says that Nuxt wrote it."""
    if is_payload and _TABLE.match(text):
        return _decoded(text, "nuxt")
    start = _START.match(text)
    return _decoded(text, start.lastgroup) if start else None


@lru_cache(maxsize=2)
def _decoded(text: str, encoding: str) -> "State | None":
    from wiccap_scrapy.page.state import devalue, flight, functions

    readers = {
        "nuxt": devalue.nuxt_state,
        "sveltekit": devalue.sveltekit_state,
        "flight": flight.response_state,
        "script": functions.script_state,
    }
    return readers[encoding](text)


def _read_scripts(page: Page) -> "dict[Element, State]":
    from wiccap_scrapy.page.state import devalue, flight, functions

    scripts = page.root.select("script")
    states = flight.script_states(scripts)
    for script in scripts:
        text = script.text
        if script in states:
            continue
        if script.attr("id") == "__NUXT_DATA__" or "data-nuxt-data" in script.attrs:
            state = state_in(text, is_payload=True)
        elif "data-sveltekit-fetched" in script.attrs:
            state = devalue.fetched_state(text)
        else:
            state = functions.script_state(text) if "__NUXT" in text or "__sveltekit" in text else None
        if state:
            states[script] = state
    return states
