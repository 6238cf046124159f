"""Pairwise F1 of `wiccap classify`: python tests/benchmarks/classify.py FOLDER

FOLDER has one subfolder of .html files for each true class. The pages are renamed and shuffled first.
"""

import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from math import comb
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import command

TARGET = 0.95


def pairs_among(labels):
    return sum(comb(count, 2) for count in Counter(labels).values())


def main(folder):
    pages = sorted(Path(folder).glob("*/*.html"))
    random.Random(0).shuffle(pages)
    truth = {f"{number}.html": page.parent.name for number, page in enumerate(pages)}
    if not pairs_among(truth.values()):
        sys.exit(f"{folder} has no subfolder with two or more .html files.")
    with tempfile.TemporaryDirectory() as scratch:
        for name, page in zip(truth, pages, strict=True):
            shutil.copyfile(page, Path(scratch, name))
        result = command("wiccap", "classify", *truth, "--json", cwd=scratch)
    assert result.returncode == 0, result.stderr
    classes = json.loads(result.stdout)
    assert sorted(name for names in classes for name in names) == sorted(truth)
    found = {name: number for number, names in enumerate(classes) for name in names}
    right = pairs_among((found[name], truth[name]) for name in truth)
    claimed, wanted = pairs_among(found.values()), pairs_among(truth.values())
    f1 = 2 * right / (claimed + wanted)
    print(f"{len(pages)} pages of {len(set(truth.values()))} classes were put in {len(classes)}.")
    print(f"Precision {right / (claimed or 1):.3f}, recall {right / wanted:.3f}, F1 {f1:.3f}. Target: {TARGET}.")
    return int(f1 < TARGET)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
