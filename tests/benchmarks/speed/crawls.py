"""A rule against hand-written spiders, each as a whole process."""

from measuring import BIN, UNTHROTTLED, contents, elsewhere, medians, options, rule_command, verdict
from shop import Shop

RULE, BASE, FLOOR = "Our rule", "parsel, stock settings", "Floor, our settings"
SHOPS = {"details": Shop(60, 25), "lists": Shop(300, 50)}


def our_settings():
    from wiccap_scrapy.crawl.defaults import DEFAULTS

    return DEFAULTS


def compare(workload, shop, pages, target, folder, rounds):
    ours = elsewhere(our_settings)
    spiders = {
        BASE: ("parsel", {}),
        "parsel, LOG_LEVEL=INFO": ("parsel", {"LOG_LEVEL": "INFO"}),  # The stock level logs every item.
        "parsel, our settings": ("parsel", ours),
        "ItemLoader, stock settings": ("loader", {}),
        "ItemLoader, our settings": ("loader", ours),
        FLOOR: ("floor", ours),
    }
    files = {RULE: folder / "tree.json"} | {name: folder / f"{n}.jsonl" for n, name in enumerate(spiders)}
    with shop.served() as url:
        arguments = options("-a", {"start_url": url, "workload": workload, **vars(shop)})
        commands = {RULE: rule_command(workload, url, files[RULE])} | {
            name: [BIN / "scrapy", "crawl", spider, "-O", files[name], *arguments, *options("-s", given | UNTHROTTLED)]
            for name, (spider, given) in spiders.items()
        }
        costs = medians(commands, folder, rounds)
    found = {name: elsewhere(contents, path) for name, path in files.items()}
    for name, (products, digest) in found.items():
        assert products == list(range(shop.records)), f"{name} has the wrong products."
        assert name == FLOOR or digest == found[BASE].digest, f"{name} has other data than {BASE}."
    print(f"{workload:<28}{'CPU s':>8}{'ratio':>8}{'pages/s':>9}{'peak MB':>9}")
    for name, (cpu, wall, megabytes) in costs.items():
        print(f"{name:<28}{cpu:>8.2f}{cpu / costs[BASE].cpu:>8.2f}{pages / wall:>9.0f}{megabytes:>9.0f}")
    return verdict("CPU time against the stock spider", costs[RULE].cpu / costs[BASE].cpu, target)


def details(folder, rounds):
    return compare("details", SHOPS["details"], 60 + 60 * 25, 0.45, folder, rounds)


def lists(folder, rounds):
    return compare("lists", SHOPS["lists"], 300, 0.85, folder, rounds)
