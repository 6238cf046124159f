"""Learns and infers rules from shops that the real frameworks built, and crawls with them."""

from contextlib import ExitStack
from functools import cache

import pytest

from support import QUICK, command
from support.apps import PRODUCTS, running_app, shown_price

pytestmark = pytest.mark.slow
EXAMPLE = PRODUCTS[2]
EXPECTED = [{"title": each["name"], "price": each["priceCents"] / 100} for each in PRODUCTS]


@pytest.fixture(scope="module")
def app():
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(running_app(name)))


@pytest.fixture
def records_after(tmp_path, crawl):
    """Writes a rule with a command, and gives the Records of its crawl."""

    def run(*arguments):
        done = command("wiccap", *arguments, *QUICK, "-o", "shop.xml", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr
        assert "Render" not in (tmp_path / "shop.xml").read_text()
        result = crawl(tmp_path / "shop.xml")
        assert result.code == 0, result.log
        return next(value for value in result.tree.values() if isinstance(value, list))

    return run


@pytest.mark.parametrize(("name", "path"), [("next", "/streamed"), ("next", "/classic"), ("nuxt", "/archive/1")])
def test_one_example_gives_every_product(app, records_after, name, path):
    values = f"title={EXAMPLE['name']}", f"price={shown_price(EXAMPLE)}"
    assert records_after("learn", app(name) + path, *values) == EXPECTED


@pytest.mark.parametrize("name", ["next", "nuxt"])
def test_one_example_gives_every_product_with_its_own_page(app, records_after, name):
    values = f"title={EXAMPLE['name']}", f"price={shown_price(EXAMPLE)}", f"about={EXAMPLE['description']}"
    details = [{"details": {"about": each["description"]}} for each in PRODUCTS]
    expected = [listed | own for listed, own in zip(EXPECTED, details, strict=True)]
    assert records_after("learn", app(name), *values, "--follow") == expected


@pytest.mark.parametrize(("name", "path"), [("next", "/"), ("nuxt", "/"), ("vite", "/api/catalogue")])
def test_no_example_gives_every_product(app, records_after, name, path):
    records = records_after("infer", app(name) + path)
    assert [{"title": each["title"], "price": each["price"]} for each in records] == EXPECTED
    assert [each["brand"] for each in records] == [each["brand"]["name"] for each in PRODUCTS]
