import json
import random
from html import escape

import pytest

import wiccap_scrapy
from support import command
from wiccap_scrapy.infer.infer import infer
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.writer import write_rule

SYLLABLES = ["ka", "lo", "mi", "ren", "tas", "vo", "pel", "dur", "shi", "nu", "bar", "ge"]


def word(rng):
    return "".join(rng.choices(SYLLABLES, k=4)).capitalize()


def pages_of(sources):
    return [Page(url=f"http://shop.test/{number}", source=source) for number, source in enumerate(sources)]


def rule_for(sources, **options):
    return wiccap_scrapy.parse_rule(write_rule(infer(pages_of(sources), "T", **options).rule))


def read(rule, source):
    return wiccap_scrapy.extract(rule, source, url="http://shop.test/").tree["T"]


def author_page(author, *books):
    rows = "".join(
        f"<li><font>{title}</font>{f'<i>{edition}</i>' if edition else ''}<br/>our price: <strong>{price}</strong></li>"
        for title, edition, price in books
    )
    return f"<html><body>Author: <b>{author}</b><ul>{rows}</ul></body></html>"


BOOKSTORE = [
    author_page("Jane Austen", ("Emma", "Paperback", "$9.50"), ("Persuasion", None, "$7.25")),
    author_page(
        "Rudyard Kipling",
        ("Kim", None, "$5.00"),
        ("The Jungle Book", "Illustrated", "$12.00"),
        ("Stalky", None, "$6.10"),
    ),
    author_page("Mary Shelley", ("Frankenstein", "Hardback", "$8.75")),
]


def save(folder, sources):
    for number, source in enumerate(sources):
        (folder / f"{number}.html").write_text(source)
    return [f"{number}.html" for number in range(len(sources))]


def test_the_papers_bookstore_wrapper(tmp_path):
    result = command("wiccap", "infer", *save(tmp_path, BOOKSTORE), "--grammar", "-o", "books.xml", cwd=tmp_path)
    wrapper = "Author: <B> $A </B> <UL> (<LI> <FONT> $B </FONT> (<I> $C </I>)? <BR/> our price: <STRONG> $D </STRONG> </LI>)+ </UL>"
    assert result.returncode == 0, result.stderr
    assert wrapper in result.stdout
    (tmp_path / "new.html").write_text(
        author_page("Anne Brontë", ("Agnes Grey", None, "$4.00"), ("Wildfell Hall", "Large print", "$11.20"))
    )
    tree = json.loads(command("wiccap", "extract", "books.xml", "new.html", cwd=tmp_path).stdout)["books"]
    assert tree["author"] == "Anne Brontë"
    assert [list(book.values()) for book in tree["records"]] == [
        ["Agnes Grey", None, 4.0, "$4.00"],
        ["Wildfell Hall", "Large print", 11.2, "$11.20"],
    ]
    assert list(tree["records"][0])[2] == "our_price"


class Template:
    """Random markup for records of fields, optional fields and nested lists."""

    def __init__(self, rng, depth):
        self.box, self.row = rng.choice([("ul", "li"), ("div", "div"), ("section", "article"), ("ol", "li")])
        self.box_class, self.row_class = word(rng).lower(), word(rng).lower()
        tags = rng.sample(["b", "i", "em", "h4", "span", "small", "p", "cite"], rng.randint(2, 4))
        self.fields = [
            (
                tag,
                rng.choice(["", f' class="{word(rng).lower()}"']),
                rng.choice(["", "", f"{word(rng)}: "]),
                number > 1 and rng.random() < 0.5,
            )
            for number, tag in enumerate(tags)
        ]
        self.inner = Template(rng, depth - 1) if depth else None

    def data(self, rng):
        return [
            (
                [
                    None if optional and rng.random() < 0.4 else f"{word(rng)}{rng.randrange(999)}"
                    for *_, optional in self.fields
                ],
                self.inner.data(rng) if self.inner else [],
            )
            for _ in range(rng.randint(2, 5))
        ]

    def render(self, records):
        def record(values, inner):
            fields = "".join(
                f"<div>{label}<{tag}{attributes}>{escape(value)}</{tag}></div>"
                for (tag, attributes, label, _), value in zip(self.fields, values, strict=True)
                if value
            )
            return f'<{self.row} class="{self.row_class}">{fields}{self.inner.render(inner) if self.inner else ""}</{self.row}>'

        return f'<{self.box} class="{self.box_class}">{"".join(record(*each) for each in records)}</{self.box}>'


def as_data(records):
    return [
        (
            [value for value in record.values() if isinstance(value, str)],
            [inner for value in record.values() if isinstance(value, list) for inner in as_data(value)],
        )
        for record in records
    ]


def without_nulls(records):
    return [(list(filter(None, values)), without_nulls(inner)) for values, inner in records]


