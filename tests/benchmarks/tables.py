"""Peak memory and CPU time of a run that writes Parquet, Excel and SQLite at once, for each number of products.

python tests/benchmarks/tables.py 10000 100000
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

PER_PAGE = 500
RULE = """<Wiccap Name="Shop" Url="site/0.html"><Region Name="Products" Next="a">
  <Record Name="Product" Css="li" Key="sku">
    <Item Name="sku" Css="b"/><Item Name="price" Css="i" As="Decimal"/><Item Name="text" Css="p"/>
  </Record></Region></Wiccap>"""


def measure(products, folder):
    (folder / "site").mkdir()
    (folder / "rule.xml").write_text(RULE)
    for page, first in enumerate(range(0, products, PER_PAGE)):
        numbers = range(first, min(first + PER_PAGE, products))
        rows = "".join(f"<li><b>S{n}</b><i>{n}.25</i><p>{f'Word {n}. ' * 40}</p></li>" for n in numbers)
        link = f"<a href={page + 1}.html>Next</a>" if numbers.stop < products else ""
        (folder / "site" / f"{page}.html").write_text(f"<ul>{rows}</ul>{link}")
    outputs = ["-Ox.parquet", "-Ox.xlsx", "-adb=sqlite:///x.db", "-sLOG_ENABLED=False"]
    process = subprocess.Popen([Path(sys.executable).with_name("wiccap"), "run", "rule.xml", *outputs], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    with closing(sqlite3.connect(folder / "x.db")) as db:
        assert (status, db.execute("SELECT count(*) FROM Product").fetchone()) == (0, (products,))
    return usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    for products in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as name:
            memory, seconds = measure(products, Path(name))
        print(f"{products:>9,} products: {memory:.0f} MB, {seconds:.1f} s of CPU", flush=True)
