"""An element is named to the front end by its place among its page's elements."""

from functools import lru_cache

from turbohtml import Element

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.tree import EditError


@lru_cache(maxsize=8)
def element_numbers(page: Page) -> dict[Element, int]:
    return {element: number for number, element in enumerate(page.root.select("*"))}


def element_of(page: Page, number: int) -> Element:
    elements = page.root.select("*")
    if page.kind != "html" or not 0 <= number < len(elements):
        raise EditError("That is not an element of this page. Reload the page, and click again.")
    return elements[number]
