import json
import random

import pytest

import wiccap_scrapy
from support import extraction, tree_of, value_of


def script(code):
    return f"<script>var data = {code};</script>"


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("!1", False),
        ("!0", True),
        ("!!1", True),
        ("![]", False),
        ("void 0", None),
        ("undefined", None),
        ("NaN", None),
        (r"'a \x3c b'", "a < b"),
        (r"'\u{1F600}\ud83d\ude00\101\'\q\/'", "😀😀A'q/"),
        ("'one \\\ntwo'", "one two"),
        ("'a' + \"b\" + `c`", "abc"),
        (r"`a \` \${b}`", "a ` ${b}"),
        ("0xFFFFFFFFFFFFFFFFFF", 2**72 - 1),
        ("[0b11, 0o17, 017, 089, 1_000, 12n, -0x10, +2]", [3, 15, 15, 89, 1000, 12, -16, 2]),
        ("[.5, 5., 1e3, 0e0, -1.5E-1]", [0.5, 5.0, 1000.0, 0.0, -0.15]),
        ("{b-c: 1, @type: 2}", {"b-c": 1, "@type": 2}),
        ("[1,,2,]", [1, None, 2]),
        ("{0x10: 1, 'a-b': 2, /* c: 3, */ d: 4 // e\n}", {"16": 1, "a-b": 2, "d": 4}),
        (r"""JSON.parse('{"b": "\x41"}')""", {"b": "A"}),
    ],
)
def test_a_literal_gives_its_true_value(code, value):
    items = '<Item Name="a" Json="a" Optional="True"/><Item Name="z" Json="z"/>'
    result = extraction(items, script(f"{{a: {code}, z: 1}}"))
    assert repr(result.tree["T"]) == repr({"a": value, "z": 1})
    assert result.ok


@pytest.mark.parametrize(
    "code",
    [
        "price",
        "trueish",
        "window.cfg['a,b']",
        "new Date(2026, 1, 3)",
        "'$' + price",
        "'1' + 2",
        "12 * 100",
        "2026-01-03",
        "`${n} left`",
        "n > 1 ? 'a' : 'b'",
        "function (a, b) { return {z: 2}; }",
        "(a, b) => a < b",
        r"/['\"}]/g",
        'function () { return /["]/.test(x) }',
        "[1, 2].length",
        "'abc'.toUpperCase()",
        "[...more, 1]",
        "{b: [other]}",
        "Infinity",
        "!ready",
        "1e999",
    ],
)
def test_a_computed_value_is_an_error_for_just_that_value(code):
    result = extraction('<Item Name="a" Json="a"/><Item Name="z" Json="z"/>', script(f"{{a: {code}, z: 1}}"))
    assert (result.tree["T"]["a"], result.tree["T"]["z"]) == (None, 1)
    assert ["computes this value" in problem for problem in result.problems] == [True]


@pytest.mark.parametrize(
    "attributes",
    [
        'Json="v.price"',
        'Json="v[0]"',
        'Json="length(v)"',
        'Json="rows[?ok].n"',
        'Json="rows[?n > `1`].id"',
        'Json="sum(rows[*].n)"',
        'Json="max_by(rows, &amp;n).id"',
        'Json="merged.early"',
        'Json="merged.absent"',
        'Json="short"',
        'Json="v" Type="Link"',
        r'Json="v" Regex="\d+"',
        'Json="v" As="Integer"',
    ],
)
def test_what_depends_on_a_computed_value_is_an_error_too(attributes):
    rows = "[{id: 1, n: 2, ok: !0}, {id: 2, n: b, ok: c}]"
    page = script(f"{{v: a1, rows: {rows}, merged: {{early: 1, ...rest}}, short}}")
    result = extraction(f'<Item Name="v" {attributes} Optional="True"/>', page)
    assert result.tree["T"]["v"] is None
    assert "computes this value" in result.problems[0]


