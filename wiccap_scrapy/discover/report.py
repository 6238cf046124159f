"""One self-contained HTML page on what was discovered. It has no script, and loads nothing."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any
from urllib.parse import unquote, urlsplit

from wiccap_scrapy.discover.discover import Discovery, PageClass
from wiccap_scrapy.discover.picture import picture
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.phrases import clipped, counted
from wiccap_scrapy.rule.model import Node

MARK = '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="generator" content="wiccap discover">'

_ROWS, _CELL, _PAGES = 5, 140, 12
_STYLE = """
:root { color-scheme: light dark; --ink: light-dark(#1c2430, #e3e8ef); --dim: light-dark(#5d6878, #9aa5b5);
  --line: light-dark(#d8dee7, #39424f); --card: light-dark(#fff, #1d232c); --back: light-dark(#f4f6f9, #14181e);
  --accent: light-dark(#1f5fbf, #7db0ff); --tint: light-dark(#ebf2fd, #1d2c44) }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--back); max-width: 1100px;
  margin: 0 auto; padding: 32px 20px }
h1 { margin: 0; font-size: 28px } h2 { margin: 0 0 4px; font-size: 18px; overflow-wrap: anywhere }
h3 { margin: 18px 0 6px; font-size: 14px } p { margin: 4px 0; color: var(--dim); overflow-wrap: anywhere }
section { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 18px 22px;
  margin: 18px 0; overflow-x: auto }
section.warnings { border-left: 4px solid #d98a00 } summary { cursor: pointer; color: var(--dim); margin-top: 12px }
code, pre, svg .name { font-family: ui-monospace, monospace } pre { font-size: 12.5px; margin-bottom: 0 }
h2 code { color: var(--accent); margin-left: 8px; font-size: 15px }
table { border-collapse: collapse; width: 100%; font-size: 13.5px }
th, td { text-align: left; vertical-align: top; padding: 6px 12px; border-bottom: 1px solid var(--line) }
th { background: var(--tint) } td { overflow-wrap: break-word } td:empty::after { content: "–"; color: var(--dim) }
svg { max-width: 100% } svg text { font-size: 12.5px; fill: var(--dim) }
svg .name { font-size: 11.5px; font-weight: 700; fill: var(--ink) }
.used rect { fill: var(--tint); stroke: var(--accent); stroke-width: 1.5 }
.unused rect { fill: var(--card); stroke: var(--dim); stroke-dasharray: 4 3 }
.link { fill: none; stroke: var(--accent); stroke-width: 2 } .head { fill: var(--accent) }
.link.other { stroke: var(--dim); stroke-width: 1; stroke-dasharray: 4 3 } .head.other { fill: var(--dim) }
"""


def report(discovery: Discovery, rule_xml: str) -> str:
    classes, start = discovery.classes, discovery.classes[0].pages[0]
    base = start.site_root or "{}://{}/".format(*urlsplit(start.url))
    names = [_pattern([_short(page.url, base) for page in each.pages]) for each in classes]
    read = {page for finding in discovery.findings.values() for page, _ in finding.values}
    used = [not read.isdisjoint(each.pages) for each in classes]
    used_first = sorted(range(len(used)), key=lambda number: not used[number])
    pages = sum(len(each.pages) for each in classes)
    warnings = "".join(f"<p>{escape(warning)}</p>" for warning in discovery.warnings)
    parts = [
        MARK,
        '<meta name="viewport" content="width=device-width">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{escape(discovery.rule.name)}: site report</title><style>{_STYLE}</style>",
        f"<h1>{escape(discovery.rule.name)}</h1><p>{escape(start.url)}</p>",
        f"<p>{counted(pages, 'sampled page')} in {counted(len(classes), 'class', 'es')}</p>",
        f'<section class="warnings"><h2>Warnings</h2>{warnings}</section>' if warnings else "",
        "<section><h2>Page classes and their links</h2><p>The rule follows the solid arrows. A loop is a next page or "
        f"a subsection. Links that lead back are not drawn.</p>{picture(classes, names, used)}</section>",
        *(_class(discovery, number, names[number], base) for number in used_first),
        f"<section><h2>The rule</h2><pre>{escape(rule_xml)}</pre></section></html>",
    ]
    return "\n".join(parts)


def _class(discovery: Discovery, number: int, name: str, base: str) -> str:
    page_class = discovery.classes[number]
    tables = "".join(_tables(discovery, discovery.rule.root, (), page_class, base))
    if not tables:
        rows = [[_short(page.url, base), _title(page)] for page in page_class.pages[:_ROWS]]
        tables = f"<p>The rule takes no values from these pages.</p>{_table(['page', 'title'], rows)}"
    listed = "<br>".join(escape(_short(page.url, base)) for page in page_class.pages[:_PAGES])
    return (
        f'<section id="class-{number + 1}"><h2>Class {number + 1} <code>{escape(name)}</code></h2>{tables}'
        f"<details><summary>Sampled pages: {len(page_class.pages)}</summary><p>{listed}</p></details></section>"
    )


def _tables(discovery: Discovery, node: Node, path: tuple[str, ...], page_class: PageClass, base: str) -> Iterator[str]:
    """Yield a table for each node whose Items were found on pages of this class."""
    columns = {
        child.name: [_cell(values, base) for page, values in finding.values if page in page_class.pages]
        for child in node.children
        if child.kind == "Item" and (finding := discovery.findings.get((*path, child.name)))
    }
    if rows := list(dict.fromkeys(row for row in zip(*columns.values(), strict=False) if any(row)))[:_ROWS]:
        yield f"<h3>{escape(' / '.join(path) or node.name)}</h3>"
        if len(columns) > 8:  # Too wide to read across.
            yield _table(["item", *map(str, range(1, len(rows[:3]) + 1))], list(zip(columns, *rows[:3], strict=True)))
        else:
            yield _table(list(columns), rows)
    for child in node.children:
        yield from _tables(discovery, child, (*path, child.name), page_class, base)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{row('th', headings)}{''.join(row('td', cells) for cells in rows)}</table>"


def _cell(values: Sequence[Any], base: str) -> str:
    text = " | ".join(_short(str(value), base) for value in values[:20] if value is not None)
    return clipped(text, _CELL)


def _short(text: str, base: str) -> str:
    return "/" + unquote(text.removeprefix(base)) if text.startswith(base) else text


def _title(page: Page) -> str:
    title = page.root.select_one("title, h1")
    return title.text[:_CELL] if title else ""


def _pattern(paths: Sequence[str]) -> str:
    """Return the addresses of a class as one, with a star for what varies."""
    split = [re.split(r"([/?&=]|\.\w+$)", path) for path in paths]
    usual = max(split, key=lambda parts: sum(len(other) == len(parts) for other in split))
    alike = [parts for parts in split if len(parts) == len(usual)]
    pattern = "".join(column[0] if len(set(column)) == 1 else "*" for column in zip(*alike, strict=True))
    return f"{pattern} …" if len(alike) < len(paths) else pattern
