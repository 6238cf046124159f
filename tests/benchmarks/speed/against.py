"""This checkout's CPU time against another's: python tests/benchmarks/speed/against.py CHECKOUT [PART...] [--rounds N].

Both run turn about, on this interpreter, so it needs the libraries of both.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from crawls import WORKS
from measuring import BIN, HERE, contents, cost_of, rule_command, verdict

TARGET = 1.05


def turn_about(title, measure, checkouts, rounds):
    """Each round gives one ratio, and the two take turns at going first."""
    ours, theirs = checkouts
    times = {ours: [], theirs: []}
    for number in range(rounds):
        for checkout in (theirs, ours) if number % 2 else (ours, theirs):
            times[checkout].append(measure(checkout))
    ratios = [mine / other for mine, other in zip(times[ours], times[theirs], strict=True)]
    seconds = f"{median(times[ours]):.3f} s against {median(times[theirs]):.3f} s"
    return verdict(f"{title}: {seconds}. Ratios of {min(ratios):.2f} to {max(ratios):.2f}", median(ratios), TARGET)


def crawl(workload, checkouts, rounds):
    shop = WORKS[workload].shop
    with shop.served() as url:

        def measure(checkout):
            return cost_of(
                rule_command(WORKS[workload].rule, shop, url, checkout / "tree.json"), checkout, checkout
            ).cpu

        is_met = turn_about(workload, measure, checkouts, rounds)
    ours, theirs = (contents(checkout / "tree.json") for checkout in checkouts)
    assert ours.products == list(range(shop.records)), "This checkout has the wrong products."
    assert ours == theirs, "The two have other data."
    return is_met


def details(checkouts, rounds):
    return crawl("details", checkouts, rounds)


def regions(checkouts, rounds):
    return crawl("regions", checkouts, rounds)


def lists(checkouts, rounds):
    return crawl("lists", checkouts, rounds)


def extraction(checkouts, rounds):
    def compare(rule):
        def measure(checkout):
            command = [sys.executable, HERE / "rule_alone.py", rule]
            return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(checkout)}))

        return turn_about(f"extraction, {rule}", measure, checkouts, rounds)

    return all([compare("lists"), compare("product")])


def answers(checkouts, rounds):
    def compare(*words):
        def measure(checkout):
            return cost_of([BIN / "wiccap", *words], checkout, checkout).cpu

        return turn_about(f"wiccap {words[0]}", measure, checkouts, 3 * rounds)

    return all([compare("--help"), compare("check", HERE / "details.xml")])


PARTS = {part.__name__: part for part in (details, regions, lists, extraction, answers)}


def compiled_copy(checkout, folder):
    shutil.copytree(checkout / "wiccap_scrapy", folder / "wiccap_scrapy", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(folder, quiet=1)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    parser.add_argument("--rounds", type=int, default=7)
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(PARTS):
        parser.error(f"There is no part {unknown.pop()}. Choose from {', '.join(PARTS)}.")
    if not (chosen.checkout / "wiccap_scrapy").is_dir():
        parser.error(f"{chosen.checkout} is not a checkout of this project.")
    with tempfile.TemporaryDirectory() as folder:
        checkouts = compiled_copy(HERE.parents[2], Path(folder, "a")), compiled_copy(chosen.checkout, Path(folder, "b"))
        are_met = [PARTS[name](checkouts, chosen.rounds) for name in chosen.parts or PARTS]
    return int(not all(are_met))


if __name__ == "__main__":
    sys.exit(main())
