"""After edits that the list pages show, and edits to the rule, an incremental run gives what a full one gives."""

import os
from random import Random

import pytest

from support.blog import POSTS, Blog, run_on

ALLOWING_ERRORS = {"WDM_MAX_ERRORS": 100}
CATEGORIES = """<Record Name="Category" Css="nav div" Repetitive="True" {}><Item Name="name"/>
  <Section Name="page" Follow="a">{}</Section></Record>"""
# Each is switched on and off at random. A rule with none of them is POSTS.
RULE_EDITS = [
    ('<Item Name="id" Css="b"/>', '<Item Name="id" Css="b"/><Item Name="stars" Css="i" As="Integer"/>'),
    ('<Item Name="body" Css="p"/>', '<Item Name="body" Css="p" Regex="(\\d+)"/>'),
    ('<Item Name="words" Css="var"/>', '<Item Name="words" Css="var"/><Item Name="of" Value="{item:title}"/>'),
    ("</Section>", '</Section><Item Name="author" Follow="a.author" Css="h2"/>'),
    ('<Section Name="details"', '<Item Name="heading" Follow="a.post" Css="h1"/><Section Name="details"'),
    ('<Region Name="Comments"', '<Region Name="Comments" Next="a.more"'),
    ('<Region Name="Posts"', '<Item Name="first" Css="b"/><Region Name="Posts"'),
    ('Next="a.next"', 'Next="a.next" MaxPages="5"'),
    ('Name="Posts"', 'Name="Posts" Total="count"'),
    (' Order="NewestFirst"', ""),
]


def edit_site(blog, rng, has_total, touched):
    """Edits no post twice between two runs, as the second edit could hide the first."""
    on_first_page, anywhere = rng.choice(blog.posts[:2]), rng.choice(blog.posts)
    pinned = next((post for post in blog.posts if post.is_pinned), anywhere)
    if touched & (chosen := {on_first_page.id, anywhere.id, pinned.id}):
        return
    touched |= chosen
    match rng.choice(["publish", "publish", "edit", "delete", "pin", "bump", "count"]):
        case "publish":
            blog.publish(rng.choice([1, 2, 5]))
        case "edit":
            on_first_page.version += 1
        case "delete" if len(blog.posts) > 8:
            blog.posts.remove(on_first_page)
        case "pin":
            pinned.is_pinned = not pinned.is_pinned
            pinned.version += 1 if blog.pinning == "everywhere" else rng.randrange(2)  # Page 1 may not show the pin.
        case "bump":
            blog.posts.remove(anywhere)
            blog.posts.insert(0, anywhere)
            anywhere.version += 1
        case "count" if has_total and len(blog.posts) > 8:
            blog.posts.remove(anywhere)


def counts(run):
    """What the checks go by. The number of a list's pages may differ, as stored ones are not filled up."""
    tally = run.tally
    nodes = [node for node in tally.plan.nodes if node.name != "Posts"]
    return {node.path: (tally.matches[node.id], tally.misses[node.id], tally.kept[node.id]) for node in nodes}


@pytest.mark.parametrize("seed", range(int(os.environ.get("WICCAP_CASES", "6"))))
def test_an_incremental_run_equals_a_full_one(seed, tmp_path):
    rng = Random(seed)
    pinning = rng.choice(["twice", "moved", "everywhere"])
    blogs = {name: Blog(rng.randint(9, 18), rng.randint(3, 5), pinning) for name in rng.choice(["a", "a", "ab"])}
    around = rng.choice(['Key="name"', ""])
    arguments = rng.choice([{}, {}, {"rows": "Post"}, {"where": "title~1"}])
    edits = set(rng.sample(range(len(RULE_EDITS) - 1), 2))
    has_tokens, kept = rng.randrange(4) == 0, 0

    def pages(target):
        if target == "/" and len(blogs) > 1:
            return "<nav>" + "".join(f"<div><a href=/{name}/>{name}</a></div>" for name in blogs)
        return blogs.get(target[1:2] if len(blogs) > 1 else "a").page(target)

    for turn in range(6):
        if rng.randrange(4) == 0:
            edits ^= {rng.randrange(len(RULE_EDITS))}
        rule = POSTS
        for number in sorted(edits):
            rule = rule.replace(*RULE_EDITS[number])
        has_total = "Total" in rule and pinning == "moved" and "MaxPages" not in rule
        rule = rule if pinning == "moved" else rule.replace(' Total="count"', "")  # It would count a post twice.
        rule = CATEGORIES.format(around, rule) if len(blogs) > 1 else rule
        for blog in blogs.values():
            blog.token = f"&token={turn}" if has_tokens else ""
            blog.broken = {blog.posts[-2].id} if turn == 0 and seed % 3 == 0 else set()
            touched = set()
            for _ in range(rng.randrange(4)):
                edit_site(blog, rng, has_total, touched)
        full = run_on(pages, rule, None, None, ALLOWING_ERRORS, **arguments)
        run = run_on(pages, rule, tmp_path, rng, ALLOWING_ERRORS, incremental="True", **arguments)
        assert (run.tree, run.items) == (full.tree, full.items), turn
        assert counts(run) == counts(full), turn
        assert [problem.code for problem in run.problems] == [problem.code for problem in full.problems], turn
        kept += len(full.targets) - len(run.targets)
    assert kept > 0
