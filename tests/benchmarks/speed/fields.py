"""How the hand-written spiders read a page. Scrapy's responses and netweir's pages have the same methods."""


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
