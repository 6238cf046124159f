"""Damaged and made-up rules, and what must hold for each of them."""

import copy
import json
import re
from contextlib import suppress
from functools import cache
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from support import REPOSITORY
from wiccap_scrapy import RuleError, dump_rule, extract, parse_rule
from wiccap_scrapy.rule.schema import _types
from wiccap_scrapy.rule.source import decode_rule, parse_source

SELECTORS = ["a", "p", "li", "*", ":scope", "td + td", "form", "a, img", ":not(a)", ":has(> b)", "script", "html"]
URLS = [
    "http://shop.test/",
    "/x",
    "{q}",
    "/{page}",
    "/{value}",
    "{env:FUZZ}",
    "//[",
    "http://a:b/",
    "file://[",
    "~no/x",
]
PATTERNS = ["<a***", "", ">", " ", "***", '="', "<li>", "\\*"]
LIKELY = {
    **dict.fromkeys(["Css", "Follow", "Next", "NoResults", "WaitFor", "Click", "LoggedOut"], SELECTORS),
    **dict.fromkeys(["Url", "Template", "Link", "Hosts"], URLS),
    **dict.fromkeys(["Begin", "End", "BeginPattern", "EndPattern"], PATTERNS),
    **dict.fromkeys(["Name", "Like", "Key", "Input"], tuple("abcdefq")),
    "XPath": [".//a", "..", "/", "//@*", "//text()", "count(//a)", "1 div 0", "//comment()", "f()", "$v", "x:a", "1|2"],
    "Json": [
        "a",
        "@",
        "*",
        "a[*].b",
        "[::0]",
        "abs(@)",
        "f(@)",
        "length()",
        "a < b",
        "sort(@)",
        "ceil(n)",
        "&a",
        "`1`",
        "ceil(to_number('inf'))",
        "to_array(&a)",
        "sort_by(a, &b)",
    ],
    "Regex": [".", "(.*)", r"(\d+)", "(a)|b", "(?r).", "(?V1)a", "(?L)a", "(?au)a", r"\K.", "a{e}", "(?V0V1)"],
    "Attr": ["href", "id", "src", "*"],
    "Label": ["Price", ":", "a b"],
    "Type": ["Link", "Image", "Title"],
    "Locale": ["en", "de-DE", "ar", "root", "en_", "x-y-z"],
    "Format": ["%d/%m/%Y", "dd/MM/yyyy", "a|b", "%", "%d%d", "'", "QQQQQQ", "|"],
    "Default": ["1", "", "1e999", "yes", "2026-01-02"],
}
ODD = [
    *" \t\n\r\x85\xa0\u2028\ufeff<>&\"'\\/.,*{}[]()%:|_-0é😀٣²İ",
    *[
        "\r\n<",
        "",
        "]]>",
        "--",
        "-1",
        "999999999",
        "9" * 5000,
        "(" * 3000,
        "a" * 300,
        "a\rb",
        "{{q}}",
        "True",
        "a/" * 3000,
    ],
    '<?xml version="1.0" encoding="latin-1"?>é',
]
BYTES = [
    *[b"\0", b"\xff", b"\xef\xbb\xbf", b"\xed\xa0\x80", b"\r", b"\n", b"&#13;", b"&#0;", b"&x;", b"<![CDATA[", b"]]>"],
    *[b"<!-- c -->", b"<!--\n-->", b"<?pi x?>", b"<!DOCTYPE a>", b' xmlns="u"', b' a:b="c"', b'<?xml version="1.0"?>'],
]
ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 shift_jis cp037 utf-7 idna punycode hex"
ENCODINGS = [*ENCODINGS.split(), "undefined", "unicode_escape", "none"]
PAGES = [
    "",
    b"\xff\xfe\0<",
    "<p>\ud800\0 1e999 <a href='//['>x</a><a href=''>y<img src=' ' srcset=','>",
    '{"a": [{"b": 1}, {"b": "x"}, null], "b": "<b>", "n": 1e999}',
    '[1, "a", {"a": NaN}]',
    '<?xml version="1.0"?><rss><a href="/x">1</a><li>2</li></rss>',
    "<form action='//['><input name=a><select name=b><option>1</select><button name=c>go</form><frameset>",
    "<ul><li id=1><a href=/a>02/01/2026</a><li><b>Price:</b> £1,5<p>yes</ul><!-- c --><script>x = {a: [1]}</script>"
    "<table><tr><th colspan=0>Price<tr><td rowspan=99>9<td></table><form><input name=q><input type=checkbox name=a>",
    "<div>" * 600 + "<li>" + "9" * 5000,
]


@cache
def real_rules():
    files = [*sorted(REPOSITORY.glob("rules/*.xml")), REPOSITORY / "tests/rule/appendix_a.xml"]
    docs = "".join(path.read_text("utf-8") for path in sorted(REPOSITORY.glob("docs/*.md")))
    return [path.read_text("utf-8") for path in files] + re.findall(r"```xml\n(<Wiccap.*?)```", docs, re.DOTALL)


def value(rng, name, type_name=None):
    if rng.random() < 0.08:
        return rng.choice(["", *LIKELY.get(name, ())]) + rng.choice(ODD)
    if type_name in ("Count", "Number"):
        return rng.choice(["1", "2", " 03 "])
    return rng.choice((type_name in _types() and _types()[type_name].choices) or LIKELY.get(name) or ODD)


