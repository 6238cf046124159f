"""How well `wiccap repair` follows seeded redesigns of real sites: python tests/benchmarks/repair.py FOLDER

FOLDER holds the suites `details` and `lists`: a folder for each site, with its pages and a truth.json. A rule is learned
for each site, and what it gives on the original pages is the truth. Values are compared exactly, but for white space.

Modes: `same` repairs from up to five pages before and after the redesign; `other` from old pages and different new
ones; `denied` from old pages and "Access denied" pages. The mended rule is scored on all of the site's new pages.
"""

import argparse
import html
import json
import re
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import wiccap_scrapy
from support import command
from support.redesigns import CHANGES, Redesign, access_denied
from wiccap_scrapy.page.page import Page

MODES = ("same", "other", "denied")
SAMPLES = 5


def shown(labelled):
    return " ".join(html.unescape(re.sub("<.*?>", " ", labelled, flags=re.DOTALL)).split())


def learned_rule(site, cache):
    """From the labels of the fullest page, and two more pages. Its Url makes links alike on old and new pages."""
    rule = cache / site.name / "rule.xml"
    if not rule.exists():
        labels = json.loads((site / "truth.json").read_text())
        if site.parent.name == "lists":
            first, *others = sorted(labels, key=lambda page: (-len(labels[page]), page))
            rows = [{f"f{at}": shown(cell) for at, cell in enumerate(row)} for row in labels[first][:2]]
            example = {"records": rows}
        else:
            first, *others = sorted(labels, key=lambda page: (-len([*filter(None, labels[page].values())]), page))
            facts = {name: [*map(shown, texts)] for name, texts in labels[first].items() if texts}
            example = {"values": {name: texts if texts[1:] else texts[0] for name, texts in facts.items()}}
        examples = [{"page": str(site / first), **example}] + [
            {"page": str(site / page)} for page in sorted(others)[:2]
        ]
        rule.parent.mkdir(parents=True, exist_ok=True)
        (rule.parent / "examples.json").write_text(json.dumps(examples))
        done = command("wiccap", "learn", "--examples", "examples.json", "-o", rule.name, cwd=rule.parent)
        assert done.returncode == 0, done.stderr
        rule.write_text(re.sub(r'Url="[^"]*"', 'Url="http://site.test/"', rule.read_text(), count=1))
    return rule


def records_of(tree):
    """Each Record of a list, or else the page, as a Counter of (Item, value)."""
    (content,) = tree.values()
    return [
        Counter(
            (name, "".join(str(value).split()))
            for name, given in record.items()
            if not name.startswith("_")
            for value in (given if isinstance(given, list) else [given])
            if value not in (None, "")
        )
        for record in (content["records"] or [] if "records" in content else [content])
    ]


def paired(given, true):
    """Gives each Record the free true one with which it shares most, so that a value in another's Record is wrong."""
    if len(given) == len(true) == 1:
        return [(given[0], true[0])]
    holders, free, pairs = defaultdict(list), set(range(len(true))), []
    for at, record in enumerate(true):
        for value in record:
            holders[value].append(at)
    for record in given:
        votes = Counter(at for value in record for at in holders[value] if at in free)
        best = min(votes, key=lambda at: (-votes[at], at), default=None)
        free.discard(best)
        pairs.append((record, Counter() if best is None else true[best]))
    return pairs


def score(trees, truths, removed):
    tally = Counter()
    for tree, truth in zip(trees, truths, strict=True):
        true = records_of(truth)
        tally["wanted"] += sum(count for record in true for (name, _), count in record.items() if name not in removed)
        tally["removed"] += sum(count for record in true for (name, _), count in record.items() if name in removed)
        for record, partner in paired(records_of(tree), true):
            for (name, value), count in record.items():
                right = min(count, partner[name, value])
                if name in removed:
                    tally.update({"invented": count - right, "from elsewhere": right})
                else:
                    was_null = partner and all(name != other for other, _ in partner)
                    tally.update({"right": right, "wrong": count - right, "were null": count if was_null else 0})
    return tally


def extracted(rule, pages, folder):
    if not (folder / rule).exists():
        return [{"rule": {}} for _ in pages]
    return [json.loads(line) for line in command("wiccap", "extract", rule, *pages, cwd=folder).stdout.splitlines()]


