"""Declarative shadow DOM is read as a person sees it."""

import pytest

from wiccap_scrapy.page.page import Page


def host(shadow, light="", attributes=""):
    return f"<x-a {attributes}><template shadowrootmode=open>{shadow}</template>{light}</x-a>"


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        (host("<p>a</p>", "unslotted"), "a"),
        (host("<slot name=t>no</slot>b<slot></slot><slot name=u>d</slot>", "c<b slot=t>a</b>"), "abcd"),
        (host("a" + host("b" + host("c"))), "abc"),
        (host("a<slot></slot>d", host("<slot></slot>c", "b")), "abcd"),
        (host(host("a<slot name=in></slot>c", "<slot name=out slot=in></slot>"), "<b slot=out>b</b>"), "abc"),
        (host("<slot>" + host("no") + "</slot>", "a"), "a"),
        (host("<style>p { display: none }</style>a<slot></slot><slot>c</slot>", "b"), "abc"),
    ],
)
def test_slots_and_nested_roots_give_the_text_in_the_order_shown(markup, shown):
    assert Page("http://a.test/", markup).root.select_one("body").text == shown


def test_moved_elements_keep_their_places_in_the_source():
    page = Page("http://a.test/", host("<ul class=x><slot></slot></ul>", "<li>a</li><script>1</script>"))
    start, end = page.spans.outer(page.root.select_one("x-a > ul > li"))
    assert page.source[start:end] == "<li>a</li>"
