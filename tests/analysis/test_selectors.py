"""Selectors for pages that build tools and utility classes have styled."""

import pytest

from wiccap_scrapy.analysis.class_names import is_layout, written_part
from wiccap_scrapy.analysis.selectors import Selectors
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Card_title__a8Bc1", "Card_title"),
        ("Card_title__d-ITd", "Card_title"),
        ("Card-module_title___Fe3G", "Card-module_title"),
        ("price--JmSH-", "price"),
        ("_price_1k2j3_12", "price"),
        ("Tile__Price-sc-e82c5b84-0", "Tile__Price"),
        ("post-48213", "post"),
        ("css-1x9k2p", ""),
        ("sc-40ce7d60-1", ""),
        ("Card__Title", "Card__Title"),
        ("button--large", "button--large"),
    ],
)
def test_the_part_of_a_name_that_its_author_wrote(name, written):
    assert written_part(name) == written


def test_utility_classes_are_told_from_meaningful_ones():
    utilities = ["max-w-full", "leading-tight", "line-clamp-2", "object-cover", "-top-px", "tw-mt-2", "text-gray-500"]
    meaningful = ["top-story", "order-total", "list-price", "content-title", "size-guide", "price"]
    assert list(filter(is_layout, utilities + meaningful)) == utilities


@pytest.mark.parametrize(
    ("element", "css"),
    [
        ('<span class="mt-2 Card_cost__a8Bc1">', "span[class*=Card_cost__]"),
        ('<span class="css-1x9k2p amount" data-testid="cost">', "span[data-testid=cost]"),
        ('<span data-automation-id="cost-48213">', "span[data-automation-id^=cost-]"),
        ('<span class="amount" itemprop="gtin13">', "span[itemprop=gtin13]"),
        ('<span class="a:b mt-1 mb-1 p-1 w-1 h-1 z-1 flex grow gap-1 amount">', "span.amount"),
        ('<span class="mt-1 text-lg font-bold">', "span.text-lg.font-bold"),
        ('<span data-v-3f2a1b data-amount="9">', "span[data-amount]"),
    ],
)
def test_the_cheapest_selector_that_is_the_elements_own(element, css):
    page = Page(
        "http://shop.test/",
        f'<span class="mt-1 text-lg">a</span><span class="mt-1 font-bold">b</span>{element}c</span>',
    )
    target = page.root.select("span")[-1]
    selectors = Selectors(TextIndex(WholePage(page))).describe(target)
    assert next(each.css for each in selectors if page.root.select(each.css) == [target]) == css
