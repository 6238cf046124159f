"""Which prices a page marks as earlier ones."""

from wiccap_scrapy.analysis import counterparts
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of


def test_an_earlier_price_is_known_by_its_wrapper_without_reading_the_whole_list_for_each(monkeypatch):
    lengths = []

    def measured(nodes):
        lengths.append(len(text := text_of(nodes)))
        return text

    monkeypatch.setattr(counterparts, "text_of", measured)
    entry = "<li><b>$5.00</b><span class=was><b>$7.00</b></span></li>"
    page = Page("http://shop.test/", f"<ul class=compare>{entry * 200}</ul>")
    assert [counterparts.is_former(page, each) for each in page.root.select("b")] == [False, True] * 200
    assert max(lengths) < len(entry)
