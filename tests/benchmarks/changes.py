"""The disk and CPU that the state costs for each Record. Run: python tests/benchmarks/changes.py [RECORDS]"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.changes import deliver
from wiccap_scrapy import parse_rule
from wiccap_scrapy.crawl.monitors.changes import ChangeFeed
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.output.spool import Spool
from wiccap_scrapy.output.tally import Tally

ITEMS = "".join(f'<Item Name="{name}"/>' for name in ("url", "title", "price", "stock", "upc"))
RULE = f'<Wiccap Name="Shop"><Region Name="Books"><Record Name="Book" Css="li" Key="url">{ITEMS}</Record></Region></Wiccap>'


def book(number, price):
    url, title = f"https://books.example/b/{number * 7919 % 1_000_003}", f"The book of number {number}"
    return {"url": url, "title": title, "price": price, "stock": "In stock", "upc": f"{number:016x}"}


def main(count):
    plan = compile_rule(parse_rule(RULE))
    print(f"{count:,} Records of {len(json.dumps(book(count, 9.5)))} bytes of JSON")
    with tempfile.TemporaryDirectory() as folder:
        for label, price in (("all added", 9.5), ("none changed", 9.5), ("all changed", 8.5)):
            books = Spool(str).new_list()
            for number in range(count):
                books.append(book(number, price))
            feed, began = ChangeFeed.open(Path(folder, "changes.jsonl"), Path(folder), plan), time.process_time()
            counts = deliver(feed, {"Books": books}, Tally(plan)).counts
            micros, size = 1e6 * (time.process_time() - began) / count, feed.state.stat().st_size / count
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{label}: {micros:.0f} µs and {size:.0f} bytes a Record, peak {memory} MB, {counts}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
