import random

import pytest

from support.simulation import simulate

RULE = """
<Region Name="Shelves" Next="a.next">
  <Record Name="Shelf" Css="li">
    <Item Name="title" Follow="a" Css="h1"/>
    <Item Name="name" Css="a"/>
    <Region Name="Books" Follow="a" Next="a.next">
      <Record Css="li"><Item Name="name" Css="a"/><Section Name="more" Follow="a"><Item Name="h" Css="h1"/></Section></Record>
    </Region>
  </Record>
</Region>
<Item Name="about" Url="/about" Css="h1"/>
<Item Name="heads" Follow="li a" Multiple="True"/>
"""


def random_site(rng):
    """Pages, and the names that the tree must hold: shelves with their books, or None for a dead link."""
    pages = {"/about": "<h1>About</h1>"} | {f"/b{n}": f"<h1>Book {n}</h1>" for n in range(6) if rng.random() < 0.8}

    def paged(path, names):
        chunks = [names[start : start + 2] for start in range(0, len(names), 2)]
        for number, chunk in enumerate(chunks):
            entries = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in chunk)
            pager = f'<a class=next href="?p={number + 1}">' * (number + 1 < len(chunks))
            pages[path + f"?p={number}" * bool(number)] = f"<h1>{path}</h1><ul>{entries}</ul>{pager}"

    shelves = {f"s{n}": [f"b{b}" for b in rng.sample(range(6), rng.randint(1, 5))] for n in range(rng.randint(2, 6))}
    shelves["gone"] = None
    paged("/", list(shelves))
    for name, books in shelves.items():
        paged(f"/{name}", books or [])
    return pages, shelves


@pytest.mark.parametrize("seed", range(25))
def test_the_order_of_responses_never_changes_the_output(seed):
    rng = random.Random(seed)
    pages, shelves = random_site(rng)
    in_order = simulate(RULE, pages)
    found = {
        shelf["name"]: shelf["Books"] and [b["name"] for b in shelf["Books"]] for shelf in in_order.tree["Shelves"]
    }
    assert list(found.items()) == list(shelves.items())
    assert in_order.tree["about"] == "About"
    for _ in range(4):
        shuffled = simulate(RULE, pages, rng)
        assert repr((shuffled.tree, shuffled.items, shuffled.errors)) == repr(
            (in_order.tree, in_order.items, in_order.errors)
        )
