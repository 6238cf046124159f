"""The page classes and their links, as inline SVG: a column for each distance from the start page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

from wiccap_scrapy.discover.discover import PageClass
from wiccap_scrapy.phrases import counted

_WIDTH, _HEIGHT, _GAP_X, _GAP_Y, _MARGIN = 200, 62, 64, 44, 40
_LETTERS = 25

Point = tuple[int, int]


def picture(classes: Sequence[PageClass], names: Sequence[str], used: Sequence[bool]) -> str:
    columns: dict[int, list[int]] = defaultdict(list)
    depths = _depths(classes)
    for number in sorted(depths, key=lambda number: (depths[number], not used[number])):
        columns[depths[number]].append(number)
    corners = {
        number: (12 + x * (_WIDTH + _GAP_X), _MARGIN + y * (_HEIGHT + _GAP_Y))
        for x, column in enumerate(columns.values())
        for y, number in enumerate(column)
    }
    width = max(x for x, _ in corners.values()) + _WIDTH + _MARGIN
    height = max(y for _, y in corners.values()) + _HEIGHT + 16
    heads = "".join(
        f'<marker id="{kind}" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="9" markerHeight="9" orient="auto" '
        f'markerUnits="userSpaceOnUse"><path class="head {kind}" d="M0 0L8 4L0 8z"/></marker>'
        for kind in ("followed", "other")
    )
    boxes = (_box(number, classes[number], names[number], used[number], corner) for number, corner in corners.items())
    return (
        f'<svg role="img" aria-label="The page classes and their links" width="{width}" viewBox="0 0 {width} {height}">'
        f"<defs>{heads}</defs>{''.join(sorted(_arrows(classes, corners), reverse=True))}{''.join(boxes)}</svg>"
    )


def _depths(classes: Sequence[PageClass]) -> dict[int, int]:
    """Return each class's distance from the start page, along the rule's own way where it has one."""
    depths, pending = {0: 0}, [0]
    for source in pending:
        for target in sorted(classes[source].followed - depths.keys()):
            depths[target] = depths[source] + 1
            pending.append(target)
    return {number: depths.get(number, each.depth) for number, each in enumerate(classes)}


def _arrows(classes: Sequence[PageClass], corners: dict[int, Point]) -> Iterator[str]:
    for source, each in enumerate(classes):
        for target in each.links:
            kind = "followed" if target in each.followed else "other"
            # Menus link every class to every other. Only the links that lead further in say something.
            if kind == "followed" or corners[target][0] > corners[source][0]:
                curve = _curve(corners[source], corners[target])
                yield f'<path class="link {kind}" d="{curve}" marker-end="url(#{kind})"/>'


def _curve(source: Point, target: Point) -> str:
    (x, y), (to_x, to_y), middle = source, target, _HEIGHT // 2
    if source == target:
        return f"M{x + _WIDTH - 24} {y}c0 -32 -44 -32 -44 0"
    if to_x == x:
        return f"M{x + _WIDTH} {y + 46}c36 0 36 {to_y - y - 30} 0 {to_y - y - 30}"
    if to_x < x or (to_y == y and to_x - x > _WIDTH + _GAP_X):
        return f"M{x + 60} {y}C{x + 60} {y - 44} {to_x + 40} {to_y - 44} {to_x + 40} {to_y}"
    bend = x + _WIDTH + _GAP_X // 2
    return f"M{x + _WIDTH} {y + middle}C{bend} {y + middle} {bend} {to_y + middle} {to_x} {to_y + middle}"


def _box(number: int, page_class: PageClass, name: str, is_used: bool, corner: Point) -> str:
    count = len(page_class.pages)
    shown = name if len(name) <= _LETTERS else "…" + name[1 - _LETTERS :]
    offsets = (4, 0) if count > 1 else (0,)
    sheets = "".join(f'<rect x="{at}" y="{at}" width="{_WIDTH}" height="{_HEIGHT}" rx="8"/>' for at in offsets)
    note = f"{counted(count, 'page')}{'' if is_used else ', left out'}"
    return (
        f'<a href="#class-{number + 1}"><g class="{"used" if is_used else "unused"}" transform="translate{corner}">'
        f'<title>{escape(name)}</title>{sheets}<text class="name" x="12" y="26">{escape(shown)}</text>'
        f'<text x="12" y="47">Class {number + 1} · {note}</text></g></a>'
    )
