"""Lists the saved pages on which the pager check sees a further page: python tests/benchmarks/pagers.py FOLDER...

Each page is read as the first of a list whose Records are its largest group of like elements with links.
"""

import sys
from collections import defaultdict
from pathlib import Path

from wiccap_scrapy.page.page import Page, PageError
from wiccap_scrapy.page.pager import offers_in_html


def largest_list(page):
    groups = defaultdict(list)
    for element in page.root.select("li, tr, article, div, dt, p"):
        if element.select_one("a") and not element.closest("nav, header, footer"):
            groups[element.parent, element.tag, (element.attr("class") or "").partition(" ")[0]].append(element)
    lists = (group for group in groups.values() if len(group) > 2)
    return max(lists, key=lambda group: sum(min(len(" ".join(each.text.split())), 300) for each in group), default=[])


def read(path):
    page = Page.from_bytes(path.as_uri(), path.read_bytes())
    if own := page.root.select_one("link[rel=canonical][href^=http], meta[property='og:url'][content^=http]"):
        page = Page(own.attr("href") or own.attr("content"), page.source)
    return page


def main(folders):
    for folder in map(Path, folders):
        pages = offering = 0
        for path in sorted({*folder.resolve().rglob("*.html"), *folder.resolve().glob("*/*.html")}):
            try:
                page = read(path)
            except PageError:
                continue
            pages += 1
            if offers := offers_in_html(page, largest_list(page), 1):
                offering += 1
                print(f"  {path.relative_to(folder.resolve())}: {offers[0]}")
        print(f"{folder}: {offering} of {pages} pages offer more")


if __name__ == "__main__":
    main(sys.argv[1:])
