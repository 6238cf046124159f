"""What counts as a departure, on seeded lists."""

from random import Random

import pytest

from wiccap_scrapy import parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.monitor.drift.comparison import departures
from wiccap_scrapy.monitor.drift.odds import WORTH_OF_A_PAGE, Limits
from wiccap_scrapy.monitor.drift.profiler import PAGES_BETWEEN_PACKINGS, SAMPLED_VALUES, Profiler
from wiccap_scrapy.page.page import Page

RULE = """<Wiccap Name="T" Url="http://shop.test/"><Record Name="Good" Repetitive="True" Css="li">
<Item Name="name" Css="a"/><Item Name="colour" Css="u"/><Item Name="price" Css="b" {}/></Record></Wiccap>"""


def goods(seed, count=40):
    random = Random(seed)
    word = lambda: "".join(random.choices("abcdefghiklmnoprstu", k=random.randint(3, 9))).title()  # noqa: E731
    colours = ("Red", "Green", "Blue", "Black", "White")
    return [(word(), random.choice(colours), f"${random.uniform(1, 2000):,.2f}") for _ in range(count)]


def profiled(rows, edit=""):
    plan = compile_rule(parse_rule(RULE.format(edit)))
    profiler = Profiler(plan)
    for start in range(0, len(rows), 10):
        source = "".join("<li><a>{}</a><u>{}</u><b>{}</b></li>".format(*row) for row in rows[start : start + 10])
        list(profiler.watching(step(plan, plan.first_task(), Page(f"http://shop.test/{start}", source)).rows))
    return plan, profiler.profile()


def found(normal, rows, edit=""):
    plan, profile = profiled(rows, edit)
    return {each.node.name: each.what for each in departures(plan, normal, profile, Limits())}


@pytest.mark.parametrize(("before", "after"), [(1, 1), (3, 2), (5, 2), (10, 10), (40, 25), (40, 200)])
def test_turnover_is_no_departure(before, after):
    for seed in range(25):
        assert found(profiled(goods(seed, before))[1], goods(seed + 100, after)) == {}


@pytest.mark.parametrize(
    ("change", "node", "words"),
    [
        (lambda name, colour, price: (name, colour, ""), "price", "filled 0 of 40"),
        (lambda name, colour, price: (name, colour, name.lower()), "price", "of its values"),
        (lambda name, colour, price: (name, colour, f"Price: {price}"), "price", "new form"),
        (lambda name, colour, price: ("Read more", colour, price), "name", "'Read more'"),
        (lambda name, colour, price: (name, name, price), "colour", "same as name"),
        (lambda name, colour, price: (colour, name, price), "name", "like those of colour"),
        (lambda name, colour, price: (f"{name} " * 12, colour, price), "name", "longer"),
    ],
)
def test_a_broken_item_is_named(change, node, words):
    for seed in range(5):
        assert words in found(profiled(goods(seed))[1], [change(*row) for row in goods(seed + 100)])[node]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (lambda n: f"Product {50 + n} & co", lambda n: f"Product {100 + n} & co"),
        (lambda n: f"Lot {100 + n} of oak set", lambda n: f"Lot {10 + n} of oak set"),
        (lambda n: f"{n % 9 + 1} comments", lambda n: f"{1000 + n} comments"),
        (lambda n: f"{100 + n} days ago", lambda n: f"{n % 8 + 2} minutes ago"),
        (lambda n: f"{1 + n % 28} May", lambda n: f"{1 + n % 9} September"),
        (lambda n: f"{900 + n}", lambda n: f"{1 + n / 10:.1f}k"),
        (lambda n: f"{10 + n}m", lambda n: f"1h {n}m"),
        (lambda n: f"{n}-{n + 2}", lambda n: f"{n}–{n + 3}"),
        (lambda n: f"Low {n}°", lambda n: f"Low -{n}°"),
        (lambda n: f"{999_999_900 + n}", lambda n: f"{1_000_000_000 + n}"),
        (lambda n: f"€{60 + n}", lambda n: f"€{100 + n}"),
    ],
)
def test_a_number_that_moves_on_is_no_departure(before, after):
    def rows(value):
        return [(value(n), colour, f"€{300 + n}") for n, (_, colour, _) in enumerate(goods(0))]

    assert found(profiled(rows(before))[1], rows(after)) == {}


