import pytest

from wiccap_scrapy.analysis.fitting import fit_selector
from wiccap_scrapy.analysis.signatures import signature
from wiccap_scrapy.analysis.text_index import TextIndex
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

MENU = "<ul class=menu><li>Home<li>Help</ul>"
ROWS = (
    "<ul id=hits><li><b>Mug</b><li class=promo><b>Buy</b><li><b>Jug</b><li class=advert><b>Now</b><li><b>Pan</b></ul>"
)


def index_of(source):
    return TextIndex(WholePage(Page("http://shop.test/", source)))


def texts(index, css):
    return [element.text for element in index.root.select(css)]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ("", ("div",)),
        ("class='odd card'", ("div", "card")),
        ("class='col-md-4 card'", ("div", "card")),
        ("class='post-1234 card'", ("div", "card")),
        ("class=col-md-4", ("div", "col-md-4")),
        ("itemprop=price", ("div", "price")),
    ],
)
def test_a_signature_has_the_class_that_says_what_the_element_is(attributes, expected):
    assert signature(index_of(f"<div {attributes}></div>").root.select_one("div")) == expected


def test_a_selector_keeps_out_of_a_page_where_nothing_is_wanted():
    listing, other = index_of("<p class=hit>Mug<p class=hit>Jug"), index_of("<p>Hello")
    fit = fit_selector({listing: listing.root.select("p"), other: []})
    assert (texts(listing, fit.css), texts(other, fit.css), fit.accuracy) == (["Mug", "Jug"], [], 1)


@pytest.mark.parametrize(("exact", "accuracy"), [(False, 0.6), (True, 1)])
def test_only_an_exact_fit_narrows_its_selector(exact, accuracy):
    index = index_of(MENU + ROWS)
    assert fit_selector({index: index.root.select("li:not([class]):has(b)")}, exact=exact).accuracy == accuracy


def test_a_sample_takes_in_similar_elements_but_no_unwanted_one():
    index = index_of(MENU + ROWS)
    mug, buy, jug, *_ = index.root.select("#hits li")
    fit = fit_selector({index: [mug, jug]}, [buy], is_sample=True, exact=True)
    assert texts(index, fit.css) == ["Mug", "Jug", "Now", "Pan"]


def test_an_unwanted_element_that_only_its_class_tells_apart_takes_no_other_class_with_it():
    index = index_of(
        "".join(f"<p class={name}>{name}" for name in ("lead", "story", "story", "story", "brief", "brief"))
    )
    lines = index.root.select("p")
    fit = fit_selector({index: lines[:2] + lines[3:]}, [lines[2]], exact=True, cost_weight=0.1, proposals=[("p", 0)])
    assert texts(index, fit.css) == ["lead", "brief", "brief"]


def test_later_matches_do_no_harm_if_only_the_first_counts():
    index = index_of("<h1>Mug</h1><h1>See also</h1>")
    fit = fit_selector({index: index.root.select("h1")[:1]}, first_only=True)
    assert (fit.css, fit.accuracy) == ("h1", 1)


def test_there_is_no_fit_if_nothing_is_wanted_or_the_limits_cannot_be_kept():
    index = index_of("<p>Same" * 50)
    lines = index.root.select("p")
    assert fit_selector({index: []}) is None
    assert fit_selector({index: lines[29:32:2]}, [lines[30]], required=lines[29:32:2], exact=True) is None