@pytest.mark.parametrize("seed", range(40))
def test_random_data_comes_back_from_random_templates(seed):
    rng = random.Random(seed)
    template = Template(rng, depth=seed % 2)
    data = [template.data(rng) for _ in range(7)]
    sources = [
        f"<nav><a href=/>Home</a> <a href=/help>Help</a></nav>{template.render(each)}<footer>All rights reserved</footer>"
        for each in data
    ]
    rule = rule_for(sources[:5])
    for source, records in zip(sources, data, strict=True):
        (found,) = read(rule, source).values()
        assert as_data(found) == without_nulls(records)


def details(body, count=5):
    rng = random.Random(1)
    return [f"<h1>{word(rng)}</h1>{body(rng, number)}" for number in range(count)]


def test_labelled_values_are_matched_by_label_and_not_by_place():
    def body(rng, _):
        rows = [f"<tr><th>{label}<td>{word(rng)}" for label in ("Colour", "Maker", "Material", "Origin")]
        return "<table>" + "".join(rng.sample(rows, 3))

    tree = read(rule_for(details(body, 6)), "<h1>Mug</h1><table><tr><th>Origin<td>Peru<tr><th>Colour<td>red</table>")
    assert tree == {"title": "Mug", "origin": "Peru", "colour": "red", "maker": None, "material": None}


def test_a_label_that_comes_under_several_headings_is_looked_for_under_its_own():
    def block(heading, value):
        return f"<div class=head>{heading}:</div><div><span>total:</span> <span>{value}</span></div><div><span>rank:</span> <span>{value[::-1]}</span></div>"

    rule = rule_for(details(lambda rng, _: block("Area", word(rng)) + block("Roads", word(rng))))
    tree = read(rule, "<h1>Isle</h1>" + block("Roads", "none"))
    assert tree["roads"]["total"] == "none"
    assert not (tree["area"] or {}).get("total")


def test_prose_with_inline_markup_is_one_field():
    def body(rng, _):
        return "<p class=story>" + " ".join(
            rng.choice(["{} {} {}", "{} <b>{}</b> {}", "<i>{}</i> {} {}"]).format(word(rng), word(rng), word(rng))
            for _ in range(9)
        )

    assert read(rule_for(details(body)), "<h1>T</h1><p class=story>A <b>big</b> red <i>kite</i> flew.") == {
        "title": "T",
        "story": "A big red kite flew.",
    }


def test_template_words_are_cut_from_a_text_but_other_wording_is_not_lost():
    rule = rule_for(
        details(lambda rng, number: f"<p class=count>{number + 2} reviews</p><p class=place>{word(rng)} |</p>")
    )
    assert read(rule, "<h1>T</h1><p class=count>40 reviews<p class=place>Quay |") == {
        "title": "T",
        "reviews": 40,
        "place": "Quay",
    }
    assert read(rule, "<h1>T</h1><p class=count>1 review<p class=place>Quay") == {
        "title": "T",
        "reviews": 1,
        "place": "Quay",
    }


def test_links_joined_by_commas_and_and_are_a_list():
    def links(names):
        each = [f'<a href="/g/{name}">{name}</a>' for name in names]
        return "<p class=styles>" + " and ".join(filter(None, [", ".join(each[:-1]), each[-1]])) + "</p>"

    rule = rule_for(details(lambda rng, number: links([word(rng) for _ in range(number % 2 + 1)])))
    assert "Soul" in json.dumps(read(rule, "<h1>T</h1>" + links(["Folk", "Jazz", "Soul"])))


def test_a_second_author_is_kept_though_each_sample_has_one():
    rule = rule_for(details(lambda rng, number: f'<div class=author><a href="/a/{number}">{word(rng)}</a></div>'))
    assert read(rule, "<h1>T</h1><div class=author><a href=/a/8>Marx</a>, <a href=/a/9>Engels</a></div>")["author"] == [
        "Marx",
        "Engels",
    ]


def test_a_value_that_all_samples_share_is_data_if_it_is_marked_up_as_such():
    rule = rule_for(details(lambda *_: "<p>Made with care</p><span itemprop=brand>Acme</span>"))
    assert read(rule, "<h1>T</h1><p>Made with care</p><span itemprop=brand>Zenith</span>") == {
        "title": "T",
        "brand": "Zenith",
    }


def test_one_page_gives_its_list_of_two_row_records_with_links_images_and_the_next_page():
    rng = random.Random(2)
    names = [word(rng) for _ in range(6)]
    rows = "".join(
        f'<tr class=a><td><img src="/i/{n}.png"><td><a href="/p/{n}">{name}</a><tr class=b><td><td><span class=score>{n + 2} points</span>'
        for n, name in enumerate(names)
    )
    source = f'<nav><a href=/a>News</a><a href=/b>Jobs</a><a href=/c>Help</a></nav><table>{rows}</table><a rel=next href="?p=2">More</a>'
    rule = rule_for([source])
    (records,) = read(rule, source).values()
    assert records[1] == {
        "image": "http://shop.test/i/1.png",
        "url": "http://shop.test/p/1",
        "title": names[1],
        "points": 3,
    }
    assert len(records) == 6
    (region,) = rule.root.children
    assert region.next and region.children[0].key == ("url",)