def generated(rng, tag="Wiccap", type_name="Wiccap", depth=0):
    """An element that the schema allows, or nearly."""
    kind = _types()[type_name]
    names = rng.sample(list(kind.attributes), min(len(kind.attributes), rng.choice([0, 1, 1, 2, 3])))
    names += ["Name"] * ("Name" in kind.attributes) + ["Type"] * (tag in ("Link", "Locator"))
    attributes = {name: value(rng, name, kind.attributes[name]) for name in names}
    tags = rng.choices([*kind.children, *["Item"] * 4 * ("Item" in kind.children)] or [None], k=rng.randrange(3))
    tags = {"Login": ["Form"], "Next": ["Link"]}.get(tag, tags if depth < 4 else [])
    holds_text = kind.holds_text
    if tag == "Locator":
        needed = attributes["Type"].removeprefix("By").replace("Path", "XPath")
        tags = {"Pattern": ["LocatorPattern"], "FirstOf": ["Locator", "Mapping"][: 7 - depth]}.get(needed, [])
        attributes |= {needed: value(rng, needed)} if needed in kind.attributes else {}
    if tag == "Link":
        tags = {"Dynamic": ["Locator"], "Form": ["Form"]}.get(attributes["Type"], []) + tags[:1]
        holds_text = attributes["Type"] == "Static"
    parts = [generated(rng, child, kind.children[child], depth + 1) for child in tags if child]
    for _ in range(holds_text * rng.choice([1, 1, 2])):
        text = value(rng, tag)
        parts.append(rng.choice([escape(text, {"\r": "&#13;"}), f"<![CDATA[{text}]]>"]))
    parts += rng.choices(["\n", "\n", "<!-- c -->", "<!--\nd-->"], k=rng.randrange(4))
    rng.shuffle(parts)
    return (
        f"<{tag}{''.join(f' {name}={quoteattr(text)}' for name, text in attributes.items())}>{''.join(parts)}</{tag}>"
    )


def with_changed_tree(rng, xml):
    root = etree.fromstring(re.sub(r"<\?xml.*?\?>", "", xml, count=1))
    for _ in range(rng.randint(1, 2)):
        element, other = rng.choices(list(root.iter("*")), k=2)
        attributes = _types().get(element.tag, _types()["Item"]).attributes or {"Name": "Text"}
        name = rng.choice(list(attributes))
        match rng.randrange(8):
            case 0 if element.attrib:
                del element.attrib[rng.choice(element.keys())]
            case 1 if element is not root:
                element.getparent().remove(element)
            case 2:
                element.insert(0, copy.deepcopy(other))
            case 3:
                element.tag = rng.choice([other.tag, element.tag.lower()])
            case 4:
                element.text = value(rng, element.tag)
            case 5:
                element.set("Like", other.get("Name", ""))
            case _:
                element.set(name, value(rng, name, attributes[name]))
    return etree.tostring(root, encoding="unicode")


def with_changed_bytes(rng, xml):
    data = xml.encode()
    for _ in range(rng.randint(1, 3)):
        place = rng.choice([rng.randint(0, len(data)), data.find(b">", rng.randint(0, len(data))) + 1])
        new = rng.choice([*BYTES, b"", rng.randbytes(1), data[place : place + 40]])
        data = data[:place] + new + data[place + rng.choice([0, 0, 0, 1, 30]) :]
    return data if rng.random() < 0.7 else data.decode(errors="surrogateescape")


def in_another_encoding(rng, xml):
    declared, used = rng.choices(ENCODINGS, k=2)
    text = (
        f'<?xml version="1.0" encoding="{declared}"?>' + re.sub(r"<\?xml.*?\?>", "", xml) + "<!-- é \\ud800 +2AA- -->"
    )
    with suppress(UnicodeError, LookupError):
        return text.encode(rng.choice([declared, used]))
    return text.encode()


def random_rule(rng):
    change = rng.choice([None] * 5 + [with_changed_tree] * 3 + [with_changed_bytes] * 2 + [in_another_encoding])
    return change(rng, rng.choice(real_rules())) if change else generated(rng)


def comments(xml):
    elements = parse_source(xml, "").walk()
    return sorted(text for e in elements for text in (*e.comments_before, *e.comments_inside, *e.comments_beside))


def try_rule(xml):
    """Raises if a property fails. Otherwise says whether the rule loaded."""
    try:
        rule = parse_rule(xml)
    except RuleError as error:
        lines = 1 + len(re.findall(r"\r|\n|\\n", xml if isinstance(xml, str) else xml.decode("latin-1")))
        assert all(1 <= problem.line <= lines for problem in error.problems), f"no such line: {error}"
        return "rule refused"
    written = dump_rule(rule)
    again = parse_rule(written.encode())
    assert again == rule, "it reads back as another rule"
    assert dump_rule(again) == written, "a second dump differs"
    assert comments(written) == comments(xml if isinstance(xml, str) else decode_rule(xml, "")), "comments differ"
    for page in PAGES:
        json.dumps(extract(rule, page, url="http://shop.test/").tree, allow_nan=False, default=str)
    return "rule loaded"
