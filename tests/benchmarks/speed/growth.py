"""Ten times the size should take at most ten times the time, and hardly more memory."""

from contextlib import ExitStack
from dataclasses import replace

from measuring import contents, elsewhere, medians, rule_command, verdict
from shop import Shop

LINEAR, FLAT = 1.2, 1.15
# The stalled page must outlast the whole crawl, and 100,000 records make a page of 40 MB.
LIMITS = {"DOWNLOAD_TIMEOUT": 3600, "DOWNLOAD_MAXSIZE": 0}


def tenfold(title, workload, small, dimension, folder, rounds):
    """A shop of two records gives the cost of start-up, which would hide a steeper growth."""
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
    print(f"{title:<28}{'CPU s':>8}{'peak MB':>9}{'tree MB':>9}")
    for shop, cost in costs.items():
        assert elsewhere(contents, trees[shop]).products == list(range(shop.records))
        label = f"{shop.records:,} records"
        print(f"{label:<28}{cost.cpu:>8.2f}{cost.megabytes:>9.0f}{trees[shop].stat().st_size / 1e6:>9.1f}")
    start, before, after = costs.values()
    is_linear = verdict(
        "Growth of a record's CPU time", (after.cpu - start.cpu) / (before.cpu - start.cpu) / 10, LINEAR
    )
    if dimension == "per_list":  # A page is parsed whole, so memory grows with it.
        return is_linear
    return verdict("Growth of peak memory", after.megabytes / before.megabytes, FLAT) and is_linear


def growth(folder, rounds):
    cases = [
        ("Lists", "lists", Shop(300, 50), "lists"),
        ("60 Regions, longer lists", "regions", Shop(60, 25, has_index=True), "per_list"),
        ("60 Regions, more Regions", "regions", Shop(60, 25, has_index=True), "lists"),
        ("Details", "details", Shop(60, 25), "lists"),
        ("Details, the first stalled", "details", Shop(60, 25, stalls=True), "lists"),
        ("One page", "lists", Shop(1, 10_000), "per_list"),
    ]
    return all([tenfold(*case, folder, rounds) for case in cases])  # noqa: C419
