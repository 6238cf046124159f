"""A rule against hand-written spiders and netweir, each as a whole process."""

from typing import NamedTuple

from measuring import BIN, HERE, UNTHROTTLED, contents, elsewhere, medians, options, rule_command, verdict
from shop import Shop

RULE, BASE, PEER, FLOOR = "Our rule", "parsel", "netweir", "Floor"
QUIET = {"LOG_LEVEL": "INFO"}  # The stock level logs every item.
# With no reactor, Scrapy fetches with aiohttp.
NO_REACTOR = {"TWISTED_REACTOR_ENABLED": False, "ASYNCIO_EVENT_LOOP": "uvloop.Loop"}


class Work(NamedTuple):
    title: str
    rule: str
    shop: Shop
    pages: int
    against_parsel: float
    against_netweir: float | None = None


WORKS = {
    "details": Work(
        "60 lists of 25 records, each with a page of 8 fields", "details", Shop(60, 25), 60 + 60 * 25, 0.45, 2.75
    ),
    "regions": Work(
        "300 lists of 50 records, as 300 like Regions", "lists", Shop(300, 50, has_index=True), 301, 0.85, 3.0
    ),
    "lists": Work("300 lists of 50 records, as the pages of one Region", "lists", Shop(300, 50), 300, 0.85),
}


def our_settings():
    from wiccap_scrapy.crawl.defaults import DEFAULTS

    return DEFAULTS


def contenders(workload, url, folder):
    """Returns each one's command and output file."""
    shop, ours = WORKS[workload].shop, elsewhere(our_settings)
    arguments = options("-a", {"start_url": url, "workload": workload, **vars(shop)})

    def scrapy(spider, settings, name):
        feed = folder / f"{name}.jsonl"
        return [BIN / "scrapy", "crawl", spider, "-O", feed, *arguments, *options("-s", settings | UNTHROTTLED)], feed

    def rule(settings, name):
        tree = folder / f"{name}.json"
        return rule_command(WORKS[workload].rule, shop, url, tree, **settings), tree

    feed = folder / "netweir.jsonl"
    return {
        RULE: rule({}, "tree"),
        "Our rule, aiohttp and uvloop": rule(NO_REACTOR, "aiohttp"),
        PEER: ([BIN / "netweir", "crawl", HERE / "netweir_spiders.py", "-q", "-o", feed, *arguments], feed),
        FLOOR: scrapy("floor", ours, "floor"),
        BASE: scrapy("parsel", QUIET, "parsel"),
        "parsel, our settings": scrapy("parsel", ours, "tuned"),
        "ItemLoader": scrapy("loader", QUIET, "loader"),
    }


def compare(workload, folder, rounds, only=None):
    work = WORKS[workload]
    with work.shop.served() as url:
        chosen = {name: each for name, each in contenders(workload, url, folder).items() if name in (only or [name])}
        costs = medians({name: command for name, (command, _) in chosen.items()}, folder, rounds, warms_up=[RULE])
    found = {name: elsewhere(contents, path) for name, (_, path) in chosen.items() if name != FLOOR}
    assert int((folder / "floor.pages").read_text()) >= work.pages, "The floor left pages out."
    for name, (products, digest) in found.items():
        assert products == list(range(work.shop.records)), f"{name} has the wrong products."
        assert digest == found[RULE].digest, f"{name} has other data than our rule."
    print("| Contender | CPU | Against parsel | Against netweir | Pages a second | Peak memory |")
    print(f"{'| --- ' * 6}|\n| **{work.title}** | | | | | |")
    for name, (cpu, wall, megabytes) in costs.items():
        ratios = " | ".join(f"{cpu / costs[other].cpu:.2f}" if other in costs else "" for other in (BASE, PEER))
        print(f"| {name} | {cpu:.2f} s | {ratios} | {work.pages / wall:,.0f} | {megabytes:.0f} MB |")
    targets = {BASE: work.against_parsel, PEER: work.against_netweir}
    are_met = [
        verdict(f"CPU time against {other}", costs[RULE].cpu / costs[other].cpu, target)
        for other, target in targets.items()
        if target and other in costs
    ]
    return all(are_met)


def details(folder, rounds):
    return compare("details", folder, rounds)


def regions(folder, rounds):
    return compare("regions", folder, rounds)


def lists(folder, rounds):
    return compare("lists", folder, rounds)


def netweir(folder, rounds):
    """The two crawls that have a target against netweir, without the slow contenders."""
    return all([compare(name, folder, rounds, [RULE, PEER, FLOOR]) for name in ("details", "regions")])  # noqa: C419
