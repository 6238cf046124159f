"""Whole lists, their paging and their forms."""

import pytest

BOOKS = [
    ("Emma", "Jane Austen", "£9.50"),
    ("Dracula", "Bram Stoker", "£12.00"),
    ("The Time Machine", "H. G. Wells", "£7.25"),
    ("Middlemarch", "George Eliot", "£14.10"),
    ("Kim", "Rudyard Kipling", "£6.80"),
]
FRESH = [
    ("Ivanhoe", "Walter Scott", "£21.30"),
    ("Little Women", "Louisa Alcott", "£3.45"),
    ("Walden", "Henry Thoreau", "£33.60"),
    ("Moby Dick", "Herman Melville", "£2.90"),
]
RULE = """<Region Name="All" {}><Record Name="Book" Css="tr.book"><Item Name="title" Css="td a"/>
  <Item Name="author" Css="td.by"/><Item Name="price" Css="td.price"/></Record></Region>"""
MENU = (
    "<ul>"
    + "".join(
        f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Offers", "Gift cards", "About us", "Contact")
    )
    + "</ul>"
)
OLD_ROW = '<tr class="book"><td><a href="/b/{0}">{0}</a></td><td class="by">{1}</td><td class="price">{2}</td></tr>'
DESIGNS = {
    "cards": '<div class="c1"><div><span class="z">{2}</span><h3><a href="/b/{0}">{0}</a></h3></div><p>{1}</p></div>',
    "like the menu": '<li><a href="/b/{0}">{0}</a> <i>{1}</i> <b>{2}</b></li>',
    "no element of its own": '<h4><a href="/b/{0}">{0}</a></h4><p>{1}</p><div>{2}</div>',
}


def old_page(books=BOOKS, after=""):
    return f"{MENU}<table>{''.join(OLD_ROW.format(*book) for book in books)}</table>{after}"


def new_page(design, books, after=""):
    return f'{MENU}<div id="hits">{"".join(design.format(*book) for book in books)}</div>{after}'


def records(books):
    return [dict(zip(("title", "author", "price"), book, strict=True)) for book in books]


@pytest.mark.parametrize("values", [("a", "b", "c"), ("Mug", "Jug", "Tea pot")])
def test_three_rows_with_a_new_class_are_all_found(repaired, values):
    old, new = ("".join(f"<p class={name}>{value}</p>" for value in values) for name in ("row", "x9"))
    done = repaired(
        '<Region Name="All"><Record Name="Row" Css="p.row"><Item Name="text"/></Record></Region>', [old], [new]
    )
    assert done.tree() == {"All": [{"text": value} for value in values]}
    assert done.verdicts == {"All": "unchanged", "Row": "mended", "text": "unchanged"}
    assert repaired('<Item Name="rows" Css="p.row" Multiple="True"/>', [old], [new]).tree() == {"rows": list(values)}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("books", [BOOKS, FRESH[:2] + BOOKS[:3], FRESH], ids=["same", "some new", "all new"])
def test_a_list_is_found_in_a_new_design(repaired, design, books):
    done = repaired(RULE.format(""), [old_page()], [new_page(DESIGNS[design], books)])
    assert done.tree(new_page(DESIGNS[design], FRESH + BOOKS))["All"] == records(FRESH + BOOKS), done.xml


@pytest.mark.parametrize("books", [BOOKS, FRESH], ids=["same", "all new"])
def test_a_removed_column_is_null_in_every_record(repaired, books):
    done = repaired(RULE.format(""), [old_page()], [new_page(DESIGNS["cards"].replace("<p>{1}</p>", ""), books)])
    assert done.verdicts["author"] in (("gone",) if books is BOOKS else ("gone", "unsure"))
    assert done.tree()["All"] == [record | {"author": None} for record in records(books)]


def test_new_records_in_the_old_design_change_nothing(repaired):
    assert repaired(RULE.format(""), [old_page()], [old_page(FRESH)]).repair.diff() == []