def test_unclosed_fonts_do_not_split_a_list():
    rng = random.Random(3)
    rows = [(word(rng), word(rng)) for _ in range(8)]
    source = "<dl>" + "".join(
        f'<dt><a href="/{name}">{name}</a><dd><font size=2>{note}<font size=3>' for name, note in rows
    )
    (records,) = read(rule_for([source]), source).values()
    assert [tuple(record.values())[1:] for record in records] == rows


def test_out_of_budget_gives_one_coarse_field_and_a_warning():
    def body(rng, _):
        return (
            "<div class=mess>"
            + "".join(
                f"<{tag}>{word(rng)}</{tag}>"
                for tag in rng.sample(["h2", "h3", "h4", "h5", "pre", "address", "figure", "aside"], 7)
            )
            + "</div>"
        )

    inferred = infer(pages_of(details(body)), "T", budget=25)
    assert "work budget" in inferred.warnings[0]
    assert (
        read(
            wiccap_scrapy.parse_rule(write_rule(inferred.rule)),
            "<h1>T</h1><div class=mess><h2>All</h2><pre>of it</pre></div>",
        )["mess"]
        == "All of it"
    )


def test_names_come_from_headers_and_structured_data_with_their_evidence():
    def body(rng, _):
        code = word(rng)
        rows = "".join(f"<tr><td>{word(rng)}<td>20{rng.randint(10, 25)}-03-1{n}" for n in range(rng.randint(3, 5)))
        return f'<script type="application/ld+json">{{"sku": "{code}"}}</script><p>{code}</p><table><tr><th>Branch<th>Opened{rows}</table>'

    root = infer(pages_of(details(body))).rule.root
    items = {node.name: node for node in (*root.children, *root.children[-1].children[0].children)}
    assert items["sku"].description == "Named after the same values in the page's structured data"
    assert items["branch"].description == "Named after the label 'Branch'"
    assert items["opened"].convert_to == "Date"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.html", "<dl><dt>Publisher<dd>Gollancz</dl><dl><dt>Publisher<dd>Virago</dl>"),
        ("other.json", '\ufeff{"S": [{"publisher": "Gollancz"}, {"publisher": "Virago"}]}'),
        ("other.jsonl", '{"publisher": "Gollancz"}\r\n\r\n{"publisher": "Virago"}\r\n'),
    ],
)
def test_names_come_from_another_site_or_output(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    pages = save(
        tmp_path,
        [f"<h1>Book {n}x</h1><p>{publisher}</p>" for n, publisher in enumerate(["Gollancz", "Virago", "Faber"])],
    )
    result = command("wiccap", "infer", *pages, "--names", name, cwd=tmp_path)
    assert f'<Item Name="publisher" Css="p" Description="Named after the same values in {name}"/>' in result.stdout


def test_pages_without_data_and_unreadable_names_get_a_message(tmp_path):
    pages = save(tmp_path, ["<p>Closed</p>", "<p>Closed</p> "])
    result = command("wiccap", "infer", *pages, "-o", "rule.xml", cwd=tmp_path)
    assert (result.returncode, (tmp_path / "rule.xml").exists()) == (1, False)
    assert "No data was found" in result.stderr
    (tmp_path / "names.json").write_text("{")
    result = command("wiccap", "infer", *pages, "--names", "names.json", cwd=tmp_path)
    assert result.returncode == 2
    assert "Can't read names from names.json" in result.stderr


def test_the_content_between_two_like_menus_is_not_swallowed_by_them():
    rng = random.Random(4)
    menu = "<div class=bar><h3>Go to</h3><ul><li><a href=/>Home</a><li><a href=/index>Index</a></ul></div>"
    rows = [(word(rng), word(rng)) for _ in range(30)]
    source = (
        menu
        + "<div class=main><table>"
        + "".join(f"<tr><td><code>{name}</code><td><em>{note}</em>" for name, note in rows)
        + "</table></div>"
        + menu
    )
    assert [tuple(record.values()) for record in read(rule_for([source]), source)["records"]] == rows


@pytest.mark.parametrize("row", ["<p>{}：{}</p>", "<p><b>{}：</b>{}</p>"])
def test_a_full_width_colon_marks_a_label(row):
    def body(rng, _):
        return "<div>" + "".join(rng.sample([row.format(label, word(rng)) for label in ("色", "素材", "産地")], 3))

    tree = read(rule_for(details(body)), "<h1>Mug</h1><div>" + row.format("産地", "Peru") + row.format("色", "red"))
    assert tree == {"title": "Mug", "産地": "Peru", "色": "red", "素材": None}
