"""Speed and naming of `wiccap infer`: python tests/benchmarks/inference.py [PAGE...]

With no pages, it times generated shop pages at two sizes. With pages, it times those, and reports how many of the
inferred Items that have a label on the page are named after it.
"""

import random
import re
import resource
import sys
import tempfile
from pathlib import Path
from statistics import median

import lxml.html

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import wiccap_scrapy
from support import command

RUNS = 3


def shop_page(seed, records):
    rng = random.Random(seed)

    def words(count):
        return " ".join("".join(rng.choices("aeioubcdklmnprst", k=rng.randint(3, 9))) for _ in range(count))

    def product(number):
        tags = "".join(f'<li><a href="/tag/{(tag := words(1))}">{tag}</a></li>' for _ in range(rng.randint(1, 4)))
        offer = f'<span class="offer">Save {rng.randint(5, 40)}%</span>' * (rng.random() < 0.3)
        return f"""<article class="product"><img src="/i/{seed}-{number}.jpg"><h3><a href="/p/{seed}-{number}">{words(3)}</a></h3>
<p class="about">{words(12)}</p><span class="price">${rng.randint(1, 900)}.50</span>{offer}<ul class="tags">{tags}</ul></article>"""

    menu = "".join(f'<li><a href="/c/{number}">Department {chr(65 + number)}</a></li>' for number in range(20))
    return f"<nav><ul>{menu}</ul></nav><h1>{words(2)}</h1><main>{''.join(map(product, range(records)))}</main><footer>Terms</footer>"


def cpu_seconds(pages, rule):
    def once():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = command("wiccap", "infer", *pages, "-o", rule, cwd=".", cold=True)
        assert result.returncode == 0, result.stderr
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return median(once() for _ in range(RUNS))


def generated(folder):
    seconds = []
    for records in (52, 520, 5200):
        pages = [folder / f"{seed}.html" for seed in range(5)]
        for seed, page in enumerate(pages):
            page.write_text(shop_page(seed, records))
        seconds.append(cpu_seconds(pages, folder / "shop.xml"))
        tree = wiccap_scrapy.extract(wiccap_scrapy.load_rule(folder / "shop.xml"), shop_page(9, records)).tree["shop"]
        assert len(tree["products"]) == records
        growth = f", {seconds[-1] / seconds[-2]:.1f} times as long" if seconds[1:] else ""
        print(f"5 pages of {pages[0].stat().st_size // 1000} KB, {records} records each: {seconds[-1]:.2f} s{growth}")


def squeezed(text):
    return re.sub(r"[\W_]+", "", text.casefold())


def named_values(tree):
    for name, value in tree.items():
        for entry in value if isinstance(value, list) else [value]:
            if isinstance(entry, dict):
                yield from ((f"{name}.{inner}", text) for inner, text in named_values(entry))
            elif isinstance(entry, str):
                yield name, entry


def labels_by_value(source):
    """Read with lxml, apart from the product: each text that follows a text ending in a colon."""
    document = lxml.html.fromstring(source)
    texts = [
        text for text in map(str.strip, document.xpath("//body//text()[not(parent::script or parent::style)]")) if text
    ]
    labels = {}
    for index, text in enumerate(texts[:-1]):
        label = texts[index - 1] if text == ":" else text
        if text.endswith(":") and not text.endswith("::") and len(label) < 80:
            labels.setdefault(squeezed(texts[index + 1]), set()).add(
                squeezed(" ".join(re.findall(r"[^\W_]+", label)[:8]))
            )
    return labels


def given(pages, folder):
    print(
        f"{len(pages)} pages of {sum(page.stat().st_size for page in pages) // len(pages) // 1000} KB: {cpu_seconds(pages, folder / 'r.xml'):.2f} s"
    )
    rule, verdicts = wiccap_scrapy.load_rule(folder / "r.xml"), {}
    for source in (page.read_text(errors="replace") for page in pages):
        labels = labels_by_value(source)
        for path, value in named_values(wiccap_scrapy.extract(rule, source).tree["r"]):
            if own := labels.get(squeezed(value)):
                verdicts.setdefault(path, []).append(squeezed(path.rpartition(".")[2]).startswith(tuple(own)))
    right = sum(2 * sum(each) > len(each) for each in verdicts.values())
    print(f"Of {len(verdicts)} Items with a label, {right} are named after it: {right / len(verdicts):.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given([*map(Path, sys.argv[1:])], Path(scratch)) if sys.argv[1:] else generated(Path(scratch))