def test_a_menu_is_not_taken_for_a_list_that_is_gone(repaired):
    done = repaired(RULE.format(""), [old_page()], [f"{MENU}<p>We no longer sell books.</p>"])
    assert done.verdicts["Book"] == "gone" and done.tree() == {"All": []}


def test_a_region_is_found_again(repaired):
    done = repaired(RULE.format('Css="table"'), [old_page()], [new_page(DESIGNS["cards"], BOOKS)])
    assert done.verdicts["All"] == "mended" and done.tree()["All"] == records(BOOKS)


@pytest.mark.parametrize(
    ("pager", "verdict", "wanted"),
    [
        ('<a class="go" href="?page=0">Back</a><a class="next" href="?page=2">Next</a>', "unchanged", "a.next"),
        ('<a class="go" href="?page=0">Back</a><a class="go" href="?page=2">Onward</a>', "mended", "Onward"),
        ('<a class="go" rel="next" href="/list/two">More</a>', "mended", "rel~=next"),
        ('<a class="next" href="/news">Next week in store</a>', "unsure", ":not(*)"),
        ("", "gone", "a.next"),
    ],
)
def test_paging(repaired, pager, verdict, wanted):
    done = repaired(
        RULE.format('Next="a.next"'),
        [old_page(after='<a class="next" href="?page=2">Next</a>')],
        [old_page(after=pager)],
    )
    assert done.verdicts["All (next page)"] == verdict and wanted in done.xml, done.xml


SEARCH = """<Section Name="Found"><Mapping><Link Type="Form"><Form Css="#search"><Input Name="q">tea</Input>
  <Input Name="cat">Books</Input></Form></Link></Mapping><Item Name="asked" Input="q"/></Section>"""
NEWSLETTER = '<form action="/news"><input name="email" placeholder="Your address"><button>Join</button></form>'
OLD_FORM = f'{NEWSLETTER}<form id="search" action="/s"><label>Keywords <input name="q"></label><label>Town <input name="t"></label><select name="cat"><option>Books<option>Maps</select><button>Find</button></form>'


def test_a_form_and_its_renamed_fields(repaired):
    new = f'{NEWSLETTER}<form class="finder" action="/find"><input name="where" placeholder="Town"><input name="term" placeholder="Keywords"><select name="kind"><option>Maps<option>Books</select><button>Go</button></form>'
    xml = repaired(SEARCH, [OLD_FORM], [new]).xml
    assert '<Form Css="form.finder">' in xml and '<Input Name="term">tea' in xml and '<Input Name="kind">Books' in xml
    assert 'Input="term"' in xml


def test_another_form_is_not_taken_for_one_that_is_gone(repaired):
    done = repaired(SEARCH, [OLD_FORM], [NEWSLETTER])
    assert done.verdicts["Found"] == "gone" and done.repair.diff() == []


def test_what_is_below_a_node_that_was_mended_by_hand_is_still_tried(repaired):
    done = repaired(RULE.format("").replace("tr.book", "div.c1"), [old_page()], [new_page(DESIGNS["cards"], BOOKS)])
    assert (done.verdicts["Book"], done.verdicts["price"]) == ("unchanged", "unsure")


def test_a_part_of_a_text_that_is_removed_is_not_replaced_by_another_part(repaired):
    nodes = r'<Region Name="All"><Record Name="Book" Css="li"><Item Name="title" Regex="^(.+) by "/><Item Name="author" Regex=" by (.+), "/></Record></Region>'
    old = "".join(f"<li>{title} by {author}, {price}</li>" for title, author, price in BOOKS)
    new = "".join(f"<div><i>{title}</i> <b>{price}</b></div>" for title, _, price in BOOKS)
    assert repaired(nodes, [old], [new]).tree()["All"] == [{"title": title, "author": None} for title, _, _ in BOOKS]


def test_a_locator_that_now_strays_in_a_few_records_is_mended(repaired):
    books = [
        (f"{title} {volume}", author, price)
        for volume in ("One", "Two", "Three", "Four")
        for title, author, price in BOOKS
    ]
    new = old_page(books).replace(
        '<td><a href="/b/Kim Two">', '<td><a href="/sample">Sample</a></td><td><a href="/b/Kim Two">'
    )
    assert repaired(RULE.format(""), [old_page(books)], [new]).tree()["All"] == records(books)


