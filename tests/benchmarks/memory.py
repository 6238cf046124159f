"""Peak memory of a crawl of many records, each with a linked page: python tests/benchmarks/memory.py [RECORDS]"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import BIN, QUICK, Site

TARGET_MB = 200
PER_PAGE = 100
TEXT = "A sentence that stands for a product's description. " * 10
RULE = """<Wiccap Name="Shop" Url="{url}/list?first=0">
  <Region Name="Products" Next="a.next">
    <Record Name="Product" Css="li">
      <Item Name="name" Css="a"/>
      <Item Name="url" Type="Link" Css="a"/>
      <Section Name="details" Follow="a">
        <Item Name="number" Css="h1"/>
        <Item Name="text" Css="p"/>
      </Section>
    </Record>
  </Region>
</Wiccap>"""


def shop(records):
    def listing(request):
        first = int(request.query["first"])
        end = min(first + PER_PAGE, records)
        entries = "".join(f'<li><a href="/product?n={n}">Product {n}</a></li>' for n in range(first, end))
        return f"<ul>{entries}</ul>" + f'<a class="next" href="/list?first={end}">Next</a>' * (end < records)

    def product(request):
        site.seen.clear()  # Nothing here reads the server's list of requests.
        return f"<h1>{request.query['n']}</h1><p>{TEXT}</p>"

    site = Site({"/list": listing, "/product": product})
    return site


def peak_megabytes(records, tree):
    """The server stays in this process, so the figure is the crawler's alone."""
    site, rule = shop(records), tree.with_suffix(".xml")
    rule.write_text(RULE.format(url=site.url))
    crawl = subprocess.Popen([BIN / "wiccap", "run", rule, *QUICK, "-a", f"out={tree}"])
    _, status, usage = os.wait4(crawl.pid, 0)
    site.close()
    assert status == 0, "The crawl failed."
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(records=100_000):
    with tempfile.TemporaryDirectory() as folder:
        trees = {size: Path(folder, f"{size}.json") for size in (records // 10, records)}
        peaks = {size: peak_megabytes(size, tree) for size, tree in trees.items()}
        # Read only now, as a child's peak starts from its parent's.
        for size, tree in trees.items():
            products = json.loads(tree.read_text())["Shop"]["Products"]
            assert [int(product["details"]["number"]) for product in products] == list(range(size))
            print(f"{size:>9,} records: peak {peaks[size]:.0f} MB, tree {tree.stat().st_size / 1e6:.0f} MB")
    print(f"Ratio of the peaks: {peaks[records] / peaks[records // 10]:.2f}. Target: under {TARGET_MB} MB.")
    return int(peaks[records] >= TARGET_MB)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
