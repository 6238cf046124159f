"""Typed values are what a reader sees, whichever locator finds them."""

import pytest

from support import tree_of, value_of

HIDDEN = '<span style="display:none">'
AMAZON = (
    '<span class="a-price"{}><span class="a-offscreen">${}.{}</span><span aria-hidden="true"><span>$</span>'
    "<span>{}</span> <span>{}</span></span></span>"
)
LOCATORS = [
    'Css="#v"',
    "XPath=\"//*[@id='v']\"",
    "XPath=\"normalize-space(//*[@id='v'])\"",
    'Label="Value"',
    'Css="#v" Regex="[$£]?\\d[\\d.,e]*"',
    'Label="Value" Regex="(\\d[\\d.,e]*)"',
    'Begin="&lt;dd id=v&gt;" End="&lt;/dd&gt;"',
]
STYLE = """<style>.k, .other { display: none } i.was { text-decoration: line-through } .up { vertical-align: super }
.on.both { display: inline } .both { display: none }
 @media print { .on { display: none } } a:nonsense { display: none }
.away { position: absolute; left: -9999px }</style>"""


def page(markup):
    return f"{STYLE}<dl><dt>Value</dt><dd id=v>{markup}</dd></dl>"


def read(kind, markup, locator='Css="#v"'):
    return tree_of(f'<Item Name="v" {locator} As="{kind}"/>', page(markup))


@pytest.mark.parametrize(
    ("kind", "markup", "value"),
    [
        ("Price", "$<span>19</span><sup>99</sup>", 19.99),
        ("Price", "<sup>$</sup>1,899<sup>.<!-- -->00</sup>", 1899),
        ("Price", "<sup>$</sup>1,299<sup>95</sup>", 1299.95),
        ("Price", "1.299<sup>95</sup> <span>Lei</span>", 1299.95),
        ("Price", "$19.<sup>99</sup>", 19.99),
        ("Price", "<b>$19</b>\n <sup> 99 </sup>", 19.99),
        ("Price", "19<sup>€99</sup>", 19.99),
        ("Price", "19<sup>€</sup><sup>99</sup>", 19.99),
        ("Price", "19 €<sup>99</sup>", 19.99),
        ("Price", "19<sup>,99 €</sup>", 19.99),
        ("Price", "$19<small>99</small>", 19.99),
        ("Price", "$19⁹⁹", 19.99),
        ("Price", "<div>19</div><div class=price__cents>99</div>", 19.99),
        ("Price", "<b>19<i>.</i></b> <b class=a-price-fraction>99</b>", 19.99),
        ("Price", "$19<span class=up>99</span>", 19.99),
        ("Price", "<b>19</b><b class=sr-only>.</b><b>99</b>", 19.99),
        ("Price", "<sup>$</sup>19<sup>99</sup><sup>1</sup>", 19.99),
        ("Price", "$19<sup><b>9</b><b>9</b></sup>", 19.99),
        ("Price", "$19<b style='position:relative;top:-.5em'>99</b>", 19.99),
        ("Price", "$19<sup>99 ea</sup>", 19.99),
        ("Price", "<i style=font-size:0>7</i><i style=font-size:0><b style=font-size:2em>$19</b></i>", 19),
        ("Price", "<i class=hidden style=display:inline>$19</i> for 2", 19),
        ("Decimal", "$19<sup>99</sup>", 19.99),
        ("Price", AMAZON.format("", 19, 99, 19, 99), 19.99),
        ("Price", AMAZON.format(' style="text-decoration:line-through"', 25, 50, 25, 50) + "$19.99", 19.99),
        ("Price", "<i class=x1>now $19.99</i><i aria-hidden=true>$<b>19</b><b>99</b></i>", 19.99),
        ("Price", "<i class=sr-only>19 dollars and 99 cents</i><i aria-hidden=true>$19.99</i>", 19.99),
        ("Price", "<del>$25.00</del> <ins>$19.99</ins>", 19.99),
        ("Price", "<s>$25</s>$19<sup>99</sup>", 19.99),
        ("Price", "$19.99 <strike>$25</strike>", 19.99),
        ("Price", "<i class=was>$25</i> $19", 19),
        ("Price", '<i class="text-sm line-through">25</i><i>19</i>', 19),
        ("Price", "Was <del>$25</del>", 25),
        ("Price", "<del>$25</del> -20%", 25),
        ("Integer", "50m<sup>2</sup>", 50),
        ("Decimal", "7.5m³", 7.5),
        ("Price", "$19.99<sup>12</sup>", 19.99),
        ("Price", "$19<sup><a href=#n>12</a></sup>", 19),
        ("Price", "$19<sup>1</sup>", 19),
        ("Price", "<span>$18.70</span><span>15% off</span>", 18.7),
        ("Price", "99¢", 0.99),
        ("Price", "99<sup>¢</sup>", 0.99),
        ("Price", "50p", 0.5),
        ("Integer", f"{HIDDEN}0000310</span>310", 310),
        ("Integer", "<i hidden>7</i>310", 310),
        ("Integer", "310<i style='VISIBILITY: Hidden !important'>00</i>", 310),
        ("Integer", "<i class=sortkey>0310</i>310", 310),
        ("Integer", "<i class=k>7</i><i class=away>8</i><i class='both on'>310</i>", 310),
        ("Integer", "<i class=visuallyHidden>Row 7: </i>310", 310),
        ("Integer", "<i class='hidden md:inline'>310</i><i class=md:hidden>0.3k</i>", 310),
        ("Integer", "3<i hidden>7</i>1<wbr>0", 310),
        ("Integer", "<i aria-hidden=true>310</i>", 310),
        ("Integer", "<i aria-hidden=true>★★★★</i><i class=sr-only>4 stars</i>", 4),
        ("Integer", "<i hidden>310</i>", 310),
        ("Integer", "<span>1</span><span>,299</span>", 1299),
        ("Decimal", "<b>1,</b><b>299</b><b>.</b><b>5</b>", 1299.5),
        ("Integer", "1,234<sup class=reference><a><span>[</span>5<span>]</span></a></sup>", 1234),
        ("Integer", "1,234<sup>5</sup>", 1234),
        ("Integer", "<sup>1</sup>310", 310),
        ("Integer", "120 m<sup>2</sup>", 120),
        ("Integer", "120 m²", 120),
        ("Decimal", "1.5 × 10<sup>6</sup>", 1.5e6),
    ],
)
def test_a_number_is_the_one_that_a_reader_sees(kind, markup, value):
    assert {locator: read(kind, markup, locator) for locator in LOCATORS} == {each: {"v": value} for each in LOCATORS}