def test_a_feed_is_mended_and_a_damaged_one_is_no_sample(repaired):
    nodes = '<Region Name="All"><Record Name="Book" Css="item"><Item Name="title" Css="title"/></Record></Region>'
    old = (
        "<rss>"
        + "".join(f"<item><title>{title}</title><by>{author}</by></item>" for title, author, _ in BOOKS)
        + "</rss>"
    )
    new = old.replace("item>", "entry>").replace("title>", "name>")
    assert repaired(nodes, [old], [new]).tree()["All"] == [{"title": title} for title, _, _ in BOOKS]
    for page in (new[:-20], ""):
        assert set(repaired(nodes, [old], [page]).verdicts.values()) == {"unsure"}


def test_pages_behind_a_link_are_mended_without_the_page_that_has_the_link(repaired):
    nodes = '<Section Name="more" Follow="a.book"><Item Name="author" Css=".by"/></Section>'
    olds, news = (
        [page.format(*book) for book in BOOKS] for page in ('<h1>{}</h1><p class="by">{}</p>', "<h1>{}</h1><i>{}</i>")
    )
    done = repaired(nodes, olds, news)
    assert done.verdicts == {"more": "unsure", "author": "mended"} and '<Item Name="author" Css="i"/>' in done.xml


@pytest.mark.parametrize("books", [BOOKS, FRESH], ids=["same", "all new"])
def test_a_field_whose_class_differs_from_record_to_record(repaired, books):
    rows = (
        f'<div><h3 class="size{n % 3}"><a href="/b/{t}" class="h{n % 3}">{t}</a></h3><i>{a}</i> <b>{p}</b></div>'
        for n, (t, a, p) in enumerate(books)
    )
    assert repaired(RULE.format(""), [old_page()], [f"<main>{''.join(rows)}</main>"]).tree()["All"] == records(books)


@pytest.mark.parametrize("order", [1, -1], ids=["removed first", "removed last"])
def test_a_list_of_new_records_is_found_though_one_of_its_two_fields_is_removed(repaired, order):
    items = "".join(['<Item Name="link" Attr="href"/>', '<Item Name="title"/>'][::order])
    old = "".join(f'<p><a href="/books/{n}.html">{title}</a></p>' for n, (title, _, _) in enumerate(BOOKS))
    new = "".join(f'<div class="c1">{title}</div>' for title, _, _ in FRESH)
    done = repaired(f'<Region Name="All"><Record Name="Book" Css="p a">{items}</Record></Region>', [old], [new])
    assert done.tree()["All"] == [{"link": None, "title": title} for title, _, _ in FRESH]


def test_a_field_is_told_from_its_whole_line_by_the_text_after_it(repaired):
    nodes = '<Region Name="All"><Record Name="Book" Css="li"><Item Name="title" Css="a"/></Record></Region>'
    titles = ["The Mill on the Floss", "A Tale of Two Cities", "The Turn of the Screw", "The Call of the Wild"]
    fresh = ["A Room with a View", "The Woman in White", "The Wind in the Willows", "A Study in Scarlet"]
    old = "".join(f'<li><a href="/b">{title}</a> <i>Signed</i></li>' for title in titles)
    new = "".join(f"<div><span>{title}</span> <span>Signed</span></div>" for title in fresh)
    done = repaired(nodes, [old], [new])
    assert done.tree()["All"] == [{"title": title} for title in fresh]


def test_a_list_that_is_not_recognised_among_new_things_is_not_called_gone(repaired):
    rows = "".join(f"<li>{n}7 / {n}{'9' * 60}</li>" for n in range(40))
    done = repaired(RULE.format(""), [old_page()], [f"{MENU}<ol>{rows}</ol>"])
    assert done.verdicts["Book"] == "unsure" and done.tree() == {"All": []}