def test_the_known_parts_beside_computed_ones_are_read():
    page = script("{rows: [{id: 1, n: 2}, {id: 2, n: b}], d: new Date('2026-02-03'), m: {...rest, late: 3}}")
    assert value_of('Json="rows[*].n" Multiple="True"', page) == [2, None]
    assert value_of('Json="rows[?id == `1`].n | [0]"', page) == 2
    assert value_of('Json="length(rows)"', page) == 2
    assert value_of('Json="m.late"', page) == 3
    assert value_of(r'Json="d" Regex="[\d-]+"', page) == "2026-02-03"
    records = '<Region Name="R"><Record Name="r" Json="rows"><Item Name="n" Json="n"/></Record></Region>'
    first, second = tree_of(records, page)["R"]
    assert (first, second["n"], len(second["_errors"])) == ({"n": 2}, None, 1)


def test_other_code_on_the_page_is_no_error():
    code = script("{id: 1, ...options}") + script("['a', b]") + script("{product: p}") + script("{id: 2, sku}")
    items = """<Item Name="a" Json="product.price"/><Item Name="b" Json="[*].name"/><Item Name="c" Json="sku"/>
        <Item Name="d" Json="absent" Optional="True"/>"""
    result = extraction(items, code + script("{product: {price: 5}, sku: 'A'}") + script("[{name: 'n'}]"))
    assert (result.tree["T"], result.ok) == ({"a": 5, "b": ["n"], "c": "A", "d": None}, True)


def test_a_literal_that_is_commented_out_comes_last():
    page = "<script>\n // var old = {a: 1, b: 1};\n/* was\n x = {a: 2} */\nvar now = {a: 3};</script>"
    assert tree_of('<Item Name="a" Json="a"/><Item Name="b" Json="b"/>', page) == {"a": 3, "b": 1}


def test_no_link_is_made_of_code():
    link = '<Link Type="Dynamic" Template="/p/{value}"><Locator Type="ByJson" Json="id"/></Link>'
    result = extraction(f'<Item Name="v"><Mapping>{link}</Mapping></Item>', script("{id: decode('Nw==')}"))
    assert "computes this value" in result.problems[0]


def generated(rng, depth=0):
    """Returns a value, and one of the ways to write it in JavaScript."""
    kind = rng.randrange(6 if depth < 3 else 4)
    if kind == 0:
        return rng.choice([(True, "!0"), (False, "!1"), (None, "void 0"), (None, "null"), (True, "true")])
    if kind == 1:
        number = rng.randrange(-(10**20), 10**20)
        return number, rng.choice([str, hex, oct, bin, "{:_}".format])(number)
    if kind in (2, 3):
        text, quote = "".join(rng.choices("ab \n'\"`\\/*{}[],:$é", k=rng.randrange(8))), rng.choice("'\"`")
        escapes = [rng.choice([f"\\x{ord(c):02x}", f"\\u{ord(c):04X}", f"\\u{{{ord(c):x}}}"]) for c in text]
        spelled = (e if c in f"{quote}\\\n$" or rng.random() < 0.2 else c for c, e in zip(text, escapes, strict=True))
        return text, quote + "".join(spelled) + quote
    entries = [generated(rng, depth + 1) for _ in range(rng.randrange(4))]
    comma = rng.choice([",", " ,\n", ", /* ' } */ ", ', // ] "\n'])
    if kind == 4:
        return [value for value, _ in entries], f"[{comma.join(code for _, code in entries)}]"
    codes = (f"k{n}: {code}" for n, (_, code) in enumerate(entries))
    return {f"k{n}": value for n, (value, _) in enumerate(entries)}, f"{{{comma.join(codes)}}}"


def test_generated_literals_read_back():
    rule = wiccap_scrapy.parse_rule('<Wiccap Name="T"><Item Name="v" Json="a"/></Wiccap>')
    for seed in range(500):
        value, code = generated(random.Random(seed))
        assert wiccap_scrapy.extract(rule, script(f"{{a: [{code}]}}")).tree["T"]["v"] == [value], seed


