"""The redesigns on which repair and drift are measured must themselves be fair."""

import pytest
import turbohtml

import wiccap_scrapy
from support.redesigns import CHANGES, Redesign
from wiccap_scrapy.page.text import text_of

RULE = wiccap_scrapy.parse_rule("""<Wiccap Name="T"><Item Name="title" Css="h1"/><Item Name="price" Label="Price"/>
<Item Name="author" Css="#facts td.by"/><Item Name="weight" Label="Weight"/></Wiccap>""")
VALUES = [{"title": f"Book {n}x", "price": f"${n}.50", "author": f"Ann {n}y", "weight": f"{n}00 g"} for n in (1, 2, 3)]
PAGES = [
    """<title>{title}</title><div class="main"><h1>{title}</h1><table id="facts"><tr><th>Price<td>{price}
    <tr><th>Author<td class="by">{author}</table><p><b>Weight:</b> {weight}<br><b>Ships:</b> today</p></div>""".format(
        **values
    )
    for values in VALUES
]


@pytest.mark.parametrize("changes", [CHANGES, *([change] for change in CHANGES)], ids="+".join)
def test_all_pages_change_alike_and_keep_the_values_that_were_not_removed(changes):
    templates = set()
    for seed in range(12):
        redesign, blanks = Redesign(seed, PAGES, RULE, changes), set()
        for page, values in zip(PAGES, VALUES, strict=True):
            new = redesign.apply(page)
            body = f" {text_of(turbohtml.parse(new.html).children)} "
            assert {name for name, value in values.items() if f" {value} " not in body} == new.removed
            assert (len(new.removed), new.elsewhere) == ("removed" in changes, new.removed & {"title"})
            assert "x-" not in new.html.replace("box-", "")
            blank = new.html
            for name, value in values.items():
                blank = blank.replace(value, name)
            blanks.add(blank)
            assert new.html != turbohtml.parse(page).html or changes == ["order"]
        assert len(blanks) == 1
        templates |= blanks
    assert len(templates) > 1 or changes == ["tables"]


def test_a_field_moves_with_its_label():
    for seed in range(12):
        new = Redesign(seed, PAGES, RULE, ["order"]).apply(PAGES[0]).html
        assert wiccap_scrapy.extract(RULE, new).tree["T"] == VALUES[0]
