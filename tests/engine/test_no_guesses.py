"""What the libraries behind typed values would guess is an error, and what is stated is read."""

import random
import re
from datetime import date, datetime, timedelta

import pytest
from babel.dates import format_date, format_datetime
from babel.localedata import locale_identifiers
from babel.numbers import format_compact_decimal, format_currency

from wiccap_scrapy.engine.values import converter

COMMON = "en en_GB en_IN de de_CH fr es pt_BR it nl no nb sv da fi pl cs hr ru uk tr el he ar hi ja ko zh zh_TW vi"
LANGUAGES = sorted(name for name in locale_identifiers() if "_" not in name and name != "root")


def read(kind, text, locale=None, pattern=None):
    convert = converter(kind, locale, pattern)
    try:
        return convert(text)
    except ValueError as error:
        assert text in str(error)
        return None


@pytest.mark.parametrize(
    ("text", "locale", "end"),
    [
        ("3 February 2026 07:18 IST", "en-IN", "+05:30"),
        ("3 February 2026 07:18 ist", "hi", "+05:30"),
        ("3 February 2026 07:18 (IST)", "en-IE", "+01:00"),
        ("Tue Feb 03 07:18:00 CST 2026", "en-US", "-06:00"),
        ("2026-02-03 07:18 CST", "zh", "+08:00"),
        ("Feb 3, 2026, 7:18 a.m. PST", None, "-08:00"),
        ("Feb 3, 2026 7:18am PST", "en-PH", "+08:00"),
        ("Feb 3, 2026 7:18 AM ET", None, "-05:00"),
        ("July 3, 2026 7:18 AM ET", None, "-04:00"),
        ("3. Juli 2026, 07:18 Uhr MESZ", "de", "+02:00"),
        ("3 Feb 2026 07:18 GMT+5:30", None, "+05:30"),
        ("3 Feb 2026 07:18 -0330", None, "-03:30"),
        ("Tue Feb 03 2026 07:18:00 GMT+0100 (Central European Standard Time)", None, "+01:00"),
        ("3 Feb 2026 07:18 Asia/Kolkata", None, "+05:30"),
        ("2026-02-03T07:18-08:00", None, "-08:00"),
        ("2026年2月3日 UTC 07:18:00", "zh", "+00:00"),
        ("3 Feb 2026 07:18 UTC", None, "+00:00"),
    ],
)
def test_a_time_zone_is_the_one_that_the_locale_means(text, locale, end):
    assert read("DateTime", text, locale).endswith(f"-03T07:18:00{end}")


@pytest.mark.parametrize(
    ("kind", "text", "locale", "pattern", "value"),
    [
        ("Date", "März 2026", "de", "%B %Y", "2026-03-01"),
        ("Price", "49€ 49€ 49", None, None, 49),
        ("Price", "2.9 %", None, None, 2.9),
        ("Decimal", "1.85m", None, None, 1.85),
        ("Integer", "100m", None, None, 100),
        ("Integer", "2m long", None, None, 2),
        ("Integer", "Length: 2m", None, None, 2),
        ("Date", "mars 2026", "no", "%B %Y", "2026-03-01"),
        ("Date", "3 February 2026 07:18 IST", None, None, "2026-02-03"),
        ("DateTime", "03.02.2026 07:18 IST", "en-IN", "%d.%m.%Y %H:%M %Z", "2026-02-03T07:18:00+05:30"),
        ("DateTime", "3 March 2026 at 5 pm", None, None, "2026-03-03T17:00:00"),
        ("DateTime", "3 mars 2026 à 17h30", "fr", None, "2026-03-03T17:30:00"),
        ("DateTime", "2026年2月3日 10時30分", "ja", None, "2026-02-03T10:30:00"),
        ("Date", "mar, 3 feb 2026", "es", None, "2026-02-03"),
        ("Date", "3 février 2026", None, None, "2026-02-03"),
        ("Date", "3 listopada 2026", "hr", None, "2026-10-03"),
        ("Date", "03-Feb-26", "en", None, "2026-02-03"),
        ("Date", "Feb 3, 85", "en", None, "1985-02-03"),
        ("Date", "03 / 04 / 2026", "en-GB", None, "2026-04-03"),
        ("Date", "2026-03-04+01:00", None, None, "2026-03-04"),
        ("Price", "99 cents", None, None, 0.99),
        ("Price", "3 for 50p", None, None, 0.5),
        ("DateTime", "10:30 - 13.03.2026", None, None, "2026-03-13T10:30:00"),
        ("Price", "12.5¢", None, None, 0.125),
        ("Price", "£50p/m", None, None, 50),
        ("Price", "19€99", None, None, 19.99),
        ("Price", "$5.00 12 left", None, None, 5),
        ("Price", "$18.70 150 sold", None, None, 18.7),
        ("Price", "1.50 kg for $3", None, None, 3),
        ("Price", "$5/m", None, None, 5),
        ("Price", "19,- €", None, None, 19),
        ("Price", "− $5", None, None, -5),
        ("Decimal", "5 m", None, None, 5),
        ("Integer", "3 trilogies", None, None, 3),
        ("Integer", "5千克", None, None, 5),
        ("Integer", "3000 K", None, None, 3000),
        ("Integer", "(1,234)", None, None, 1234),
        ("Decimal", "(4.5)", None, None, 4.5),
        ("Decimal", "١٬٢٣٤٫٥", None, None, 1234.5),
    ],
)
def test_what_is_stated_is_read(kind, text, locale, pattern, value):
    assert read(kind, text, locale, pattern) == value


