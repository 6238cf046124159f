"""The hand-written contenders. This module is also their Scrapy project's settings."""

import scrapy
from itemloaders.processors import Compose, Identity, Join, MapCompose, TakeFirst
from scrapy.loader import ItemLoader

SPIDER_MODULES = [__name__]


def amount(text):
    return float(text.lstrip("£"))


def squeezed(text):
    return " ".join(text.split())


def read_cards(response):
    for card in response.css("article.product"):
        yield {
            "title": card.css("h3 a::text").get(),
            "url": response.urljoin(card.css("h3 a::attr(href)").get()),
            "image": response.urljoin(card.css("img::attr(src)").get()),
            "brand": card.css(".brand::text").get(),
            "price": amount(card.css(".price::text").get()),
        }


def read_product(response):
    return {
        "name": response.css("h1::text").get(),
        "brand": response.css(".brand::text").get(),
        "price": amount(response.css(".price::text").get()),
        "stock": "".join(response.css(".stock::text").getall()).strip(),
        "sku": response.css(".specs .sku::text").get(),
        "description": squeezed("".join(response.css(".description ::text").getall())),
        "image": response.urljoin(response.css(".gallery img::attr(src)").get()),
        "tags": response.css("a.tag::text").getall(),
    }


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
        yield from response.follow_all(css="a.next")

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
    """Is told the shop's size, and so fetches the same pages and gives as many items without parsing any."""

    name = "floor"

    async def start(self):
        yield scrapy.Request(self.start_url, cb_kwargs={"number": 1})

    def parse(self, response, number):
        site, per_list = self.start_url.removesuffix("/list/1"), int(self.per_list)
        for n in range((number - 1) * per_list, number * per_list):
            url = f"{site}/product/{n}"
            yield scrapy.Request(url, self.parse_product) if self.workload == "details" else {"url": url}
        if number < int(self.lists):
            yield scrapy.Request(f"{site}/list/{number + 1}", cb_kwargs={"number": number + 1})

    def parse_product(self, response):
        yield {"url": response.url}
