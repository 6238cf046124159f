"""The speed benchmark: python tests/benchmarks/speed [PART...] [--rounds N]. It needs the `bench` extra."""

import argparse
import compileall
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from crawls import details, lists, netweir, regions
from growth import growth, region_growth
from large import large
from measuring import BIN, HERE, elsewhere, medians, verdict


def compare_extraction(rounds):
    from extraction import compare

    return compare(rounds)


def extraction(_folder, rounds):
    return elsewhere(compare_extraction, rounds)


def report_disk(folder):
    from disk import report

    report(folder)


def disk(folder, _rounds):
    elsewhere(report_disk, folder)
    return True


def answers(folder, rounds):
    commands = {"--help": [BIN / "wiccap", "--help"], "check": [BIN / "wiccap", "check", HERE / "details.xml"]}
    costs = medians(commands, folder, 3 * rounds)
    return all([verdict(f"wiccap {name}, CPU seconds", cost.cpu, 0.4) for name, cost in costs.items()])  # noqa: C419


PARTS = {
    part.__name__: part for part in (details, regions, lists, extraction, answers, growth, region_growth, large, disk)
}
OFFERED = PARTS | {"netweir": netweir}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(OFFERED)}; by default all but the last")
    parser.add_argument("--rounds", type=int, default=7)
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(OFFERED):
        parser.error(f"There is no part {unknown.pop()}. Choose from {', '.join(OFFERED)}.")
    for source in (HERE, Path(find_spec("wiccap_scrapy").origin).parent):  # As pip has done for the libraries.
        compileall.compile_dir(source, quiet=1)
    are_met = []
    for name in chosen.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            are_met.append(OFFERED[name](Path(folder), chosen.rounds))
    return int(not all(are_met))


if __name__ == "__main__":
    sys.exit(main())
