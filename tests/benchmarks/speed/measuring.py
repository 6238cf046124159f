"""Runs commands turn about, and takes the medians of what they cost."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
UNTHROTTLED = {"AUTOTHROTTLE_ENABLED": False, "DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def cost_of(command, folder, modules=HERE, exit_code=0):
    """Of the whole process, from its start to its exit. `modules` is the folder in which it looks first for imports."""
    project = "wiccap_scrapy.settings" if "wdm" in command else "spiders"
    environment = os.environ | {"PYTHONPATH": str(modules), "SCRAPY_SETTINGS_MODULE": project}
    with Path(folder, "log").open("w+") as log:
        started = time.monotonic()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - started
        log.seek(0)
        assert os.waitstatus_to_exitcode(status) == exit_code, f"{command} failed:\n{log.read()[-5000:]}"
    return Cost(
        usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def medians(commands, folder, rounds, warms_up=()):
    """Those in `warms_up` run once before, so that each measured run has an earlier one to check for drift against."""
    for name in warms_up:
        cost_of(commands[name], folder)
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(cost_of(command, folder))
    return {name: Cost(*map(median, zip(*runs, strict=True))) for name, runs in costs.items()}


def options(flag, values):
    return [f"{flag}{name}={value}" for name, value in values.items()]


def like_regions(workload, shop, folder):
    """Writes the rule of a workload out in full for each of the shop's lists, as Copy Structure does."""
    record = re.search("<Record.*</Record>", (HERE / f"{workload}.xml").read_text(), re.DOTALL)[0]
    regions = (f'<Region Name="List{n}" Url="/list/{n}">\n{record}\n</Region>\n' for n in range(1, shop.lists + 1))
    path = folder / f"{workload}{shop.lists}.xml"
    path.write_text(f'<Wiccap Name="Shop">\n{"".join(regions)}</Wiccap>')
    return path


def rule_command(workload, shop, url, tree, **settings):
    rule = like_regions(workload, shop, tree.parent) if shop.has_index else HERE / f"{workload}.xml"
    arguments = options("-a", {"rule": rule, "start_url": url, "out": tree})
    return [BIN / "scrapy", "crawl", "wdm", *arguments, *options("-s", UNTHROTTLED | settings)]


def elsewhere(function, *arguments):
    """A child's peak memory starts from its parent's, so this process must stay small."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


class Contents(NamedTuple):
    products: list[int]
    digest: str


def contents(path):
    """Of a tree in its own order, and of a feed once it is sorted."""
    number = lambda record: int(record["url"].rpartition("/")[2])  # noqa: E731
    if path.suffix == ".json":
        records = [record for region in json.loads(path.read_bytes())["Shop"].values() for record in region]
    else:
        records = sorted(map(json.loads, path.read_bytes().splitlines()), key=number)
    return Contents([*map(number, records)], hashlib.sha256(json.dumps(records, sort_keys=True).encode()).hexdigest())


def verdict(what, figure, target):
    print(f"{what}: {figure:.2f}, target {target} or less: {'met' if figure <= target else 'MISSED'}\n", flush=True)
    return figure <= target
