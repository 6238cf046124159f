"""Fuzzes the rule reader and the pattern matcher: python tests/benchmarks/fuzz.py --seconds 60

Case N depends only on N and the rules in the repository, so `--seed N --seconds 0` repeats a failure in full.
"""

import argparse
import random
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import extraction
from support.pattern_fuzzing import HOSTILE, try_patterns
from support.rule_fuzzing import random_rule, try_rule
from wiccap_scrapy import RuleError, parse_rule
from wiccap_scrapy.locators.by_pattern import Between
from wiccap_scrapy.rule.model import ByPattern, Pattern

HANG_SECONDS = 10
MAX_GROWTH = 24  # For 8 times the input. Linear is 8, and quadratic 64.
# What stands before a repeated unit, the unit, and what follows.
HOSTILE_RULES = [
    ("", "<?xml ", ""),
    ("", "<!-- -->", "<Wiccap/>"),
    ("<Wiccap><Item Name='a'>", "aaaaaaa\n", "</Item></Wiccap>"),
    ("<Wiccap>", "<Mapping/><x/>", "</Wiccap>"),
    ("<Wiccap>", "<Item Name='a' As='x'/>", "</Wiccap>"),
    ("<Wiccap><Item Name='a' Begin='", "a***", "'/></Wiccap>"),
    ("<Wiccap Url='", "{a", "'/>"),
]


class Hang(BaseException):
    pass


def hang(*_):
    raise Hang


def seconds_for(work):
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    start = time.process_time()
    try:
        work()
        return time.process_time() - start
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def read(before, unit, after, size):
    with suppress(RuleError):
        parse_rule((before + unit * (size // len(unit)) + after).encode())


def match(begin, end, unit, size):
    Between(ByPattern(Pattern(begin), Pattern(end))).spans(unit * (size // len(unit)) + "<>b", True)


def run_on_blank_page(attributes, unit, size):
    extraction(f'<Item Name="v" {attributes}/>', unit * size + "<>")


def growth_faults():
    for work in [
        *(partial(read, *case) for case in HOSTILE_RULES),
        *(partial(match, *case) for case in HOSTILE),
        *(partial(run_on_blank_page, f'{name}="a"', unit) for name in ("Css", "Label", "Json") for unit in " \n"),
    ]:
        try:
            work(100)
            small, large = (seconds_for(partial(work, size)) for size in (25_000, 200_000))
        except (Exception, Hang) as error:
            yield f"{work.args}: {type(error).__name__}"
        else:
            if large > max(0.05, MAX_GROWTH * small):
                yield f"{work.args}: 8 times the input took {large / small:.0f} times as long"


def run_case(seed, counts):
    rng = random.Random(seed)
    counts[try_patterns(rng) if seed % 2 else try_rule(random_rule(rng))] += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="CPU time for random cases")
    parser.add_argument("--seed", type=int, default=0, help="the first case")
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, hang)
    counts, faults = Counter(), {}
    if not options.seconds:
        print(repr(random_rule(random.Random(options.seed))) * (options.seed % 2 == 0))
        return run_case(options.seed, counts)
    slow = list(growth_faults())
    stop = time.process_time() + options.seconds
    for seed in count(options.seed):
        try:
            seconds_for(partial(run_case, seed, counts))
        except (Exception, Hang) as error:
            counts["failed"] += 1
            frames = traceback.extract_tb(error.__traceback__)
            last = next((frame for frame in reversed(frames) if "wiccap_scrapy" in frame.filename), frames[-1])
            place = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}"
            faults.setdefault(place, f"--seed {seed}: {place}: {ascii(str(error))[:300]}")
        if time.process_time() > stop:
            break
    print(*slow, *faults.values(), dict(counts), sep="\n")
    return 1 if slow or faults else 0


if __name__ == "__main__":
    sys.exit(main())
