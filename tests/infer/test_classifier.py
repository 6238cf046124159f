import json
import random
from pathlib import Path

import pytest

from support import command, folder_pages
from wiccap_scrapy.infer.classifier import Classifier
from wiccap_scrapy.page.page import Page

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NAMES = ["price", "maker", "colour", "weight", "origin", "rating", "stock", "summary", "author", "genre", "venue"]


def words(rng, count):
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=rng.randint(3, 8))) for _ in range(count))


def framed(title, content):
    """The menu and the footer have far more markup than the content of a short page."""
    menu = "".join(f'<li class="{name}-tab"><a href="/{name}">All about {name}</a></li>' for name in NAMES)
    return (
        f'<title>{title} | Shop</title><div class="top"><ul>{menu}</ul></div>'
        f'<div class="content"><h1>{title}</h1>{content}</div><div class="bottom"><ol>{menu}</ol><p>Our terms</p></div>'
    )


def fields(rng):
    """A function that renders some fields, of which the last is optional."""
    chosen = [(rng.choice(["span", "div", "p"]), name) for name in rng.sample(NAMES, rng.randint(3, 6))]
    return lambda: "".join(
        f'<{tag} class="{name}">{words(rng, 2)}</{tag}>' for tag, name in chosen[: rng.choice([None, -1])]
    )


def list_template(rng, name):
    outer, inner = rng.choice([("ul", "li"), ("div", "div"), ("section", "article")])
    render = fields(rng)

    def page():
        count = rng.choice([2, 3, 10, 50])
        records = (f'<{inner}><a href="/x">{words(rng, 3)}</a>{render()}</{inner}>' for _ in range(count))
        return f'<{outer} class="{name}">{"".join(records)}</{outer}>'

    return page


def detail_template(rng, name):
    render = fields(rng)
    return lambda: f'<div class="{name}">{render()}</div>'


def article_template(rng, name):
    forms = ["<p>{}</p>", "<h2>{}</h2>", "<ul><li>{}</li></ul>", '<p>{} <a href="/x">here</a></p>', "<pre>{}</pre>"]

    def page():
        more = "".join(rng.choice(forms).format(words(rng, 20)) for _ in range(rng.choice([0, 1, 5, 40])))
        return f'<div class="{name}"><p>{words(rng, 15)}</p>{more}</div>'

    return page


def site(rng, sizes):
    """Each page with the number of its template."""
    labelled = []
    for number, size in enumerate(sizes):
        template = rng.choice([list_template, detail_template, article_template])(rng, f"{NAMES[number]}-view")
        labelled += [(number, Page("file:///page.html", framed(words(rng, 2), template()))) for _ in range(size)]
    rng.shuffle(labelled)
    return labelled


def grouped(labelled, depths=None):
    classes = Classifier([page for _, page in labelled], depths).classes()
    return sorted(sorted(labelled[index][0] for index in members) for members in classes)


@pytest.mark.parametrize("seed", range(40))
def test_the_templates_of_one_site_are_recovered(seed):
    rng = random.Random(seed)
    sizes = [rng.choice([1, 2, 4, 8]) for _ in range(rng.randint(1, 5))]
    assert grouped(site(rng, sizes)) == [[number] * size for number, size in enumerate(sizes)]


def test_rare_classes_are_found_among_many_pages():
    sizes = [300, 150, 2, 2, 3, 1]
    assert grouped(site(random.Random(0), sizes)) == [[number] * size for number, size in enumerate(sizes)]


def test_a_page_that_looks_alike_but_does_not_parse_is_split_off():
    rng = random.Random(0)
    extras = [""] * 5 + [f'<p class="recall">{words(rng, 25)}</p>']
    pages = [
        Page(f"http://shop.test/item?id={number}", framed(words(rng, 2), f'<p class="about">{words(rng, 3)}</p>{more}'))
        for number, more in enumerate(extras)
    ]
    assert Classifier(pages, [1] * 6).classes() == [[0, 1, 2, 3, 4], [5]]


def test_the_order_of_the_pages_plays_no_part():
    pages = [page for _, page in site(random.Random(1), [3, 3, 3, 1, 1])]
    forward, backward = (
        [{each[index] for index in members} for members in Classifier(each).classes()] for each in (pages, pages[::-1])
    )
    assert forward == backward


@pytest.mark.parametrize("name", ["bbc", "bookshop", "factbook", "proceedings"])
@pytest.mark.parametrize("crawled", [False, True])
def test_the_example_sites(name, crawled):
    def kind(path):
        if len(path.parts) == 1:
            return path.name
        return ("section" if path.stem == "index" else "story") if name == "bbc" else path.parts[0]

    paths = [path.relative_to(EXAMPLES / name) for path in (EXAMPLES / name).rglob("*.html")]
    base = "http://site.test/" if crawled else "file:///"
    labelled = [(kind(p), Page.from_bytes(base + p.as_posix(), (EXAMPLES / name / p).read_bytes())) for p in paths]
    depths = [len(path.parts) - (path.stem == "index") for path in paths] if crawled else None
    kinds = [label for label, _ in labelled]
    assert grouped(labelled, depths) == [[label] * kinds.count(label) for label in sorted(set(kinds))]


def test_copies_empty_pages_and_deep_pages():
    sources = ["", "<h1>One</h1>", "", "<table><tr><td>" * 400 + "Deep"]
    assert sorted(Classifier([Page("file:///a", source, "html") for source in sources]).classes()) == [[0, 2], [1], [3]]
    assert Classifier([]).classes() == []


def test_the_command_prints_files_and_urls_as_they_were_given(serve):
    folder = EXAMPLES / "bookshop"
    url = serve(folder_pages(folder)).url + "/books/poetry.html"
    given = [".", "./books/drama.html", "categories/drama.html", url, "categories//poetry.html"]
    result = command("wiccap", "classify", *given, "--json", cwd=folder)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [[given[1], url], [given[2], given[4]], ["."]]


def test_the_command_lists_the_classes():
    result = command("wiccap", "classify", ".", "books/drama.html", "books/poetry.html", cwd=EXAMPLES / "bookshop")
    assert result.stdout == "Class 1: 2 pages\n  books/drama.html\n  books/poetry.html\nClass 2: 1 page\n  .\n"


@pytest.mark.parametrize(
    ("content", "message"), [('{"a": 1}', "is JSON"), ('<?xml version="1.0"?><a><b></a>', "not well-formed")]
)
def test_the_command_names_a_page_that_it_cannot_use(tmp_path, content, message):
    (tmp_path / "bad").write_text(content)
    result = command("wiccap", "classify", "bad", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "bad" in result.stderr
    assert message in result.stderr
