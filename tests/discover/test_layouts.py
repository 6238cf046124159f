"""Discovery on layouts that trackers and blog generators have."""

import json

from support.discovery import discovered, run

WORDS = [
    "orchard",
    "valley",
    "lantern",
    "copper",
    "meadow",
    "signal",
    "harbour",
    "winter",
    "recipe",
    "garden",
    "engine",
    "marble",
    "forest",
]


def words(seed, count):
    return " ".join(WORDS[(seed * 5 + at * (seed % 7 + 1) + at * at) % len(WORDS)] for at in range(count)) + f" {seed}"


def tree_of(pages):
    (records,) = run(discovered(pages.get)[0], pages.get).tree.values()
    return records


def tracker():
    def row(n):
        cells = [f"<a href='/ticket/{n}'>#{n}</a>", f"<a href='/ticket/{n}'>{words(n, 4)}</a>"]
        return "<tr><td>" + "<td>".join([*cells, f"<a href='/milestone/{n % 2}'>Stage {n % 2}</a>"])

    def change(n):
        head = f"<h3>by <span class=author>user{n % 4}</span>, <a href='/timeline'>{n} days ago</a></h3>"
        return f"<div class=change>{head}<div class=comment><p>{words(n + 50, 14)}</p></div></div>"

    def ticket(n):
        return (
            f"<div><h2>Around here</h2><ul><li><a class=prev href='/ticket/{(n - 1) % 12}'>Previous ticket</a>"
            f"<li><a class=next href='/ticket/{(n + 1) % 12}'>Next ticket</a></ul></div>"
            f"<h1>{words(n, 4)}</h1><table><tr><th>Milestone:<td><a href='/milestone/{n % 2}'>Stage {n % 2}</a>"
            f"<tr><th>Build:<td>B-{n}</table><div class=description><p>{words(n + 20, 20)}</p></div>"
            f"<div>{''.join(change(10 * n + at) for at in range(n % 3))}</div>"
        )

    pages = {"/": f"<table><tr><th>Ticket<th>Summary<th>Milestone{''.join(map(row, range(12)))}</table>"}
    pages |= {f"/milestone/{n}": f"<h1>Stage {n}</h1><p>Due in {n + 2} weeks</p>" for n in range(2)}
    return pages | {f"/ticket/{n}": ticket(n) for n in range(12)}


def test_a_table_with_links_in_several_columns_gives_each_row_once_with_its_comments():
    records = tree_of(tracker())
    assert [record["title"] for record in records] == [words(n, 4) for n in range(12)]
    assert records[4]["details"]["comments"] == [{"author": "user0", "date": "40 days ago", "text": words(90, 14)}]
    text = json.dumps(records[4])
    assert (text.count("Stage 0"), "Next ticket" in text, "/ticket/5" in text) == (1, False, False), text


def test_a_linked_number_leaves_the_name_title_to_the_column_that_has_it():
    rows = "".join(f"<tr><td><a href='/book/{n}'>{n}</a><td>{words(n, 4)}" for n in range(12))
    pages = {
        f"/book/{n}": f"<h1>Book {n}</h1><div class=description><p>{words(n + 20, 20)}</p></div>" for n in range(12)
    }
    records = tree_of(pages | {"/": f"<table><tr><th>Id<th>Title{rows}</table>"})
    assert [(record["id"], record["title"]) for record in records] == [(str(n), words(n, 4)) for n in range(12)]


def test_a_list_is_not_named_after_its_spacing():
    cards = "".join(
        f"<article class=margin-bottom--xl><h2><a href='/{n}/'>{words(n, 4)}</a></h2></article>" for n in range(9)
    )
    pages = {
        f"/{n}/": f"<h1>{words(n, 4)}</h1><div class=description><p>{words(n + 20, 20)}</p></div>" for n in range(9)
    }
    pages["/"] = f"<main class=padding-vert--md>{cards}</main>"
    assert list(run(discovered(pages.get)[0], pages.get).tree) == ["entries"]


def blog():
    def listing(base, numbers, card):
        """Pages of four posts, with the pager of each."""
        parts = [numbers[at : at + 4] for at in range(0, len(numbers), 4)]
        urls = [base, *(f"{base}page/{at + 1}/" for at in range(1, len(parts)))]
        for at, part in enumerate(parts):
            links = "".join(f"<a href='{url}'>{to + 1}</a>" for to, url in enumerate(urls) if to != at)
            links += "".join(f"<a rel=next href='{url}'>Next</a>" for url in urls[at + 1 : at + 2])
            yield urls[at], f"{menu}<div id=main>{card(part)}<nav class=pagination>{links}</nav></div>"

    def cards(numbers):
        return "".join(
            f"<article><h2><a href='/post/{n}/'>{words(n, 4)}</a></h2><p>{words(n + 30, 25)}</p></article>"
            for n in numbers
        )

    def years(numbers):
        def year(y):
            own = "".join(f"<li><a href='/post/{n}/'>{words(n, 4)}</a>" for n in numbers if (n + 6) // 8 == y)
            return own and f"<section><div><a href='/archive/202{y}/'>202{y}</a></div><ul>{own}</ul></section>"

        return "".join(map(year, range(3)))

    def post(n):
        tags = "".join(f"<span class=post-tag>{tag}</span>" for tag in WORDS[n % 5 : n % 5 + 2])
        return (
            f"{menu}<article class=post><nav class=post-tags>{tags}</nav><h1>{words(n, 4)}</h1>"
            f"<p>{words(n + 30, 25)}</p><h2>{words(n + 60, 2)}</h2><p>{words(n + 90, 25)}</p>"
            f"<ul><li>{words(n + 120, 3)}</ul></article>"
        )

    menu = "<nav><a href='/archive/'>Archive</a></nav>"
    pages = dict([*listing("/", range(16), cards), *listing("/archive/", range(16), years)])
    for y in range(3):
        pages.update(listing(f"/archive/202{y}/", [n for n in range(16) if (n + 6) // 8 == y], years))
    return pages | {f"/post/{n}/": post(n) for n in range(16)}


def test_a_blog_gives_each_post_once_and_whole_though_its_archive_has_paged_years():
    records = tree_of(blog())
    assert [record["title"] for record in records] == [words(n, 4) for n in range(16)]
    assert records[3]["details"] == {
        "tags": ["copper", "meadow"],
        "body": [words(33, 25), words(63, 2), words(93, 25), words(123, 3)],
    }


def test_a_line_of_text_is_no_label_though_the_like_line_after_it_has_one():
    def row(n):
        lines = f"<div class=line>{WORDS[n]} tools</div>" if n % 6 else ""
        lines += f"<div class=line>Updated <time>2024-05-{n + 10}</time></div>"
        return f"<div class=project><h3><a href='/p/{n}'>Project {n}</a></h3>{lines}</div>"

    pages = {"/": "".join(map(row, range(12)))} | {f"/p/{n}": f"<h1>Project {n}</h1>" for n in range(12)}
    records = tree_of(pages)
    (name,) = (name for name, value in records[1].items() if value == "valley tools")
    assert [record[name] for record in records] == [f"{WORDS[n]} tools" if n % 6 else None for n in range(12)]
