"""Delivers a tree's changes with no crawl."""

from contextlib import closing

from wiccap_scrapy.crawl.monitors.changes import Delivery, RunName
from wiccap_scrapy.output.drafts import Drafts


def deliver(feed, content, tally):
    with closing(Drafts()) as drafts, closing(Delivery(feed, drafts, content, tally, RunName("", False))) as delivery:
        delivery.prepare()
        delivery.commit()
    return delivery
