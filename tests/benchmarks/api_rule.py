"""The CPU time of the rule that `learn --render` writes for the Vite shop, against a rendered rule. Linux only.

Usage: python tests/benchmarks/api_rule.py [ROUNDS]
"""

import ctypes
import json
import os
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import BIN, QUICK
from support.apps import PRODUCTS, running_app, shown_price

PR_SET_CHILD_SUBREAPER = 36
TARGET = 0.1
RENDERED = """<Wiccap Name="Shop">
  <Mapping><Link Type="Static" WaitFor="li.product">{url}<Scroll Css="li.product"/></Link></Mapping>
  <Region Name="records"><Record Name="record" Css="li.product">
    <Item Name="name" Css=".name"/><Item Name="price" Css=".price" As="Price"/>
  </Record></Region>
</Wiccap>"""


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of_run(rule):
    """Returns the CPU seconds of a crawl and of every process that it starts. It must give every product."""
    before, out = cpu_of_children(), rule.with_suffix(".json")
    line = [BIN / "wiccap", "run", rule, "-a", f"out={out}", *QUICK, "-s", "DOWNLOAD_DELAY=0"]
    crawl = subprocess.Popen(line, cwd=rule.parent, stderr=subprocess.DEVNULL)
    assert crawl.wait() == 0, f"The crawl of {rule.name} failed."
    wait_for_orphans()
    [tree] = json.loads(out.read_text()).values()
    assert tree["records"] == [{"name": each["name"], "price": each["priceCents"] / 100} for each in PRODUCTS]
    return cpu_of_children() - before


def wait_for_orphans():
    """Counts in the processes of Chromium that outlive their parents."""
    with suppress(ChildProcessError):
        while True:
            os.wait()


def measure(url, rounds):
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with TemporaryDirectory() as folder:
        learned, rendered = Path(folder, "learned.xml"), Path(folder, "rendered.xml")
        example = [f"name={PRODUCTS[0]['name']}", f"price={shown_price(PRODUCTS[0])}"]
        subprocess.run([BIN / "wiccap", "learn", url, *example, "--render", *QUICK, "-o", learned], check=True)
        wait_for_orphans()
        rendered.write_text(RENDERED.format(url=url))
        costs = [(cost_of_run(learned), cost_of_run(rendered)) for _ in range(rounds)]
    by_api, in_browser = map(median, zip(*costs, strict=True))
    print(f"API rule: {by_api:.2f} s of CPU. Rendered rule: {in_browser:.2f} s.")
    print(f"Ratio: {by_api / in_browser:.2f}, target {TARGET} or less.")


if __name__ == "__main__":
    # The app's server must not be a child of the process that waits for all of its children.
    with running_app("vite") as address, ProcessPoolExecutor(1) as pool:
        pool.submit(measure, address, int(sys.argv[1]) if sys.argv[1:] else 3).result()
