"""On a rendered page, typed values go by the browser's own styles."""

import shutil

from support import Reply

STYLES = """.a { display: none } .b { text-decoration: line-through } .c { font-size: 60% } .d::before { content: "." }
.e { position: absolute; width: 1px; height: 1px; overflow: hidden } @media (min-width: 600px) { .f { display: none } }"""
PRICES = {
    "<i class=a>7</i>$310": 310,
    "<i class=b>$25</i> $19": 19,
    "$<i>19</i><i class=c>99</i>": 19.99,
    "$<i>19</i><i class=d>98</i>": 19.98,
    "<i class=e>Offer 2 at $3</i>$5": 5,
    "<i class=f>$1k</i>$1,020": 1020,
    "<i class=hidden>$8</i> for 2": 8,
}
# The parser would not put a div in a p, so the elements of the saved page are not those of the DOM.
SCRIPT = "<script>top_line.append(document.createElement('div'))</script>"


def test_typed_values_follow_computed_styles_and_other_items_do_not(serve, crawl, require):
    require(shutil.which("chromium"), "chromium")
    rows = "".join(f"<li>{markup}</li>" for markup in PRICES)
    page = f"<!doctype html><link rel=stylesheet href=/s.css><p id=top_line></p>{SCRIPT}<ul>{rows}</ul>"
    site = serve({"/": page, "/s.css": Reply(STYLES, headers={"Content-Type": "text/css"})})
    run = crawl(
        f"""<Wiccap Name="T" Url="{site.url}/" Render="True"><Item Name="prices" Css="li" Multiple="True" As="Price"/>
        <Item Name="text" Css="li"/><Item Name="html" Css="li" TagFilter="False"/><Item Name="end" Begin="&lt;/ul>"
        TagFilter="False"/></Wiccap>"""
    )
    assert run.code == 0, run.log
    assert run.tree == {
        "prices": list(PRICES.values()),
        "text": "7$310",
        "html": '<i class="a">7</i>$310',
        "end": "</body></html>",
    }
