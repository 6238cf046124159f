import random

import pytest
from babel.numbers import format_decimal

from support import extraction
from wiccap_scrapy import RuleError, extract, parse_rule


def convert(kind, text, **options):
    attributes = "".join(f' {name}="{value}"' for name, value in options.items())
    return extraction(f'<Item Name="v" Css="p" As="{kind}"{attributes}/>', f"<p>{text}").tree["T"]


@pytest.mark.parametrize(
    ("kind", "text", "options", "value"),
    [
        ("Price", "£2.475", {"Locale": "en"}, 2.475),
        ("Price", "1.250,50 €", {"Locale": "de"}, 1250.5),
        ("Price", ",75 €", {"Locale": "de"}, 0.75),
        ("Decimal", ",75 €", {"Locale": "de"}, 0.75),
        ("Price", "$1,299", {}, 1299.0),
        ("Price", "Rs.1,23,456.50", {}, 123456.5),
        ("Price", "-$5.00", {}, -5.0),
        ("Price", "12,50 € incl. 19% VAT", {}, 12.5),
        ("Price", "2 for $5", {}, 5.0),
        ("Price", "Free", {}, 0.0),
        ("Decimal", "1\u202f250,5 kg", {"Locale": "fr"}, 1250.5),
        ("Decimal", "CHF 1’250.50", {"Locale": "de-CH"}, 1250.5),
        ("Decimal", "1,234.50", {"Locale": "en"}, 1234.5),
        ("Decimal", "−0.125", {}, -0.125),
        ("Decimal", "1.5e3", {}, 1500.0),
        ("Integer", "1,234 votes", {}, 1234),
        ("Integer", "In stock (22 available).", {}, 22),
        ("Integer", "SKU-123", {}, 123),
        ("Integer", "12345678901234567890123456789012", {}, 12345678901234567890123456789012),
        ("Boolean", "Yes", {}, True),
        ("Boolean", "Sold out", {"Format": "In stock|Sold out"}, False),
        ("Date", "03/04/2026", {"Locale": "en-GB"}, "2026-04-03"),
        ("Date", "03/04/2026", {"Locale": "en_US"}, "2026-03-04"),
        ("Date", "03/04/2026", {"Format": "%d/%m/%Y"}, "2026-04-03"),
        ("Date", "03/04/2026", {"Format": "MM/dd/yyyy"}, "2026-03-04"),
        ("Date", "13/04/2026", {}, "2026-04-13"),
        ("Date", "2026-03-04", {"Locale": "de"}, "2026-03-04"),
        ("Date", "March 4th, 2026", {}, "2026-03-04"),
        ("Date", "4. März 2026", {"Locale": "de"}, "2026-03-04"),
        ("Date", "4 März 2026", {"Locale": "de", "Format": "%d %B %Y"}, "2026-03-04"),
        ("DateTime", "03.04.2026 17:30", {"Locale": "de"}, "2026-04-03T17:30:00"),
        ("DateTime", "Wed, 04 Mar 2026 10:00:00 GMT", {}, "2026-03-04T10:00:00+00:00"),
        ("DateTime", "2026-03-04T10:00:00Z", {}, "2026-03-04T10:00:00+00:00"),
        ("DateTime", "1772618400", {}, "2026-03-04T10:00:00+00:00"),
    ],
)
def test_conversions(kind, text, options, value):
    assert repr(convert(kind, text, **options)) == repr({"v": value})


@pytest.mark.parametrize(
    ("kind", "text", "options", "advice"),
    [
        ("Date", "03/04/2026", {}, "Add a Locale or a Format"),
        ("Date", "13/04/2026", {"Locale": "en-US"}, "no such day"),
        ("Date", "2026-02-30", {}, "no such day"),
        ("Date", "March 2026", {"Locale": "en"}, "not a whole date"),
        ("Date", "yesterday", {"Locale": "en"}, "not a whole date"),
        ("Decimal", "1.234", {}, "Add a Locale"),
        ("Decimal", "1,234", {}, "Add a Locale"),
        ("Price", "£2.475", {}, "Add a Locale"),
        ("Decimal", "1.5", {"Locale": "de"}, "Check the Locale"),
        ("Decimal", "1,5", {"Locale": "en"}, "Check the Locale"),
        ("Integer", "2.5", {}, "fraction"),
        ("Integer", "1.2k", {}, "word after it"),
        ("Integer", "3 of 5", {}, "several numbers"),
        ("Price", "$5 - 10", {}, "several numbers"),
        ("Price", "was $10, now $8", {}, "several numbers"),
        ("Price", "Call us", {}, "no number"),
        ("Boolean", "Maybe", {}, "Format="),
    ],
)
def test_what_is_unclear_is_null_with_an_error_that_holds_the_text(kind, text, options, advice):
    tree = convert(kind, text, **options)
    assert tree["v"] is None
    assert text in tree["_errors"][0]["reason"]
    assert advice in tree["_errors"][0]["reason"]


@pytest.mark.parametrize("locale", ["en", "de", "fr", "de_CH", "en_IN", "es", "pl"])
def test_a_number_reads_back_in_its_locale_and_is_never_misread_without_it(locale):
    rng = random.Random(locale)
    for _ in range(40):
        number = round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 8), rng.randint(0, 3))
        text = format_decimal(number, locale=locale)
        assert convert("Decimal", text, Locale=locale)["v"] == number
        assert convert("Decimal", text)["v"] in (number, None)


def test_a_default_is_for_a_miss_and_not_for_a_failure():
    rule = '<Region Name="L"><Record Css="li"><Item Name="n" Css="b"/><Item Name="q" Css="i" As="Integer" Default="0"/></Record></Region>'
    records = extraction(rule, "<li><b>a</b><i>2</i><li><b>b</b><li><b>c</b><i>many</i><li>").tree["T"]["L"]
    assert [record["q"] for record in records] == [2, 0, None]


@pytest.mark.parametrize("options", [{"Locale": "english"}, {"Format": "%H"}, {"Default": "soon"}])
def test_bad_options_are_errors_in_the_rule(options):
    with pytest.raises(RuleError, match=next(iter(options.values())).replace("%H", "Format")):
        convert("Date", "", **options)


def test_a_plain_number_reads_as_it_does_among_words():
    rng = random.Random(0)
    for _ in range(300):
        text = rng.choice(["", "$", "£", "€"]) + "".join(rng.choices("0019.", k=rng.randint(1, 6)))
        for kind in ("Decimal", "Price"):
            assert convert(kind, text)["v"] == convert(kind, f"only {text} now")["v"], text


@pytest.mark.parametrize(
    ("page", "text"), [("<p id=v> a<!-- b -->c\n d", "ac d"), ("<p>a<template id=v>unseen</template>", None)]
)
def test_an_element_with_no_other_inside_gives_what_a_reader_sees(page, text):
    assert extraction('<Item Name="v" Css="#v"/>', page).tree["T"]["v"] == text


def test_one_rule_serves_calls_with_different_params():
    rule = parse_rule(
        '<Wiccap Name="T" Url="http://{shop}.test/"><Param Name="shop" Default="a"/><Item Name="v" Type="Link" Css="a"/></Wiccap>'
    )
    links = [extract(rule, "<a href=x>", params={"shop": shop}).tree["T"]["v"] for shop in "aba"]
    assert links == ["http://a.test/x", "http://b.test/x", "http://a.test/x"]
