"""From a page's bytes to its records, with no crawl: parsing, selecting and converting."""

import time
from statistics import median
from urllib.parse import urljoin

import frostwork
import scrapling
import selectorlib
from fields import amount, read_cards, read_product, squeezed
from measuring import HERE, verdict
from scrapy.http import HtmlResponse
from shop import Shop, detail

import wiccap_scrapy

URL = "http://shop.test/list/1"
PAGES = 100
CARD = {"title": "h3 a::text", "url": "h3 a::attr(href)", "image": "img::attr(src)"}
CARD |= {"brand": ".brand::text", "price": ".price::text"}
PRODUCT = {"name": "h1::text", "brand": ".brand::text", "price": ".price::text", "sku": ".specs .sku::text"}
PRODUCT |= {"image": ".gallery img::attr(src)"}
PROSE = {"stock": ".stock::text", "description": ".description ::text"}
TAGS = "a.tag::text"


def finished(record):
    """What the rule's As and Type do."""
    links = {name: urljoin(URL, record[name]) for name in ("url", "image") if name in record}
    return record | links | {"price": amount(record["price"])}


def with_rule():
    cards, whole = (wiccap_scrapy.load_rule(HERE / name) for name in ("lists.xml", "product.xml"))
    return (
        lambda body: wiccap_scrapy.extract(cards, body, url=URL).tree["Shop"]["Products"],
        lambda body: wiccap_scrapy.extract(whole, body, url=URL).tree["Product"],
    )


def with_parsel():
    return (
        lambda body: list(read_cards(HtmlResponse(URL, body=body, encoding="utf-8"))),
        lambda body: read_product(HtmlResponse(URL, body=body, encoding="utf-8")),
    )


def with_scrapling():
    def cards(body):
        found = scrapling.Selector(body).css("article.product")
        return [finished({name: card.css(css).get() for name, css in CARD.items()}) for card in found]

    def product(body):
        page = scrapling.Selector(body)
        record = {name: page.css(css).get() for name, css in PRODUCT.items()}
        record |= {name: squeezed("".join(page.css(css).getall())) for name, css in PROSE.items()}
        return finished(record | {"tags": list(page.css(TAGS).getall())})

    return cards, product


def with_selectorlib():
    def field(selector):
        css, _, part = selector.partition("::")
        kind = {"type": "Text"} if part == "text" else {"type": "Attribute", "attribute": part[5:-1]}
        return {"css": css.strip(), **kind}

    children = {name: field(css) for name, css in CARD.items()}
    cards = selectorlib.Extractor({"cards": {"css": "article.product", "multiple": True, "children": children}})
    fields = {name: field(css) for name, css in (PRODUCT | PROSE).items()}
    whole = selectorlib.Extractor(fields | {"tags": field(TAGS) | {"multiple": True}})

    def product(body):
        record = whole.extract(body.decode())
        return finished(record | {"description": record["description"].replace(" .", ".")})  # It spaces out </em>.

    return lambda body: [*map(finished, cards.extract(body.decode())["cards"])], product


def with_frostwork():
    cards, whole = frostwork.Page().many("cards", "article.product", CARD), frostwork.Page().field_all("tags", TAGS)
    for name, css in PRODUCT.items():
        whole.field(name, css)
    for name, css in PROSE.items():
        whole.field_join(name, css, "", map=squeezed)
    return (
        lambda body: [*map(finished, cards.extract(body, encoding="utf-8").to_dict()["cards"])],
        lambda body: finished(whole.extract(body, encoding="utf-8").to_dict()),
    )


def compare(rounds):
    contenders = {
        "Our rule": with_rule(),
        "parsel": with_parsel(),
        "selectorlib": with_selectorlib(),
        "Scrapling": with_scrapling(),
        "frostwork": with_frostwork(),
    }
    kinds = {
        "A list of 50": [Shop(PAGES + 1, 50).listing(n + 1).encode() for n in range(PAGES)],
        "A detail page": [detail(n).encode() for n in range(PAGES)],
    }
    are_met = []
    for index, (kind, bodies) in enumerate(kinds.items()):
        expected = [*map(contenders["parsel"][index], bodies)]
        times = {name: [] for name in contenders}
        for _ in range(rounds):
            for name, readers in contenders.items():
                started = time.process_time()
                found = [*map(readers[index], bodies)]
                times[name].append((time.process_time() - started) / PAGES)
                assert found == expected, f"{name} has other data than parsel."
        cpu = {name: median(each) for name, each in times.items()}
        print(f"| {kind} | CPU | Against parsel |\n{'| --- ' * 3}|")
        for name, seconds in cpu.items():
            print(f"| {name} | {seconds * 1000:.2f} ms | {seconds / cpu['parsel']:.2f} |")
        are_met.append(verdict("CPU time against parsel", cpu["Our rule"] / cpu["parsel"], 0.25))
    return all(are_met)