@pytest.mark.parametrize(
    "string",
    [
        "Why is <br> ignored in <textarea>",
        "one\n\n  two\r\n\tthree ",
        "Use <p> for paragraphs",
        "What closes </div>?",
        "List<String> prints <br>",
        "The <img> tag",
        "Why is <br> ignored",
        "How to use <br> in React?",
        "<br /> tags are doubled",
        "AT&T; and x<y",
        "Try `<b>x</b>`:\n```html\n<p>a &amp; b</p>\n```",
    ],
)
def test_a_json_string_is_verbatim(string):
    result = extraction('<Item Name="v" Json="a"/>', json.dumps({"a": string}))
    assert (result.tree["T"]["v"], result.warnings) == (string, ())


@pytest.mark.parametrize(
    ("string", "text"),
    [
        ("<p>One</p>\n<p>two</p>", "One two"),
        ("one<br>two", "one two"),
        ("one <br /> two", "one two"),
        ("<p>one<p>two", "one two"),
        ("<p> Cut <b>sho", "Cut sho"),
        ("See <img src=a.png> here", "See here"),
        ("Tom &amp; Jerry", "Tom & Jerry"),
    ],
)
def test_a_json_string_of_html_is_filtered(string, text):
    page = json.dumps({"a": string})
    unstated, on, off = (
        extraction(f'<Item Name="v" Json="a" {choice}/>', page) for choice in ("", 'TagFilter="On"', 'TagFilter="Off"')
    )
    assert [each.tree["T"]["v"] for each in (unstated, on, off)] == [text, text, string]
    assert ['TagFilter="On"' in warning and 'TagFilter="Off"' in warning for warning in unstated.warnings] == [True]
    assert on.warnings == off.warnings == ()


def test_a_stated_tag_filter_is_kept_when_the_rule_is_written():
    rule = wiccap_scrapy.parse_rule('<Wiccap Name="T"><Item Name="v" Json="a" TagFilter="On"/></Wiccap>')
    assert 'TagFilter="On"' in wiccap_scrapy.dump_rule(rule)


def test_a_regex_sees_a_json_string_as_one_line():
    assert value_of('Json="a" Regex="Size: (.*) cm"', json.dumps({"a": "Size:\n3 x\n4 cm"})) == "3 x 4"


def test_extract_gives_fresh_data():
    items, page = '<Item Name="a" Json="a"/><Item Name="b" Json="a"/>', '{"a": {"tags": ["x"]}}'
    first = tree_of(items, page)
    first["a"]["tags"].append("edited")
    assert first["b"] == tree_of(items, page)["a"] == {"tags": ["x"]}


def test_extract_refuses_a_mistyped_param():
    rule = wiccap_scrapy.parse_rule('<Wiccap Name="T"><Param Name="query"/><Item Name="v" Css="p"/></Wiccap>')
    with pytest.raises(wiccap_scrapy.RuleError, match=r"qeury is not a Param.*Did you mean query"):
        wiccap_scrapy.extract(rule, "<p>a", params={"qeury": "x"})


@pytest.mark.parametrize("code", ["{a: 1, b: [1, 2", "{b: , a: 1}", """{"b": "5" tall", "a": 1}""", "{a: 1, b: (}"])
def test_a_key_of_a_malformed_literal_is_an_error_unless_another_has_it(code):
    items = '<Item Name="a" Json="a" Optional="True"/><Item Name="z" Json="z" Optional="True"/>'
    result = extraction(items, script(code))
    assert result.tree["T"]["a"] is None
    assert ["malformed" in problem for problem in result.problems] == [True]
    result = extraction(items, script(code) + script("{a: 7}"))
    assert (result.tree["T"], result.ok) == ({"a": 7, "z": None}, True)


def test_a_line_break_between_two_phrases_is_html():
    assert value_of('Json="v"', '{"v": "Easy to use <br> Light"}') == "Easy to use Light"
