import random
import re
from dataclasses import replace

import pytest

from wiccap_scrapy import dump_rule, parse_rule
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.learn.tools import pattern_searching
from wiccap_scrapy.learn.tools.pattern_induction import induce_exact, induce_rough, locate
from wiccap_scrapy.learn.tools.section_extraction import anchors_in, extract_sections
from wiccap_scrapy.learn.tools.source_synchronizer import Selection, Synchronizer
from wiccap_scrapy.learn.tools.structure_copier import copy_structure
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of, text_of_markup
from wiccap_scrapy.rule.model import ByPath, ByPattern, Node, Pattern, Rule

URL = "http://news.test/"
TARGET = "<FONT color=red>something interesting</FONT>"
TABLE = f"<TABLE><TR><TD>it's {TARGET}</TD></TR><TABLE>"
MENU = """<TABLE>
  <TR><TD><A HREF="worldnews.htm">World</A></TD></TR>
  <TR><TD><A HREF="biznews.htm">Business</A></TD></TR>
</TABLE>"""
WORDS = [
    "tea",
    "Tea",
    "aaaa",
    " ",
    "\n  ",
    "&amp;",
    "&#x1F375;",
    "🍵",
    "&copy2020 ",
    "&nbsp;",
    "***",
    "\\*",
    "a < b",
    "é",
]


def span_of(source, part):
    return source.index(part), source.index(part) + len(part)


def markup(rng, depth=4):
    pieces = []
    for _ in range(rng.randint(1, 4)):
        if depth and rng.random() < 0.6:
            tag = rng.choice(["div", "span", "B", "em", "section"])
            attribute = rng.choice(["", ' class="x"', " title='a>b'"])
            pieces.append(f"<{tag}{attribute}>{markup(rng, depth - 1)}</{tag}>")
        else:
            pieces.append(rng.choice([*WORDS, "<br>", "<!-- tea -->", "<script>tea<b></script>"]))
    return "".join(pieces)


def reread(*children):
    return parse_rule(dump_rule(Rule(Node("Wiccap", "Site", children=children))))


def followed(sections, page):
    plan = compile_rule(reread(*(replace(each, children=(Node("Item", "text"),)) for each in sections)))
    tasks = step(plan, plan.first_task(), page).tasks
    return {plan.nodes[task.slots[0].node].name: task.fetch.url.removeprefix(URL) for task in tasks}


def test_searching_has_the_rule_languages_semantics():
    source = '<B class="h1">a</B> <b\n class="h2">b</b>'
    bold = Pattern('<b class="h***')
    assert pattern_searching.find_all(source, bold) == [(0, 14), (20, 35)]
    assert (
        pattern_searching.find_forward(source, bold, 1)
        == pattern_searching.find_forward(source, replace(bold, repeat=2))
        == (20, 35)
    )
    assert [pattern_searching.find_backward(source, bold, cursor) for cursor in (13, 34, 35)] == [
        None,
        (0, 14),
        (20, 35),
    ]
    assert pattern_searching.find_all(source, replace(bold, case_sensitive=True)) == [(20, 35)]
    with pytest.raises(ValueError, match="empty"):
        pattern_searching.find_all(source, Pattern())


def test_the_papers_rough_and_exact_examples():
    span = span_of(TABLE, TARGET)
    rough, exact = induce_rough(TABLE, span), induce_exact(TABLE, span)
    assert rough == ByPattern(Pattern("<TR><TD>"), Pattern("</TD></TR>"))
    assert locate(TABLE, rough) == span_of(TABLE, f"it's {TARGET}")
    assert exact == ByPattern(Pattern("<TD>it's "), Pattern("</TD></TR>"))
    link = '<A HREF="http://cais.ntu.edu.sg:8080/">'
    assert induce_exact(link, (9, len(link) - 2)) == ByPattern(Pattern('<A HREF="'), Pattern('">'))


def test_the_tenth_occurrence_needs_a_longer_pattern_unless_the_scope_is_narrower():
    source = "".join(f"<h{n % 3}><span>v{n}.</span>" for n in range(1, 12))
    assert induce_exact(source, span_of(source, "v9.")).begin == Pattern("<span>", 9)
    assert induce_exact(source, span_of(source, "v10.")).begin == Pattern("<h1><span>", 4)
    scope = (source.index("v9."), len(source))
    scoped = induce_exact(source, span_of(source, "v10."), scope)
    assert (scoped.begin, locate(source[scope[0] :], scoped)) == (
        Pattern("<span>"),
        span_of(source[scope[0] :], "v10."),
    )
    with pytest.raises(ValueError, match="not a span inside"):
        induce_exact(source, (0, 3), scope)


@pytest.mark.parametrize("seed", range(20))
def test_any_span_comes_back_from_its_patterns_as_written_in_a_rule(seed):
    rng = random.Random(seed)
    source = f"<p>{markup(rng)}</p>"
    edges = [i for i in range(len(source) + 1) if not re.fullmatch(r"\s\s", source[max(i - 1, 0) : i + 1])]
    for _ in range(10):
        span = tuple(sorted(rng.sample(edges, 2)))
        rule = reread(
            Node("Item", "a", (induce_exact(source, span),)), Node("Item", "b", (induce_rough(source, span),))
        )
        exact, (start, end) = (locate(source, item.steps[0]) for item in rule.root.children)
        assert exact == span
        assert start <= span[0] < span[1] <= end


def test_an_edge_inside_white_space_moves_inward():
    source = "<p>a   b   c</p>"
    assert locate(source, induce_exact(source, (5, 10))) == span_of(source, "b")


