"""Moves runs onto and between the store's shelves."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from wiccap_scrapy.fetch.secrets import swap_stand_ins
from wiccap_scrapy.monitor.drift.profile import Profile
from wiccap_scrapy.monitor.drift.samples import PAGES_OF_A_TYPE, chosen, page_types_of
from wiccap_scrapy.monitor.drift.store import PackedPage, Shelf, Store, damaged, opened


@dataclass(frozen=True)
class Normal:
    profile: Profile
    run: str | None


def read_normal(state_folder: Path) -> Normal | None:
    with opened(state_folder) as store:
        about = store.about("normal")
    try:
        return Normal(Profile.from_json(about["profile"]), about["run"]) if about else None
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(state_folder, error) from None


def keep(state_folder: Path, shelf: Shelf, about: dict[str, Any], pages: list[PackedPage], paths: set[str]) -> None:
    """Stores a run, with the pages that its other processes left here. `paths` are those of the rule's nodes."""
    with opened(state_folder, to_write=True) as store:
        for other in ("unfinished", "failed", "normal") if about["run"] else ():
            if store.about(other).get("run") == about["run"]:
                pages = [page for page in store.pages(other) if not page.about.get("is_older")] + pages
        pages = chosen(pages)
        if shelf != "unfinished":
            pages += _older(store, about["stand_ins"], pages, paths)
            store.clear("unfinished")
            store.clear("failed")
        store.put(shelf, about, pages)


def _older(store: Store, stand_ins: dict[str, str], pages: list[PackedPage], paths: set[str]) -> list[PackedPage]:
    """The normal run's pages of the types that `pages` lack, as only a killed process or another machine saw them."""
    covered = {page_type for page in pages for page_type in page_types_of(page)}
    theirs = cache(lambda: store.about("normal").get("stand_ins", {}))  # It is read with the whole profile.
    older = []
    for page in store.pages("normal"):
        if lacking := [each for each in page_types_of(page) if each not in covered and each[0] in paths]:
            about = json.dumps(page.about | {"is_older": True, "doors": lacking})
            older.append(page._replace(about=json.loads(swap_stand_ins(about, theirs(), stand_ins))))
    return older


def filled_up(state_folder: Path, stand_ins: dict[str, str], pages: list[PackedPage]) -> list[PackedPage]:
    """Returns an incremental run's few pages with the normal run's, for each page type that has room."""
    with opened(state_folder) as store:
        theirs, stored = store.about("normal").get("stand_ins", {}), store.pages("normal")
    pages = chosen(pages)
    counts = Counter(page_type for page in pages for page_type in page_types_of(page))
    urls = {page.about["url"] for page in pages}
    for number, page in enumerate(stored):
        if page.about["url"] not in urls and all(0 < counts[each] < PAGES_OF_A_TYPE for each in page_types_of(page)):
            about = json.dumps(page.about | {"address": f"~{number:06}"})  # It sorts after any of this run's.
            pages.append(page._replace(about=json.loads(swap_stand_ins(about, theirs, stand_ins))))
    return pages


def _has_failed_run(state_folder: Path) -> bool:
    with opened(state_folder) as store:  # Opening it to write would create the file.
        return bool(store.about("failed"))


def forget_failed(state_folder: Path) -> None:
    if _has_failed_run(state_folder):
        with opened(state_folder, to_write=True) as store:
            store.clear("failed")


def accept(state_folder: Path) -> dict[str, Any]:
    """Makes the run that last departed the normal one, and tells of it. Empty if there is none."""
    if not _has_failed_run(state_folder):
        return {}
    with opened(state_folder, to_write=True) as store:
        if about := store.about("failed"):
            store.put("normal", about, store.pages("failed"))
            store.clear("failed")
        return about