@pytest.mark.parametrize(
    ("kind", "markup", "text"),
    [
        ("Price", "$<span>19</span><span>99</span>", "$19|99"),
        ("Price", "<div>$19</div><div>99</div>", "$19 99"),
        ("Price", "$19<i class=dot></i>99", "$19|99"),
        ("Price", "<b>$1</b><b>299</b>", "$1|299"),
        ("Price", "$3.49<sup>9</sup>", "$3.49^9"),
        ("Price", "<del>$25</del> Save $5", "$25 Save $5"),
        ("Price", "<del>$25</del> Sold out", "Sold out"),
        ("Price", "<small><b>$19</b><b>99</b></small>", "$19|99"),
        ("Integer", "<b>5</b> <b>100</b>", "5|100"),
        ("Integer", "5<br>100", "5|100"),
        ("Integer", "10<sup>6</sup>", "10^6"),
        ("Integer", "10⁶", "10^6"),
        ("Decimal", "19<sup>99</sup>", "19^99"),
        ("Decimal", "<sup>1</sup>/<sub>2</sub>", "1/2"),
        ("Integer", f"{HIDDEN}999</span>n/a", "n/a"),
    ],
)
def test_two_readings_are_an_error_that_holds_the_text(kind, markup, text):
    tree = read(kind, markup)
    assert tree["v"] is None
    assert f'"{text}"' in tree["_errors"][0]["reason"]


