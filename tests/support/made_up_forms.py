"""Seeded forms and links, with the oddities of real markup. Every host is on loopback or under .test."""

import re
from html import escape

# Each encoding that a page may declare, with the characters that we knowingly send otherwise than Chromium does.
# Pages are read with Python's tables, so what those hold must go back in the same bytes.
ENCODINGS = dict.fromkeys(("utf-8", "windows-1252", "iso-8859-1", "iso-8859-2", "iso-8859-9", "windows-1251"), "")
ENCODINGS |= dict.fromkeys(("koi8-r", "tis-620", "gb2312", "gb18030", "euc-kr"), "")
ENCODINGS |= {"big5": "é¥", "shift_jis": "〜‖髙", "euc-jp": "〜‖éßŁ№", "iso-2022-jp": "〜‖髙～①№ｱ¥"}
WORDS = [
    "a",
    "Bc",
    "7",
    " ",
    "  ",
    "\n",
    "\t",
    *"&=+%#?/\\\"'<>~*|^`[]{};:@,!$()",
    "%41",
    *"éßŁ€Ж日本語ｱ한ש😀\xa0\u3000",
]
WORDS += "¥−～〜①髙№―‖"
NAMES = ["a", "b", "c", "q[]", "é", "日", 'x"y', "x y", "x\ny", "", "_charset_", "_CHARSET_"]
VALUES = {
    "number": ["5", "05", "1e2", "-.5", "1.", "+1", " 1", "1,5", "x"],
    "range": ["3", "3.7", "200", "-5", "05", "x"],
    "color": ["#AABBCC", "#abc", "#12345", "nonsense", " #aabbcc "],
    "date": ["2024-02-29", "2023-02-29", "2024-2-9", "29/02/2024"],
    "month": ["2024-02", "2024-13"],
    "week": ["2020-W53", "2021-W53"],
    "time": ["09:30", "9:30", "09:30:00", "09:30:00.500", "24:00"],
    "datetime-local": ["2024-02-29T09:30", "2024-02-29 09:30:00", "2024-02-29T09:30:05.100", "2024-02-29"],
    "email": [" a@b.test ", "a@b.test , c@d.test", "a\n@b.test"],
    "url": [" http://a.test/ ", "x\ny"],
}
TYPES = [*VALUES, "text", "TEXT", "odd", "search", "tel", "password", "file", "reset", "button", "submit", "image"]
TYPES += ["hidden", "checkbox", "radio"] * 3
HOLDERS = [
    "div",
    "div dir=rtl",
    "div hidden",
    "label",
    "fieldset",
    "fieldset disabled",
    "template",
    "noscript",
    "datalist",
]
SEGMENTS = ["a", "B.html", ".", "..", "%2e%2E", "", "a;p=1", "%zz", "http:", "a:b", "@", "...", ".a"]
STARTS = [
    "",
    "",
    "",
    "/",
    "/",
    "./",
    "../",
    "..\\",
    "\\",
    "http:",
    "http:/",
    "https:",
    "HTTP://",
    "//",
    "\\\\",
    "/\\",
    "///",
]
STARTS += ["http://", "https://", "http:\\\\", "http:///", "ht\ntp://"]
HOSTS = ["a.test", "A.Test", "a.test.", "a.test:80", "a.test:443", "a.test:", "a.test:081", "a.test:99999", "faß.test"]
HOSTS += ["ａ.test", "%61.test", "a_b.test", "u:p@a.test", "a.test\\@b.test", "a.test#@b.test", "a.test@b.test", "a.1"]
HOSTS += ["127.0.0.1", "0x7f.1", "2130706433", "[::1]", "[0:0::1]:81", "[::1", "a<b.test", "日本。test"]
BASES = [
    "",
    "",
    "/web/2020/http://a.test/x/",
    "../up/",
    "//b.test/x/y?q=1#f",
    "\\x\\y",
    "/a//b/",
    "http://b.test",
    "?x/y",
]


def text(rng):
    return "".join(rng.choices(WORDS, k=rng.randint(0, 4)))


def some(rng, chance, **options):
    """Each attribute with that chance, and with one of its values."""
    chosen = {name: rng.choice(values) for name, values in options.items() if rng.random() < chance}
    return "".join(f' {name.replace("_", "-")}="{escape(value)}"' for name, value in chosen.items())


def option(rng):
    markup = (
        f"<option{some(rng, 0.3, value=[text(rng)], selected=[''], disabled=[''], label=['L'])}>{escape(text(rng))}"
    )
    return f"<optgroup{some(rng, 0.5, disabled=[''])}>{markup}</optgroup>" if rng.random() < 0.2 else markup


