"""Runs rules on generated sites with and without faults: python tests/benchmarks/faults.py [SEEDS]"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.faulty_sites import check


def main(seeds):
    verdicts, broken = Counter(), 0
    for seed in range(seeds):
        verdict, breach = check(seed)
        verdicts[verdict] += 1
        if breach:
            broken += 1
            print(f"seed {seed}: {breach}")
    print(f"{seeds:,} seeds: {dict(verdicts)}, and {broken} broken promises")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