def run_case(folder, mode, names, truths, removed, unmended):
    count = min(SAMPLES, len(names) // 2 if mode == "other" else len(names))
    kind = "denied" if mode == "denied" else "new"
    pages = [f"{kind}/{name}" for name in names]
    samples = pages[count : 2 * count] if mode == "other" else pages[:count]
    mended, began = f"mended-{mode}.xml", time.monotonic()
    arguments = [
        "repair",
        "rule.xml",
        "--old",
        *(f"old/{name}" for name in names[:count]),
        "--new",
        *samples,
        "-o",
        mended,
    ]
    tally = Counter()
    if unmended:
        shutil.copy(folder / "rule.xml", folder / mended)
    else:
        done = command("wiccap", *arguments, cwd=folder, timeout=600)
        (folder / f"repair-{mode}.log").write_text(f"wiccap {' '.join(arguments)}\n{done.stdout}{done.stderr}")
        if done.returncode not in (0, 1) or "Traceback" in done.stderr or not (folder / mended).exists():
            print(f"{folder.name} {mode}: exit {done.returncode}: {done.stderr.strip()[-200:]}", file=sys.stderr)
            tally["failed"] += 1
    tally["seconds"] = time.monotonic() - began
    trees, rule = extracted(mended, pages, folder), wiccap_scrapy.load_rule(folder / "rule.xml")
    before = [wiccap_scrapy.extract(rule, (folder / page).read_bytes()).tree for page in pages]
    if mode == "denied":
        tally["given"], tally["unmended"] = (
            sum(r.total() for t in each for r in records_of(t)) for each in (trees, before)
        )
    else:
        tally.update(score(trees, truths, removed), unmended=score(before, truths, removed)["right"])
    return tally


def run_site(options, work, site):
    path = learned_rule(site, options.rules or work / "rules")
    rule, names = wiccap_scrapy.load_rule(path), sorted(json.loads((site / "truth.json").read_text()))
    sources = [Page.from_bytes("", (site / name).read_bytes()).source for name in names]
    truths = [wiccap_scrapy.extract(rule, source).tree for source in sources]
    tallies = {mode: Counter() for mode in options.modes}
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        folder = (options.keep or work) / f"{site.name}-{seed}"
        # A seed of the site's own, so that one run tries as many redesigns as there are sites.
        redesign = Redesign(f"{site.name} {seed}", sources, rule, options.changes)
        new = dict(zip(names, map(redesign.apply, sources), strict=True))
        denied = [access_denied(seed + len(site.name), name) for name in names]
        for kind, pages in (("old", sources), ("new", [page.html for page in new.values()]), ("denied", denied)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            for name, page in zip(names, pages, strict=True):
                (folder / kind / name).write_text(page, encoding="utf-8-sig")  # The mark overrules a page's <meta>.
        for stale in folder.glob("mended-*.xml"):
            stale.unlink()
        shutil.copy(path, folder / "rule.xml")
        removed = set().union(*(page.removed for page in new.values()))
        facts = {
            name: {"removed": sorted(page.removed), "elsewhere": sorted(page.elsewhere), "old": truth}
            for (name, page), truth in zip(new.items(), truths, strict=True)
        }
        (folder / "truth.json").write_text(json.dumps(facts, indent=1))
        for mode, tally in tallies.items():
            tally.update(run_case(folder, mode, names, truths, removed, options.unmended))
    return tallies


def share(tally, key):
    return tally[key] / (tally["wanted"] or 1)


def line(mode, name, tally):
    if mode == "denied":
        figures = f"{tally['given']:4} values given (unmended {tally['unmended']})"
    else:
        figures = (
            f"recovered {share(tally, 'right'):.3f} of {tally['wanted']:5} (unmended {share(tally, 'unmended'):.3f})  "
            f"wrong {tally['wrong']:4} ({tally['were null']} were null)  of {tally['removed']:4} removed: "
            f"invented {tally['invented']}, true from elsewhere {tally['from elsewhere']}"
        )
    return f"{mode:6} {name:24} {figures}  {tally['seconds']:.1f} s" + f"  {tally['failed']} FAILED" * bool(
        tally["failed"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    absolute = lambda path: Path(path).resolve()  # noqa: E731
    parser.add_argument("folder", type=absolute)
    parser.add_argument("--site", nargs="+", help="only these sites")
    parser.add_argument("--seeds", type=int, default=1, help="redesigns of each site")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=CHANGES, help="default: all together")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--rules", type=absolute, help="a folder in which learned rules are kept between runs")
    parser.add_argument("--keep", type=absolute, help="a folder for each case's rules, pages, truth and logs")
    parser.add_argument("--unmended", action="store_true", help="score the old rule in place of a mended one")
    options = parser.parse_args()
    sites = [
        path.parent for suite in ("details", "lists") for path in sorted(options.folder.glob(f"{suite}/*/truth.json"))
    ]
    sites = [site for site in sites if not options.site or site.name in options.site]
    if not sites:
        parser.error("There is no such site in FOLDER/details or FOLDER/lists.")
    with tempfile.TemporaryDirectory() as work, ProcessPoolExecutor(2) as pool:
        results = list(pool.map(partial(run_site, options, Path(work)), sites))
    for mode in options.modes:
        total = Counter()
        for site, tallies in zip(sites, results, strict=True):
            print(line(mode, site.name, tallies[mode]))
            total.update(tallies[mode])
        print(line(mode, "all values", total))
        if mode != "denied":  # The lists have most of the values.
            means = (
                sum(share(each[mode], key) for each in results) / len(sites) for key in ("right", "unmended", "wrong")
            )
            print("{:6} {:24} recovered {:.3f} (unmended {:.3f})  wrong {:.3f}\n".format(mode, "mean of sites", *means))


if __name__ == "__main__":
    main()
