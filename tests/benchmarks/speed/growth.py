"""Ten times the size should take at most ten times the time, and hardly more memory."""

from contextlib import ExitStack
from dataclasses import replace

from measuring import contents, elsewhere, medians, rule_command, verdict
from shop import Shop

LINEAR, FLAT = 1.2, 1.15
MAX_ROUNDS = 3
# The stalled page must outlast the whole crawl, and 100,000 records make a page of 40 MB.
LIMITS = {"DOWNLOAD_TIMEOUT": 3600, "DOWNLOAD_MAXSIZE": 0}


def tenfold(title, workload, small, dimension, folder, rounds):
    """A shop of very few records gives the cost of start-up, which would hide a steeper growth."""
    shops = [
        Shop(1, 2, has_index=small.has_index),
        small,
        replace(small, **{dimension: 10 * getattr(small, dimension)}),
    ]
    trees = {shop: folder / f"{shop.records}.json" for shop in shops}
    with ExitStack() as servers:
        urls = {shop: servers.enter_context(shop.served()) for shop in shops}
        commands = {
            shop: rule_command(
                workload, shop, urls[shop], trees[shop], **LIMITS, WDM_STATE_DIR=f"{title} {shop.records}"
            )
            for shop in shops
        }
        costs = medians(commands, folder, rounds)
    for shop in shops:
        assert elsewhere(contents, trees[shop]).products == list(range(shop.records))
    (start, before, after), (_, few, many) = costs.values(), (shop.records for shop in shops)
    each = [
        1000 * (before.cpu - start.cpu) / (few - shops[0].records),
        1000 * (after.cpu - start.cpu) / (many - shops[0].records),
    ]
    memory = f"{before.megabytes:.0f} → {after.megabytes:.0f} MB"
    print(f"| {title} | {few:,} → {many:,} | {each[0]:.2f} → {each[1]:.2f} ms | {memory} |")
    print(f"The tree takes {trees[shops[-1]].stat().st_size / many:.0f} bytes a record.")
    is_linear = verdict("Growth of a record's CPU time", each[1] / each[0], LINEAR)
    if small.lists == 1:  # A page is parsed whole, so memory grows with it.
        return is_linear
    return verdict("Growth of peak memory", after.megabytes / before.megabytes, FLAT) and is_linear


def tenfold_of_all(cases, folder, rounds):
    print(f"| Crawl | Records | CPU time of a record | Peak memory |\n{'| --- ' * 4}|")
    return all([tenfold(*case, folder, min(rounds, MAX_ROUNDS)) for case in cases])  # noqa: C419


def growth(folder, rounds):
    cases = [
        ("Lists", "lists", Shop(300, 50), "lists"),
        ("A page for each record", "details", Shop(60, 25), "lists"),
        ("The same, with the first page held back", "details", Shop(60, 25, stalls=True), "lists"),
        ("All on one page", "lists", Shop(1, 10_000), "per_list"),
    ]
    return tenfold_of_all(cases, folder, rounds)


def region_growth(folder, rounds):
    cases = [
        ("60 Regions", "lists", Shop(60, 25, has_index=True), "per_list"),
        ("60 Regions, with a page for each record", "details", Shop(60, 25, has_index=True), "per_list"),
    ]
    return tenfold_of_all(cases, folder, rounds)
