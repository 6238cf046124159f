"""The benchmarks take too long for CI, but each must at least load."""

import subprocess
import sys

from support import REPOSITORY


def test_every_benchmark_script_imports():
    folder = REPOSITORY / "tests" / "benchmarks"
    names = ", ".join(path.stem for path in sorted(folder.glob("*.py")))
    done = subprocess.run([sys.executable, "-c", f"import {names}"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