@pytest.mark.parametrize(
    ("kind", "locale", "texts"),
    [
        ("DateTime", None, ["3 February 2026 07:18 IST", "3 Feb 2026 07:18 CST", "IST 07:18 3 Feb 2026"]),
        ("DateTime", "en", ["3 February 2026 07:18 IST", "3 March 2026 evening", "3 March 2026 07:18 XYZ"]),
        ("DateTime", "en-US", ["3 February 2026 07:18 IST", "3 March 2026 09:00-11:00", "2026-03-03 09:00-11:00"]),
        ("Date", "en", ["12-14 June 2026", "June 1-6, 2026", "1st - 6th June 2026", "a March 2026", "3 March"]),
        ("Date", "en", ["Monday, March 2026", "March 2026 10:30", "2 days ago", "3 March 55", "03/04/55"]),
        ("Date", None, ["03 / 04 / 2026", "03/04-2026", "03,04,2026", "2026-03-04/05", "3 listopada 2026"]),
        ("Decimal", None, ["2m", "1.5m+", "12m listeners", "Population: 3.4m"]),
        ("Price", None, ["49€ 49", "49€ 49 49€ 49", "Save 25%"]),
        ("Price", None, ["50 коп.", "Rp 1,5 jt", "Rp 150rb", "2,5 tỷ", "250 bin TL", "٢ مليون", "2 миллиона ₽"]),
        ("Price", "ru", ["100p", "100 p."]),
        ("Date", "th", ["3 กุมภาพันธ์ 2569", "03/02/2569"]),
        (
            "Price",
            None,
            ["($5.00)", "$(5.00)", "(5.00 €)", "5.00-", "- $5", "-25%", "25% off", "0.99¢", "99 ct", "¢500"],
        ),
        ("Price", None, ["$5 / €4", "19.99 + $5 shipping", "5 bis 10 €", "5〜10円", "$12 99", "$1.2 M", "2,5 Mio. €"]),
        ("Integer", None, ["1.2 K", "$5MM", "3m views", "3 million", "2 тыс.", "3 millones", "5 mil", "3만", "5–10"]),
        ("Decimal", None, ["(1,234.50)", "1⅛", "€3m"]),
    ],
)
def test_a_guess_is_an_error(kind, locale, texts):
    assert {text: read(kind, text, locale) for text in texts} == dict.fromkeys(texts)


def misread_dates(locale, count):
    """Returns the dates that don't read back as the Locale writes them, with what they gave."""
    rng, misread = random.Random(locale), {}
    for _ in range(count):
        day = date(1990, 1, 1) + timedelta(rng.randrange(17_000))
        for form in ("short", "medium", "long", "full"):
            text = " ".join(format_date(day, form, locale).split())
            if (value := read("Date", text, locale)) != day.isoformat():
                misread[text] = value
        text = format_date(day, "LLLL y", locale)
        if (value := read("Date", text, locale, "%B %Y")) != day.replace(day=1).isoformat():
            misread[text] = value
    return misread


def misread_times(locale):
    """Returns the moments that give another value, not an error, as the Locale writes them."""
    moments = [datetime(2026, 11, 23, hour, 30) for hour in (0, 9, 12, 15)]
    texts = {" ".join(format_datetime(moment, "medium", locale=locale).split()): moment for moment in moments}
    values = {text: read("DateTime", text, locale) for text in texts}
    return {text: value for text, value in values.items() if value not in (texts[text].isoformat(), None)}


@pytest.mark.parametrize("locale", COMMON.split())
def test_dates_and_prices_read_back_in_their_locale(locale):
    assert misread_dates(locale, 3) == misread_times(locale) == {}
    rng = random.Random(locale)
    for _ in range(20):
        amount = round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 7), 2)
        text = " ".join(format_currency(amount, rng.choice(["USD", "EUR", "CHF", "SEK"]), locale=locale).split())
        assert read("Price", text, locale) == amount, text
        assert read("Price", text) in (amount, None), text
        count = rng.randint(1, 99) * 10 ** rng.randint(3, 9)
        text = " ".join(format_compact_decimal(count, format_type=rng.choice(["short", "long"]), locale=locale).split())
        if not re.search(r"\d ?[mt]$", text):  # Those are metres and tonnes too.
            assert read("Integer", text, locale) in (count, None), text


@pytest.mark.slow
def test_no_language_misreads_a_date_and_each_reads_some():
    for language in LANGUAGES:
        misread = misread_dates(language, 2)
        assert not any(misread.values()), (language, misread)
        assert misread_times(language) == {}, language
        assert len(misread) < 10, language
