"""Peak memory of large crawls: python tests/benchmarks/memory.py [SIZE] [CRAWL...]

Each crawl is run at SIZE, 100,000 by default, and at a tenth of it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import BIN, QUICK, Site

PER_PAGE = 100
CATEGORIES = 3
TEXT = "A sentence that stands for a product's description. " * 10
DETAILS = '<Item Name="number" Css="h1"/><Item Name="text" Css="p"/>'
LIST = """<Region Name="Products" {link} Next="a.next"><Record Name="Product" Css="li">
  <Item Name="name" Css="a"/><Item Name="url" Type="Link" Css="a"/>{details}
</Record></Region>"""
LINKED = LIST.format(link="", details=f'<Section Name="details" Follow="a">{DETAILS}</Section>')
NESTED = f"""<Record Name="Category" Css="li" Repetitive="True"><Item Name="name" Css="a"/>
  {LIST.format(link='Follow="a"', details="")}
</Record>"""


class Crawl(NamedTuple):
    start: str
    nodes: str
    arguments: tuple[str, ...]
    target_mb: int

    def rule(self, url):
        return f'<Wiccap Name="Shop" Url="{url}{self.start}">{self.nodes}</Wiccap>'


CRAWLS = {
    "linked": Crawl("/list?first=0", LINKED, (), 200),
    "nested": Crawl("/categories", NESTED, (), 150),
    "rows": Crawl("/categories", NESTED, ("-a", "rows=Product", "-o", "items.jsonl"), 150),
    "starts": Crawl("/", DETAILS, ("-a", "start_urls=urls.txt", "-o", "items.jsonl"), 150),
}


def shop(size):
    def listing(request):
        first = int(request.query["first"])
        end = min(first + PER_PAGE, size)
        entries = "".join(f'<li><a href="/product?n={n}">Product {n}</a></li>' for n in range(first, end))
        return f"<ul>{entries}</ul>" + f'<a class="next" href="/list?first={end}">Next</a>' * (end < size)

    def product(request):
        site.seen.clear()  # Nothing here reads the server's list of requests.
        return f"<h1>{request.query['n']}</h1><p>{TEXT}</p>"

    categories = "".join(f'<li><a href="/list?first=0">Category {n}</a></li>' for n in range(CATEGORIES))
    site = Site({"/categories": categories, "/list": listing, "/product": product})
    return site


def measure(crawl, size, folder):
    """Returns the peak in MB, and the seconds until a feed has items. The server stays in this process."""
    site, feed = shop(size), folder / "items.jsonl"
    folder.mkdir()
    (folder / "rule.xml").write_text(crawl.rule(site.url))
    with (folder / "urls.txt").open("w") as file:
        file.writelines(f"{site.url}/product?n={n}\n" for n in range(size))
    began, first_item = time.monotonic(), None
    process = subprocess.Popen(
        [BIN / "wiccap", "run", "rule.xml", *QUICK, "-a", "out=tree.json", *crawl.arguments], cwd=folder
    )
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if first_item is None and feed.exists() and feed.stat().st_size:
            first_item = time.monotonic() - began
        time.sleep(0.05)
    site.close()
    assert ended[1] == 0, "The crawl failed."
    return ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, first_item


def check(name, size, tree):
    """Fails unless the tree holds every product, in order."""
    root = json.loads(tree.read_text())["Shop"]
    if name == "starts":
        lists = [[product["number"] for product in root]]
    elif name == "linked":
        lists = [[product["details"]["number"] for product in root["Products"]]]
    else:
        lists = [[product["name"].split()[1] for product in category["Products"]] for category in root["Category"]]
        assert len(lists) == CATEGORIES
    assert all(numbers == list(map(str, range(size))) for numbers in lists)


def main(largest="100000", *names):
    sizes, has_missed = (int(largest) // 10, int(largest)), False
    with tempfile.TemporaryDirectory() as temporary:
        folders = {(name, size): Path(temporary, f"{name}-{size}") for name in names or CRAWLS for size in sizes}
        figures = {(name, size): measure(CRAWLS[name], size, folder) for (name, size), folder in folders.items()}
        # The trees are read only now, as a child's peak starts from its parent's.
        for (name, size), (peak, first_item) in figures.items():
            tree, target = folders[name, size] / "tree.json", CRAWLS[name].target_mb
            check(name, size, tree)
            line = f"{name:<7}{size:>9,}: peak {peak:.0f} MB (target {target}), tree {tree.stat().st_size / 1e6:.0f} MB"
            print(f"{line}, first item after {first_item:.1f} s" if first_item else line)
            has_missed |= peak >= target
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
