"""The preview points out odd rows, says which pages it lacks, and knows which few to fetch. The offer of a list."""

import pytest

from support.card_pages import NAMES, PRODUCTS, STYLES, advert, card, page, shop
from support.wizard_user import HOME, User
from wiccap_scrapy.wizard.editing.assistants import offering
from wiccap_scrapy.wizard.editing.preview import table_for
from wiccap_scrapy.wizard.editing.samples import further_samples

LIST = (
    '<Region Name="teas" {paging}><Record Name="tea" Css="main li"><Item Name="name" Css="h3"/>{more}</Record></Region>'
)
DETAILS = '<Section Name="details" Follow="h3 a"><Item Name="origin" Css="b"/></Section>'


def listed(entries, item):
    return User(page(entries), LIST.format(paging="", more=item))


def sample(user):
    while fetches := further_samples(trial := user.context.trial, table_for(trial, user.selected)):
        user.fetch(fetches)


@pytest.mark.parametrize(
    ("css", "odd"),
    [
        ("p > :last-child", []),
        (".text-yellow-500", [(5, "missing"), (14, "missing"), (23, "missing")]),
        (".font-bold", [(7, "struck"), (18, "struck")]),
        (".line-through", []),
        ("p > :first-child", [(5, "shape"), (14, "shape"), (23, "shape")]),
    ],
)
def test_rows_that_differ_from_the_rest_are_pointed_out(css, odd):
    assert listed(map(card, PRODUCTS), f'<Item Name="value" Css="{css}"/>').odd == odd


def test_a_second_candidate_and_an_advert_are_pointed_out_even_past_the_rows_that_fit():
    entries = [
        card({**PRODUCTS[0], "name": f"Tea {n}"}, extra="<i>(Unix)</i>" * (n == 120) + "<i>Hot</i>") for n in range(130)
    ]
    user = listed([*entries, advert(1).replace("</li>", "<i>Hot</i></li>")], '<Item Name="note" Css="i"/>')
    assert user.odd == [(121, "second"), (131, "advert")]
    assert user.rows[100:] == [["Tea 120", "(Unix)"], ["Kettle 1", "Hot"]]


def test_three_pages_of_a_list_and_five_behind_its_rows_are_sampled_and_the_others_are_not_null():
    user = User(shop(), LIST.format(paging='Next="a[rel=next]"', more=DETAILS))
    assert user.preview["can_sample"]
    sample(user)
    shown = user.preview
    assert (shown["total"], shown["pages"], shown["can_sample"]) == (18, 8, False)
    assert [row[1] for row in shown["rows"] if row[1]] == [f"Estate {n}" for n in (0, 4, 8, 12, 17)]
    assert [each["unfetched"] for each in shown["row_details"]] == [[] if row[1] else [1] for row in shown["rows"]]
    assert [(column["total"], column["unfetched"]) for column in shown["columns"]] == [(18, 0), (5, 13)]
    assert [tea["details"] for tea in shown["tree"]["T"]["teas"][:2]] == [{"origin": "Estate 0"}, "… not fetched"]


def test_a_link_that_may_change_something_is_not_sampled():
    entries = [card(each).replace("/tea/", "/cart/add/") for each in PRODUCTS]
    user = User(page(entries), LIST.format(paging="", more=DETAILS))
    sample(user)
    assert list(user.fetched) == [HOME]


@pytest.mark.parametrize("style", STYLES)
def test_the_main_list_is_offered_with_its_paging_checked(style):
    user = User(shop(style))
    user.take(offering.main_list(user.context))
    assert user.done.message.startswith("The main list of this page has 6 Records. Page 2 has 6 new Records, and")
    columns = {column["name"]: user.column(at) for at, column in enumerate(user.preview["columns"])}
    assert NAMES[:18] in (columns.get("title"), columns.get("name"))
    assert list(map(float, columns["price"])) == [float(each["price"][1:]) for each in PRODUCTS[:18]]


def test_an_offer_says_that_its_second_page_failed():
    user = User({"/": shop()["/"]})
    assert "Records. Page 2 could not be read: HTTP 404" in offering.main_list(user.context).message


def test_a_next_link_that_leads_out_of_the_list_is_not_offered():
    user = User({"/": shop()["/"], "/?page=2": "<h1>About</h1><p>We sell tea."})
    done = offering.main_list(user.context)
    assert "has none of the list's Records" in done.message
    assert done.rule.root.children[0].next is None


def test_no_list_is_offered_for_an_article():
    assert (
        offering.main_list(
            User("<h1>Tea</h1>" + "<p>It is a drink made from leaves, and many like it.</p>" * 3).context
        )
        is None
    )