@pytest.mark.parametrize("after", ["${}.50", "SKU {}00", "{} March 2026", "Page {} of 90"])
def test_numbered_titles_that_become_something_else_are_a_departure(after):
    def rows(title):
        return [(title.format(n + 50), *row[1:]) for n, row in enumerate(goods(0))]

    assert "name" in found(profiled(rows("Product {} & co"))[1], rows(after))


def test_a_collapse_is_told_once():
    assert found(profiled(goods(0))[1], goods(1, 4)) == {"Good": "The list has collapsed from 40 to 4."}


def test_slow_erosion_is_noticed():
    normal = profiled(goods(0, 200))[1]
    for count in (160, 130, 105):
        assert found(normal, goods(count, count)) == {}
        normal = profiled(goods(count, count))[1].after(normal)
    assert "from 200 to 85. That has crept in" in found(normal, goods(1, 85))["Good"]


def test_an_item_that_asks_for_other_values_starts_afresh():
    assert found(profiled(goods(0))[1], goods(1), 'Regex="[$]"') == {}


def test_values_are_sampled_from_the_whole_run():
    values = profiled(goods(0, 3000))[1].nodes["T/Good/name"].values
    assert len(values) == SAMPLED_VALUES
    assert 30 < sum(int(value.url.rpartition("/")[2]) >= 1500 for value in values) < 70


def profiled_regions(lists):
    """Reads each list with a Region of its own, as a rule does that Copy Structure has made."""
    record = '<Record Name="Good" Css="li"><Item Name="name" Css="a"/><Item Name="colour" Css="u"/><Item Name="price" Css="b"/></Record>'
    regions = "".join(f'<Region Name="R{n}" Url="/{n}">{record}</Region>' for n in range(len(lists)))
    plan = compile_rule(parse_rule(f'<Wiccap Name="T" Url="http://shop.test/">{regions}</Wiccap>'))
    profiler, home = Profiler(plan), step(plan, plan.first_task(), Page("http://shop.test/", "<h1>Shop</h1>"))
    profiler.add_page(home.rows)
    for task, rows in zip(home.tasks, lists, strict=True):
        source = "".join("<li><a>{}</a><u>{}</u><b>{}</b></li>".format(*row) for row in rows)
        profiler.add_page(step(plan, task, Page(task.fetch.url, source)).rows)
    return plan, profiler.profile()


def test_a_rule_with_many_items_samples_few_values_of_a_page_and_still_finds_the_one_that_broke():
    plan, normal = profiled_regions([goods(seed, 60) for seed in range(40)])
    assert {WORTH_OF_A_PAGE <= len(node.values) <= 20 for node in normal.nodes.values() if node.values} == {True}
    lists = [goods(seed + 100, 60) for seed in range(40)]
    lists[7] = [(name, price, colour) for name, colour, price in lists[7]]
    lists[30] = [(name, colour, "Add to basket") for name, colour, _ in lists[30]]
    drifted = {each.node.path for each in departures(plan, normal, profiled_regions(lists)[1], Limits())}
    assert drifted == {"T/R7/Good/colour", "T/R7/Good/price", "T/R30/Good/price"}


def test_a_sample_that_is_packed_and_taken_up_again_loses_nothing():
    rows, sparse = goods(0, 25 * PAGES_BETWEEN_PACKINGS), "".join(f'<Item Name="i{n}" Css="i"/>' for n in range(100))
    few, many = profiled(rows)[1], profiled(rows, f'/>{sparse}<Item Name="last" Css="i"')[1]
    assert list(many.nodes["T/Good/name"].values) == list(few.nodes["T/Good/name"].values)