@pytest.mark.parametrize(
    ("kind", "markup", "locator", "value"),
    [
        ("Price", "<del>$<b>25</b></del> $19", 'Css="del"', 25),
        ("Price", "Was <del>$25</del> now $19", 'Css="#v" Regex="Was \\D*(\\d+)"', 25),
        ("Price", "<del>$25</del> Free", 'Css="#v"', 0),
        ("Price", "$19<sup>99</sup>", 'Css="#v" Regex="\\$(\\d+)"', 19.99),
        ("Price", "$19<sup>99</sup>", 'Css="#v" Regex="\\d+\\.\\d\\d"', 19.99),
        ("Price", "$<b>19</b><b>99</b>", 'Css="#v" Regex="[\\d.]+"', None),
        ("Price", "1 299<sup>99</sup> zł", 'Css="#v" Locale="pl"', 1299.99),
        ("Integer", "<b>1</b> <b>299</b>", 'Css="#v" Locale="fr"', 1299),
        ("Integer", "<b>1</b>&nbsp;<b>299</b>", 'Css="#v"', 1299),
        ("Integer", "$19<sup>99</sup>", 'Css="sup"', 99),
        ("Integer", "<i hidden>id 7</i>310", 'Css="#v" Regex="id (\\d+)"', 7),
        ("Integer", "3 rooms, 120 m<sup>2</sup>", 'Css="#v" Regex="(\\d+) m2"', 120),
        ("Integer", "3 rooms, <b>120</b> m²", 'Css="#v" Regex="(\\d+) m²"', 120),
        ("Integer", "<b>1994</b><b>2h 22m</b>", 'Css="#v" Regex="\\d{4}"', 1994),
        ("Integer", "<i>0310</i>310", 'Begin="&lt;i&gt;" End="&lt;/dd&gt;"', None),
        ("Date", f"{HIDDEN}2026-03-04</span>4 March 2026<sup>[2]</sup>", 'Css="#v"', "2026-03-04"),
        ("Date", "<s>1 March 2026</s> 4<sup>th</sup> March 2026", 'Css="#v"', "2026-03-04"),
        ("DateTime", "<b>2026-03-04</b><b>10:30</b>", 'Css="#v"', "2026-03-04T10:30:00"),
        ("Date", "March 4<i class=sr-only>, 2026</i>", 'Css="#v"', "2026-03-04"),
        ("Price", "<i class=sr-only>$</i>1,299", 'Css="#v"', 1299),
        ("Boolean", "<i hidden>0</i>Yes<sup>1</sup>", 'Css="#v"', True),
    ],
)
def test_a_rule_still_gets_the_part_that_it_asks_for(kind, markup, locator, value):
    assert read(kind, markup, locator)["v"] == value


def test_markup_inside_json_is_read_as_shown():
    body = '{"price_html": "<del>$25</del> <ins>$19<sup>99</sup></ins>"}'
    assert value_of('Json="price_html" As="Price"', body) == 19.99


@pytest.mark.parametrize("locator", [LOCATORS[0], LOCATORS[3], LOCATORS[-1]])
@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (f"{HIDDEN}0000310</span>310", "0000310 310"),
        ("Short.<span hidden>And <span>more</span>.</span>End", "Short. And more. End"),
        ("<b>19</b><b class=sr-only>.</b><b>99</b>", "19.99"),
        ("<b>W</b>ord<i hidden></i>s", "Words"),
    ],
)
def test_plain_text_keeps_hidden_parts_and_sets_them_apart(locator, markup, text):
    assert value_of(locator, page(markup)) == text


def test_protected_email_addresses_read_as_in_a_browser():
    def scrambled(text):
        return bytes([0x5A, *(byte ^ 0x5A for byte in text.encode())]).hex()

    markup = (
        f'<h1>Ask <a href="/cdn-cgi/l/email-protection" class="__cf_email__" data-cfemail="{scrambled("zoë@a.test<b>")}">'
        f'[email&#160;protected]</a> now</h1><a id=m href="/cdn-cgi/l/email-protection#{scrambled("b@a.test?x=1&amp;y")}">'
    )
    items = '<Item Name="a" Css="h1"/><Item Name="b" Css="h1 a"/><Item Name="c" Css="#m" Type="Link"/>'
    assert tree_of(items, markup) == {"a": "Ask zoë@a.test<b> now", "b": "zoë@a.test<b>", "c": "mailto:b@a.test?x=1&y"}
