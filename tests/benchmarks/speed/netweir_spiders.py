"""The netweir contenders: `netweir crawl` runs this file."""

import netweir
from fields import read_cards, read_product


class Callbacks(netweir.Spider):
    """Reads the pages with the code of the parsel spider."""

    settings = netweir.Settings(throttle=False, start_delay=0, per_domain=8, obey_tdmrep=False)

    async def start(self):
        yield netweir.Request(self.start_url)

    def parse(self, page):
        if self.workload == "details":
            yield from page.follow_all(page.css("article.product h3 a::attr(href)").getall(), callback=self.product)
        else:
            yield from read_cards(page)
        yield from page.follow_all(page.css("a.next::attr(href), a.list::attr(href)").getall())

    def product(self, page):
        yield {"url": page.url, "details": read_product(page)}
