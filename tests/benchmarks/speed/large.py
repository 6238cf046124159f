"""The memory that one value from a page of 30 MB takes, by how dense the page's markup is."""

from measuring import BIN, cost_of
from shop import card

PAGE_BYTES = 30_000_000
RULE = '<Wiccap Name="Page"><Item Name="heading" Css="h1" Required="True"/></Wiccap>'
UNITS = {
    "Product cards": ("<ol>", card(1000)),
    "A table of short cells": ("<table>", "<tr><td>1234</td><td>abcd</td></tr>"),
    "Nothing but short paragraphs": ("", "<p>x"),
}


def large(folder, _rounds):
    (folder / "rule.xml").write_text(RULE)
    print(f"| One value from 30 MB of | Elements | CPU | Peak memory |\n{'| --- ' * 4}|")
    for title, (opening, unit) in UNITS.items():
        thousands = PAGE_BYTES // len(unit.encode()) // 1000
        with (folder / "page.html").open("w", encoding="utf-8") as page:
            page.write(f"<html><body><h1>Everything</h1>{opening}")
            page.writelines(unit * 1000 for _ in range(thousands))
        elements = 1000 * thousands * (unit.count("<") - unit.count("</"))
        is_refused = elements > 3_000_000
        command = [BIN / "wiccap", "run", "rule.xml", "-astart_url=page.html", "-aout=tree.json"]
        cpu, _, megabytes = cost_of(command, folder, exit_code=int(is_refused))
        assert is_refused == ("WDM_MAX_ELEMENTS" in (folder / "log").read_text())
        label = f"{title}, which is refused" if is_refused else title
        print(f"| {label} | {elements:,} | {cpu:.1f} s | {megabytes:.0f} MB |", flush=True)
    return True
