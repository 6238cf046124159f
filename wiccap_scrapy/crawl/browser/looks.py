"""A rendered page's HTML, with a note of how the browser shows its elements."""

import re

from playwright.async_api import Page as BrowserPage

from wiccap_scrapy.crawl.browser.in_page import LOOK_MARK, call
from wiccap_scrapy.page.looks import browser_note
from wiccap_scrapy.page.page import Page


async def content_with_looks(page: BrowserPage) -> str:
    """Returns the page with its shadow roots and the rows that Scroll kept, then the comment that holds the looks."""
    # The looks travel as attributes, since a DOM that scripts built may parse into another tree.
    marked = await call(page, "content")
    marks = (element.attr(LOOK_MARK) or "" for element in Page(page.url, marked, "html").root.select("*"))
    looks = {position: int(mark) for position, mark in enumerate(marks) if re.fullmatch("[0-9]{1,2}", mark)}
    return re.sub(rf' {LOOK_MARK}="\d+"', "", marked) + browser_note(looks)
