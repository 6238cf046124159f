"""Groups pages by the template that made them."""

from collections.abc import Sequence

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.roadrunner.boxes import Samples, overlap


def classify(pages: Sequence[Page], depths: Sequence[int] | None = None) -> list[list[int]]:
    """Classes as indices into `pages`, the largest first. `depths` has each page's distance from the home page."""
    shapes = [Samples([page]).roots[0].shape for page in pages]
    classes: list[list[int]] = []
    for index in sorted(range(len(pages)), key=lambda index: (pages[index].source, pages[index].url)):
        home = max(classes, key=lambda members: overlap(shapes[members[0]], shapes[index]), default=None)
        if home and overlap(shapes[home[0]], shapes[index]) >= 0.75:
            home.append(index)
        else:
            classes.append([index])
    return [sorted(members) for members in sorted(classes, key=len, reverse=True)]
