import random
from xml.sax.saxutils import quoteattr

import parsel
import pytest

from support import tree_of, value_of
from wiccap_scrapy import RuleError, parse_rule
from wiccap_scrapy.locators.by_path import Css, XPath
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.scopes import WholePage

TAGS = ["div", "span", "section"]
CSS_TESTS = [
    *(":contains(Tea)", ':contains("tea 1")', ":contains('é')", ':contains("it\'s")', ":not(:contains(Tea))", ""),
    *(".a", "[class!=a]", ":matches(.a, .b)", ":has(> span:contains(Tea))", ":nth-child(2n)", ":last-child", ":empty"),
    *("[class~=b]", "[class^='a']", ":first-of-type", ":not(.a)"),
]
XPATH_TESTS = [
    *('has-class("a")', "has-class('a', 'b')", 'not(has-class("b"))', 'has-class("a b")', "2", "last()"),
    *(r're:test(., "^tea \d$", "i")', r're:test(@class, "\bb")', r're:test(text(), "(?<=T)ea|(\w)\1")'),
    *(r're:test(., "^\w+$")', r're:replace(., "[a-z]", "g", "") = "T"', r're:replace(., "(e)", "", "\1\1") = "Teea"'),
    *("set:difference(./*, ./span)", 'contains(., "re:test(")', 'starts-with(normalize-space(), "tea") and (@class)'),
]


def generated_page(rng):
    numbers = iter(range(10_000))

    def element(depth):
        tag, classes = rng.choice(TAGS), rng.choice(["", ' class="a"', ' class="b\ta"', ' class="a b"', ' class="ab"'])
        inner = "".join(element(depth + 1) for _ in range(rng.randrange(4 - depth)))
        text = rng.choice(["", "Tea", "tea 1", "café", "it's", "coffee"])
        return f'<{tag} id="n{next(numbers)}"{classes}>{text}{inner}</{tag}>'

    return f"<html><body>{element(0)}{element(0)}{element(0)}</body></html>"


def test_generated_selectors_match_what_they_match_in_parsel():
    matched = 0
    for seed in range(600):
        rng = random.Random(seed)
        source = generated_page(rng)
        theirs, page = parsel.Selector(source), WholePage(Page("http://shop.test/", source))
        css = rng.choice([" ", " > ", " + ", " ~ ", ", "]).join(
            rng.choice(TAGS) + rng.choice(CSS_TESTS) for _ in range(rng.randint(1, 2))
        )
        xpath = "".join(f"//{rng.choice(TAGS)}[{rng.choice(XPATH_TESTS)}]" for _ in range(rng.randint(1, 2)))
        for selector, finder, expected in [(css, Css, theirs.css(css)), (xpath, XPath, theirs.xpath(xpath))]:
            ours = [match.node.attr("id") for match in finder(selector).find(page, True)]
            assert ours == [match.attrib["id"] for match in expected], (seed, selector)
            matched += bool(ours)
    assert matched > 400


def test_contains_stays_in_the_scope():
    page = "<dl><dt>A<dd>Size<dd>1<dt>B<dd>Size<dt>C<dd>Size<dd>3</dl>"
    item = '<Item Name="k" Css="dt"/><Item Name="v" Css="dd:contains(Size) + *"/>'
    records = tree_of(f'<Region Name="R"><Record Name="r" Css="dt" Siblings="True">{item}</Record></Region>', page)
    assert [record["v"] for record in records["R"]] == ["1", None, "3"]
    section = '<Section Name="s" Css="dd"><Item Name="v" Css="dd:contains(Size), dd:contains(Size) + dd"/></Section>'
    assert tree_of(section, page) == {"s": {"v": None}}


def test_scrapy_selectors_work_on_xml():
    page = '<rss xmlns:dc="urn:dc"><pubDate class="a">May</pubDate><dc:creator>Desk</dc:creator></rss>'
    assert value_of('Css="pubDate:contains(May)"', page) == "May"
    assert value_of(r'Css="dc\:creator:contains(Desk)"', page) == "Desk"
    assert value_of("""XPath="//*[has-class('a')]" """, page) == "May"


@pytest.mark.parametrize(
    ("attribute", "selector", "reason"),
    [
        ("XPath", "//b[has-klass('a')]", "unknown function"),
        ("XPath", "//b[@id and has-class()]", "quoted names"),
        ("XPath", "//b[i[contains(.)]]", "contains"),
        ("XPath", "//b[@id = $id]", "variable"),
        ("XPath", "//b[re:test(., '(')]", "regular expression"),
        ("XPath", "//b[re:match(., 'a')]", "use re:test"),
        ("Css", "b:contains()", "one text"),
        ("Css", "b:contains(a)::text", "Leave out ::text"),
        ("WaitFor", "b:contains(a)", "standard CSS"),
    ],
)
def test_a_selector_that_cannot_work_is_refused_before_any_page(attribute, selector, reason):
    with pytest.raises(RuleError, match=reason):
        parse_rule(f'<Wiccap Name="T"><Item Name="v" Url="/a" {attribute}={quoteattr(selector)}/></Wiccap>')
