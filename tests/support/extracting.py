"""Applies a few nodes to one page, in this process."""

import wiccap_scrapy


def extraction(children, page, url="http://shop.test/", root=""):
    """Applies the rule `<Wiccap>children</Wiccap>` to a page, through the Python API."""
    return wiccap_scrapy.extract(
        wiccap_scrapy.parse_rule(f'<Wiccap Name="T" {root}>{children}</Wiccap>'), page, url=url
    )


def tree_of(children, page, **options):
    return extraction(children, page, **options).tree["T"]


def value_of(attributes, page, **options):
    return tree_of(f'<Item Name="v" {attributes}/>', page, **options)["v"]
