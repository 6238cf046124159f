"""Prints the CPU seconds in which the rule `lists` or `product` reads 100 pages, as the best of three passes."""

import sys
import time

from measuring import HERE
from shop import Shop, detail

import wiccap_scrapy

PAGES = 100


def seconds_of_pass(rule, bodies):
    started = time.process_time()
    for body in bodies:
        assert wiccap_scrapy.extract(rule, body, url="http://shop.test/list/1").ok
    return time.process_time() - started


if __name__ == "__main__":
    name = sys.argv[1]
    rule, source = wiccap_scrapy.load_rule(HERE / f"{name}.xml"), Shop(PAGES + 1, 50).listing
    bodies = [(source if name == "lists" else detail)(n + 1).encode() for n in range(PAGES)]
    print(min(seconds_of_pass(rule, bodies) for _ in range(3)))
