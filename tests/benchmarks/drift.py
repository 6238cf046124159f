"""How well the drift checks tell a broken rule from new content: python tests/benchmarks/drift.py FOLDER

FOLDER is as for repair.py, and so are the rules. Each trial splits a site's pages at random: a good run reads one part,
and the next run the other, either unchanged or redesigned. A redesign breaks the rule if any value on the pages of that
run is then wrong or missing. Each kind of change is tried alone, and all are tried together.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from repair import learned_rule, records_of

import wiccap_scrapy
from support.redesigns import CHANGES, Redesign, access_denied
from wiccap_scrapy.api import extract_page
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.expecting import judged
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import RowKind
from wiccap_scrapy.monitor.drift.comparison import departures
from wiccap_scrapy.monitor.drift.odds import Limits
from wiccap_scrapy.monitor.drift.profile import Profile
from wiccap_scrapy.monitor.drift.profiler import Profiler
from wiccap_scrapy.output.tally import Tally
from wiccap_scrapy.page.page import Page


class Reading:
    """What a crawl would put in its journal for one page."""

    def __init__(self, plan, name, source):
        page, task = Page(f"http://site.test/{name}", source), plan.first_task()
        self.rows = step(plan, task, judged(plan, task, page)).rows
        self.records = records_of(extract_page(plan, page).tree)


def run(plan, readings):
    """The profile as it comes back from the state, and whether the run fails without drift checks."""
    profiler, tally = Profiler(plan), Tally(plan)
    for row in profiler.watching(row for reading in readings for row in reading.rows):
        if row.kind in (RowKind.COUNTS, RowKind.ERROR):
            tally.add(row)
    profile = Profile.from_json(json.loads(json.dumps(profiler.profile().to_json())))
    return profile, bool(tally.failed_checks() or tally.error_count)


def trials(options, site, plan, old, new, label):
    """Yields, for each split, the share of the values that changed, the departures, and the other checks' verdict."""
    random, names = Random(f"{site.name} {label}"), sorted(old)
    size = min(options.pages, len(names) // 2)
    for _ in range(options.splits if new is old else options.splits // 20):
        random.shuffle(names)
        first, second = names[:size], names[size : 2 * size]
        normal, has_failed = run(plan, [old[name] for name in first])
        if has_failed:
            continue  # It would not have been kept.
        profile, has_failed = run(plan, [new[name] for name in second])
        true, given = (
            sum((record for name in second for record in each[name].records), Counter()) for each in (old, new)
        )
        is_broken = any(old[name].records != new[name].records for name in second)
        damage = max((true - given).total(), (given - true).total(), is_broken) / max(true.total(), 1)
        yield damage, departures(plan, normal, profile, Limits()), has_failed


def run_site(options, site, rules):
    rule = wiccap_scrapy.load_rule(learned_rule(site, rules))
    plan, names = compile_rule(rule), sorted(json.loads((site / "truth.json").read_text()))
    sources = {name: Page.from_bytes("", (site / name).read_bytes()).source for name in names}
    old = {name: Reading(plan, name, source) for name, source in sources.items()}
    counts, notes = defaultdict(Counter), Counter()
    for _, found, has_failed in trials(options, site, plan, old, old, "unchanged"):
        counts["unchanged"].update(runs=1, drift=bool(found), either=bool(found or has_failed), other=has_failed)
        notes.update(f"false alarm: {each.node.name}: {each.what}" for each in found)
    cases = [("denied", "", {name: access_denied(len(site.name), name) for name in names})]
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        for changes in [*((change,) for change in CHANGES), CHANGES]:
            redesign = Redesign(f"{site.name} {seed}", list(sources.values()), rule, changes)
            pages = {name: redesign.apply(source).html for name, source in sources.items()}
            cases.append(("together" if changes[1:] else changes[0], seed, pages))
    for kind, seed, pages in cases:
        new = {name: Reading(plan, name, source) for name, source in pages.items()}
        for damage, found, has_failed in trials(options, site, plan, old, new, f"{kind} {seed}"):
            if damage:
                for group in (kind, "redesigns")[: 1 if kind == "denied" else 2]:
                    counts[group].update(runs=1, drift=bool(found), either=bool(found or has_failed), other=has_failed)
                if not (found or has_failed):
                    notes[f"missed: {kind} {seed}, which changed {damage:.0%} of the values"] += 1
    for note, times in notes.most_common(options.explain):
        print(f"    {site.name}: {times} x {note}")
    return counts


def line(name, count):
    runs = count["runs"] or 1
    return (
        f"{name:24} {count['runs']:5} runs  any check {count['either'] / runs:6.1%}  drift {count['drift'] / runs:6.1%}  "
        f"only drift {(count['either'] - count['other']) / runs:6.1%}  other checks {count['other'] / runs:6.1%}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--site", nargs="+", help="only these sites")
    parser.add_argument("--seeds", type=int, default=3, help="redesigns of each site, for each kind of change")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--splits", type=int, default=200, help="of each unchanged site; a redesign has a twentieth")
    parser.add_argument("--pages", type=int, default=sys.maxsize, help="in a run; default: half of the site's")
    parser.add_argument("--rules", type=Path, help="a folder in which learned rules are kept between runs")
    parser.add_argument("--explain", type=int, default=0, metavar="N", help="print each site's N commonest mistakes")
    options = parser.parse_args()
    truths = [path for suite in ("details", "lists") for path in sorted(options.folder.glob(f"{suite}/*/truth.json"))]
    sites = [path.parent.resolve() for path in truths if not options.site or path.parent.name in options.site]
    if not sites:
        parser.error("There is no such site in FOLDER/details or FOLDER/lists.")
    totals = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as work:
        for site in sites:
            for kind, count in run_site(options, site, (options.rules or Path(work)).resolve()).items():
                totals[kind].update(count)
    print("Runs that fail, of those with a broken rule:")
    for kind in (*CHANGES, "together", "redesigns", "denied"):
        print(line("all redesigns" if kind == "redesigns" else kind, totals[kind]))
    print("False alarms:", line("unchanged", totals["unchanged"]), sep="\n")


if __name__ == "__main__":
    main()
