"""The hand-written contenders. This module is also their Scrapy project's settings."""

from pathlib import Path

import scrapy
from fields import amount, read_cards, read_product, squeezed
from itemloaders.processors import Compose, Identity, Join, MapCompose, TakeFirst
from scrapy.loader import ItemLoader

SPIDER_MODULES = [__name__]


class ParselSpider(scrapy.Spider):
    name = "parsel"
    cards, product = staticmethod(read_cards), staticmethod(read_product)

    async def start(self):
        yield scrapy.Request(self.start_url)

    def parse(self, response):
        if self.workload == "details":
            yield from response.follow_all(css="article.product h3 a", callback=self.parse_product)
        else:
            yield from self.cards(response)
        yield from response.follow_all(css="a.next, a.list")

    def parse_product(self, response):
        yield {"url": response.url, "details": self.product(response)}


class ProductLoader(ItemLoader):
    default_output_processor = TakeFirst()
    price_in = MapCompose(amount)
    stock_out = description_out = Compose(Join(""), squeezed)
    tags_out = Identity()


class LoaderSpider(ParselSpider):
    name = "loader"

    def cards(self, response):
        absolute = MapCompose(response.urljoin)
        for card in response.css("article.product"):
            loader = ProductLoader({}, card)
            loader.add_css("title", "h3 a::text")
            loader.add_css("url", "h3 a::attr(href)", absolute)
            loader.add_css("image", "img::attr(src)", absolute)
            loader.add_css("brand", ".brand::text")
            loader.add_css("price", ".price::text")
            yield loader.load_item()

    def product(self, response):
        loader = ProductLoader({}, response.selector)
        loader.add_css("name", "h1::text")
        loader.add_css("brand", ".brand::text")
        loader.add_css("price", ".price::text")
        loader.add_css("stock", ".stock::text")
        loader.add_css("sku", ".specs .sku::text")
        loader.add_css("description", ".description ::text")
        loader.add_css("image", ".gallery img::attr(src)", MapCompose(response.urljoin))
        loader.add_css("tags", "a.tag::text")
        return loader.load_item()


class FloorSpider(scrapy.Spider):
    """Is told the shop's size, and so fetches the same pages without parsing any. It gives no items."""

    name = "floor"

    async def start(self):
        yield scrapy.Request(self.start_url, self.parse_index if self.workload == "regions" else self.parse)

    def parse_index(self, response):
        yield from (scrapy.Request(f"{response.url}list/{n + 1}") for n in range(int(self.lists)))

    def parse(self, response):
        site, _, ending = response.url.partition("/list/")
        number, per_list = int(ending), int(self.per_list)
        if self.workload == "details":
            products = range((number - 1) * per_list, number * per_list)
            yield from (scrapy.Request(f"{site}/product/{n}", self.parse_product) for n in products)
        if self.workload != "regions" and number < int(self.lists):
            yield scrapy.Request(f"{site}/list/{number + 1}")

    def parse_product(self, response):
        pass

    def closed(self, _reason):
        Path("floor.pages").write_text(str(self.crawler.stats.get_value("downloader/response_status_count/200")))