def control(rng):
    common = some(rng, 0.95, name=NAMES[:3] if rng.random() < 0.7 else NAMES)
    common += some(rng, 0.08, disabled=[""], readonly=[""], form=["f", "other", ""])
    kind = rng.choice([*TYPES, *["select", "textarea", "<button>"] * 3])
    if kind != "submit":  # Chromium sends its direction even if it is not pressed.
        common += some(rng, 0.1, dirname=["d"], dir=["rtl", "auto"])
    if kind == "select":
        options = "".join(option(rng) for _ in range(rng.randint(0, 4)))
        return f"<select{common}{some(rng, 0.25, multiple=[''], size=['0', '1', '01', '3', '2px', 'x', '-2'])}>{options}</select>"
    if kind == "textarea":
        return f"<textarea{common}>{escape(text(rng))}</textarea>"
    common += some(rng, 0.7, value=VALUES.get(kind, [text(rng)]))
    if kind == "<button>":
        return f"<button{common}{some(rng, 0.4, type=['submit', 'reset', 'button', 'odd'])}>x</button>"
    if kind == "range":
        common += some(rng, 0.4, min=["1", "-3", "0.5", "x"], max=["10", "7", "2"], step=["2", "0.1", "any", "0"])
    return f"<input type={kind}{common}{some(rng, 0.5, checked=[''])}{some(rng, 0.2, multiple=[''])}>"


def controls(rng, count):
    def held(markup):
        holder = rng.choice(HOLDERS)
        return f"<{holder}>{markup}</{holder.split()[0]}>" if rng.random() < 0.25 else markup

    return "".join(held(control(rng)) for _ in range(count))


def form_page(rng):
    """A page with the form #f and its button #go."""
    actions = ["", " ", "sent", "..\\sent?old=ж#top", "/sent/é x?q=日|", "?only", "#top"]
    methods = ["get", "post", "POST", "post", " post", "put", ""]
    types = ["multipart/form-data", "TEXT/PLAIN", "application/json", ""]
    settings = some(rng, 0.7, action=actions, method=methods, enctype=types)
    settings += some(rng, 0.2, accept_charset=["utf-8", "latin1", "odd euc-kr", "odd,koi8-r", "utf-16", "odd"])
    own = some(rng, 0.2, formaction=actions, formenctype=types)
    if "TEXT/PLAIN" not in settings + own:  # With both, Chromium encodes for one method and sends by the other.
        own += some(rng, 0.2, formmethod=methods)
    own += some(rng, 0.6, name=NAMES, value=[text(rng)])
    button = rng.choice(["<input type=submit id=go{}>", "<input type=image id=go{}>", "<button id=go{}>x</button>"])
    inside = controls(rng, rng.randint(1, 6)) + button.format(own) + controls(rng, 2)
    layout = rng.choice(
        [
            *["<form {}>{}</form>"] * 4,
            "<table><form {}><tr><td>{}</td></tr></form></table>",
            "<table><form {}><tr><td><!-- </form> -->{}</td></tr></form></table>",
            "<div><form {}></div>{}</form>",
            "<form {}><form id=inner>{}</form>",
            "<form {}>{}<div></form><form id=next><input name=next></form></div>",
            "<form {}>{}<svg><input name=drawn /></svg>",
        ]
    )
    form = layout.format(f"id=f novalidate{settings}", inside)
    base = rng.choice(["", "", "<base href='/b//c/'>"])
    return f"<!doctype html>{base}<body>{controls(rng, 1)}{form}{controls(rng, 1)}<form id=other></form>"


def link(rng):
    start = rng.choice(STARTS)
    names_host = len(start) > 1 and not start.startswith(".")
    segments = [rng.choice(SEGMENTS) if rng.random() < 0.7 else f"a{text(rng)}" for _ in range(rng.randint(0, 3))]
    path = rng.choice("///\\").join([rng.choice(HOSTS)] * names_host + segments)
    if not names_host and (start + path).replace("\\", "/").startswith(("//", "http:")):
        return link(rng)
    ends = "".join(mark + text(rng) for mark in "?#" if rng.random() < 0.35)
    address = re.sub(r"\s+\??#", "#", start + path + ends)  # We drop spaces there, as at the end.
    return rng.choice(["", "", " ", "\n"]) + address + rng.choice(["", "", " \n"])


def links_page(rng, count):
    base = rng.choice(BASES)
    anchors = "".join(f'<a href="{escape(link(rng))}"></a>' for _ in range(count))
    return f"<!doctype html><base{some(rng, bool(base), href=[base])}>{anchors}"