@pytest.mark.parametrize("seed", range(20))
def test_elements_and_selections_come_back_from_their_spans(seed):
    rng = random.Random(seed)
    body = re.sub(r"(</?)(?:B|em|span)", r"\1div", markup(rng)) if seed % 2 else markup(rng).replace("div", "u")
    page = Page(URL, f"<title>tea</title><main>go {body.replace('section', 'q')}</main>")
    tool = Synchronizer(page)
    for element in page.root.select("main, main *"):
        assert tool.element_at(tool.span_of_element(element)) == element
        text = text_of(element.children)
        visible = [index for index, character in enumerate(text) if character != " "]
        if visible and element.tag != "script":
            first, last = sorted(rng.choices(visible, k=2))
            selection = Selection(element, first, last + 1)
            start, end = tool.span_of_selection(selection)
            assert text_of_markup(page.source[start:end]) == selection.text
            back = tool.selection_at((start, end))
            assert (back.text, tool.span_of_selection(back)) == (selection.text, (start, end))


def test_text_through_entities_inline_tags_and_broken_markup():
    source = "Hi <p title='Fish'>Fish &amp; <b>ch</b>ips<script>Fish</script><table>stray<tr><td>cell</table>"
    page = Page(URL, source)
    tool = Synchronizer(page)
    chips = Selection(page.root.select_one("p"), 0, len("Fish & chips"))
    assert tool.span_of_selection(chips) == span_of(source, "Fish &amp; <b>ch</b>ips")
    assert tool.selection_at(span_of(source, "mp; <b>c")).text == "& c"
    assert tool.selection_at(span_of(source, "stray")).text == "stray"
    assert tool.selection_at(span_of(source, "Hi")).text == "Hi"
    assert tool.selection_at(span_of(source, "title")) is None
    assert tool.span_of_attribute(page.root.select_one("p"), "title") == span_of(source, "Fish")


def test_the_papers_menu():
    page = Page(URL, MENU)
    sections = extract_sections(page, anchors_in(page, (0, len(MENU))), lasting=False)
    assert [section.steps[0].locators for section in sections] == [
        (ByPattern(Pattern('<A HREF="', repeat), Pattern('">')),) for repeat in (1, 2)
    ]
    assert followed(sections, page) == {"World": "worldnews.htm", "Business": "biznews.htm"}
    assert extract_sections(page, anchors_in(page, span_of(MENU, "Busi")), lasting=False) == sections[1:]
    with pytest.raises(ValueError, match="no link"):
        extract_sections(page, anchors_in(page, (0, 7)), lasting=False)


@pytest.mark.parametrize("lasting", [False, True])
def test_an_untidy_menu(lasting):
    entries = [
        '<a href="w"><img src="i.png"></a><a href="w">World</a>',
        "<a href='w2?a=1&amp;b=2'>world</a>",
        "<a href=tv>_TV/Radio</a>",
        '<a href="x"><img alt="Sport"></a>',
        '<a href="arts.html">»</a>',
        '<a href="q">It\'s "new"</a>',
        '<a href="#top">Top</a><a href="mailto:a@news.test">Mail</a><a href="javascript:go()">Go</a>',
    ]

    def page_of(entries):
        return Page(URL, f'<a href="story">World</a><ul id="menu"><li>{"<li>".join(entries)}</ul>')

    page = page_of(entries)
    sections = extract_sections(page, page.root.select("ul a"), lasting)
    wanted = {"World": "w", "world 2": "w2?a=1&b=2", "TV Radio": "tv", "Sport": "x", "arts": "arts.html"}
    wanted['It\'s "new"'] = "q"
    assert followed(sections, page) == wanted
    assert {type(section.steps[0].locators[0]) for section in sections} == {ByPath if lasting else ByPattern}
    if lasting:
        assert followed(sections, page_of(['<a href="new">Health</a>', *reversed(entries)])) == wanted


NEWS = """<Wiccap Name="News" Url="http://news.test/">
  <Section Name="World" Follow="#world">
    <Region Name="Stories" Css="ul"><Record Name="Story" Css="li">
      <Item Name="title" Css="b" Required="True"/><Item Name="date" Css="time"/>
      <Item Name="note" Css="i" Optional="True"/>
      <Section Name="Text" Follow="a"><Item Name="body" Css="article"/></Section>
    </Record></Region>
    <Region Name="Older" Css="ol" Like="Stories" Optional="True"/>
  </Section>
  <Section Name="UK" Follow="#uk"/><Section Name="Sport" Follow="#sport"/><Section Name="Arts" Follow="#arts"/>
</Wiccap>"""


def test_copies_that_dont_fit_are_reported_by_node():
    sources = {
        "UK": "<ul><li><b>A</b><time>1</time><a href=a>a</a><li><b>B</b></ul>",
        "Sport": "<ul><li><b>A</b><a href=a>a</a><li>B</ul>",
        "Arts": "<p>Nothing</p>",
    }
    pages = {(name,): Page(URL + name, source) for name, source in sources.items()}
    rule = parse_rule(NEWS)
    copied = copy_structure(rule, ("World",), list(pages), pages)
    world, *others = parse_rule(dump_rule(copied.rule)).root.children
    assert [other.children for other in others] == [world.children] * 3
    assert [other.steps for other in others] == [other.steps for other in rule.root.children[1:]]
    assert ["/".join(misfit.node) for misfit in copied.misfits] == [
        "Sport/Stories/Story/title",
        "Sport/Stories/Story/date",
        "Arts/Stories",
    ]
    assert "1 of 2" in copied.misfits[0].reason
    with pytest.raises(ValueError, match="already has children"):
        copy_structure(copied.rule, ("World",), [("UK",)])
    with pytest.raises(ValueError, match="Sport"):
        copy_structure(rule, ("World",), [("Sprot",)])
