"""An Item that has moved is found again. One that is gone, or in doubt, gives null."""

import json
import random

import pytest

from wiccap_scrapy.repair.report import describe

THINGS = [
    ("Mug", "$4.50", "310 g", "Stoke"),
    ("Jug", "$16.00", "820 g", "Delft"),
    ("Tea pot", "$27.25", "1150 g", "Arita"),
    ("Bowl", "$8.75", "460 g", "Meissen"),
]
OTHERS = [
    ("Vase", "$61.00", "2300 g", "Iznik"),
    ("Cup", "$2.10", "95 g", "Limoges"),
    ("Big dish", "$93.40", "3400 g", "Faenza"),
    ("Lid", "$1.25", "40 g", "Herend"),
]
RULE = """<Item Name="name" Css="h1"/><Item Name="price" Css="tr:nth-child(1) td"/>
  <Item Name="weight" Css="tr:nth-child(2) td"/><Item Name="town" Css="tr:nth-child(3) td"/>"""
MENU = '<nav><a href="/">Home</a> <a href="/sale">Sale</a></nav>'


def table(name, price, weight, town):
    return f"{MENU}<h1>{name}</h1><table><tr><th>Price</th><td>{price}</td></tr><tr><th>Weight</th><td>{weight}</td></tr><tr><th>Made in</th><td>{town}</td></tr></table>"


def boxes(name, *rows):
    inner = "".join(
        f'<div class="r"><span class="k">{label}</span><span class="v">{value}</span></div>' for label, value in rows
    )
    return f'{MENU}<main><div class="t9">{name}</div><section>{inner}</section></main>'


def expected(thing):
    return dict(zip(("name", "price", "weight", "town"), thing, strict=True))


OLD = [table(*thing) for thing in THINGS[:3]]


@pytest.mark.parametrize("things", [THINGS, OTHERS], ids=["same values", "all values new"])
def test_a_table_becomes_boxes_in_another_order(repaired, things):
    news = [boxes(n, ("Made in", t), ("Price", p), ("Weight", w)) for n, p, w, t in things]
    done = repaired(RULE, OLD, news[:3])
    assert set(done.verdicts.values()) == {"mended"}, done.verdicts
    assert [done.tree(page) for page in news] == list(map(expected, things))


def test_reworded_labels_with_the_same_values(repaired):
    news = [boxes(n, ("Origin", t), ("Cost", p), ("Mass", w)) for n, p, w, t in THINGS]
    assert repaired(RULE, OLD, news[:3]).tree(news[3]) == expected(THINGS[3])


def test_a_reworded_label_with_new_values_of_a_telling_shape(repaired):
    news = [boxes(n, ("Cost", p), ("Net weight", w), ("Made in", t)) for n, p, w, t in OTHERS]
    assert repaired(RULE, OLD, news[:3]).tree(news[3]) == expected(OTHERS[3])


def test_swapped_rows_are_noticed_though_every_locator_still_matches(repaired):
    def swapped(name, price, weight, town):
        return f"{MENU}<h1>{name}</h1><table><tr><th>Weight</th><td>{weight}</td></tr><tr><th>Price</th><td>{price}</td></tr><tr><th>Made in</th><td>{town}</td></tr></table>"

    done = repaired(RULE, OLD, [swapped(*thing) for thing in OTHERS[:3]])
    assert done.verdicts == {"name": "unchanged", "price": "mended", "weight": "mended", "town": "unchanged"}
    assert done.tree() == expected(OTHERS[0])


def test_new_content_in_the_old_design_changes_nothing(repaired):
    done = repaired(RULE, OLD, [table(*thing) for thing in OTHERS[:3]])
    assert set(done.verdicts.values()) == {"unchanged"} and done.repair.diff() == []


@pytest.mark.parametrize("things", [THINGS, OTHERS], ids=["same values", "all values new"])
def test_a_removed_row_gives_null_and_not_the_row_that_moved_up(repaired, things):
    news = [table(*thing).replace(f"<tr><th>Weight</th><td>{thing[2]}</td></tr>", "") for thing in things]
    done = repaired(RULE, OLD, news[:3])
    assert (done.verdicts["weight"], done.verdicts["town"]) == ("gone", "mended")
    assert done.tree(news[3]) == expected(things[3]) | {"weight": None}
    assert 'It was <Item Name="weight" Css="tr:nth-child(2) td"/>' in done.xml and not done.repair.is_whole


def test_a_new_field_in_the_place_of_a_removed_one_is_not_taken_for_it(repaired):
    colours = ["Blue", "Dark red", "White"]
    news = [
        boxes(n, ("Price", p), ("Weight", w), ("Colour", c)) for (n, p, w, _), c in zip(THINGS, colours, strict=False)
    ]
    done = repaired(RULE, OLD, news)
    assert done.verdicts["town"] in ("gone", "unsure") and done.tree()["town"] is None


def test_a_neighbour_with_a_like_label_that_was_always_there_is_not_taken(repaired):
    def page(rows):
        return "".join(f"<p><b>{label}:</b> {value}</p>" for label, value in rows)

    rows = [
        [("Internet hosts", f"{h} million (2012)"), ("Internet users", f"{u} million (2012)")]
        for h, u in ((1.7, 4.2), (17.1, 15.8), (3.3, 61.5))
    ]
    done = repaired(
        '<Item Name="hosts" Label="Internet hosts"/>', list(map(page, rows)), [page(each[1:]) for each in rows]
    )
    assert done.verdicts == {"hosts": "gone"} and done.tree() == {"hosts": None}


def test_two_equally_likely_places_leave_it_unsure(repaired):
    olds = [f'<h1>{n}</h1><p class="price">{p}</p>' for n, p, _, _ in THINGS]
    news = [
        f"<h1>{n}</h1><div><i>{p}</i></div><div><i>{q}</i></div><hr>"
        for (n, *_), (_, p, *_), (_, q, *_) in zip(THINGS, OTHERS, OTHERS[::-1], strict=True)
    ]
    done = repaired('<Item Name="cost" Css=".price"/>', olds, news)
    assert done.verdicts["cost"] in ("unsure", "gone") and done.tree() == {"cost": None}


@pytest.mark.parametrize("count", [1, 3])
def test_a_block_page_gives_no_value(repaired, count):
    denied = "<title>Oops</title><h1>Access denied</h1><table><tr><td>Reference 18.2f</td></tr></table>"
    done = repaired(RULE, OLD[:count], [denied] * count)
    assert set(done.verdicts.values()) == {"unsure"}
    tree = done.tree()
    assert "block page" in tree.pop("_errors")[0]["reason"] and set(tree.values()) == {None}


def test_one_block_page_among_the_samples_is_left_out(repaired):
    news = [boxes(n, ("Price", p), ("Weight", w), ("Made in", t)) for n, p, w, t in THINGS]
    done = repaired(RULE, OLD, [news[0], "<h1>Access denied</h1>", news[2]])
    assert done.tree(news[3]) == expected(THINGS[3]) and len(done.repair.left_out) == 1


def test_a_label_under_a_heading_keeps_to_its_heading(repaired):
    def page(number, box):
        parts = (("Area", 1000 + 7 * number, 90 + number), ("Roads", 50000 - 913 * number, 4000 + 31 * number))
        return "".join(box.format(*part) for part in parts)

    old = "<h3>{}</h3><p><b>total:</b> <i>{} km</i></p><p><b>north:</b> <i>{} km</i></p>"
    new = '<div class="h">{}:</div><div><span>total: </span><em>{} km</em></div><div><span>north: </span><em>{} km</em></div>'
    done = repaired(
        '<Item Name="roads" XPath="(//i)[3]"/>', [page(n, old) for n in range(3)], [page(n, new) for n in range(10, 13)]
    )
    assert done.tree(page(20, new)) == {"roads": "31740 km"}


def test_a_definition_between_label_and_value_is_passed_over(repaired):
    tip = "This entry gives what the thing weighs when it is empty and dry, as measured by its maker before packing."
    news = [
        f'<h1>{n}</h1><div><a>Weight</a>:<span class="tip">{tip}</span></div><div class="data"><b>{w[:-2]}</b> <u>g</u></div>'
        for n, _, w, _ in OTHERS
    ]
    assert repaired('<Item Name="weight" Label="Weight"/>', OLD, news[:3]).tree(news[3]) == {"weight": "40 g"}


def test_a_regex_a_conversion_and_comments_are_kept(repaired):
    nodes = (
        r'<!-- In grams. --><Item Name="weight" Css="tr:nth-child(2) td" Regex="(\d+) g" As="Integer" Required="True"/>'
    )
    news = [boxes(n, ("Weight", w), ("Price", p)) for n, p, w, _ in OTHERS]
    done = repaired(nodes, OLD, news[:3])
    assert done.tree(news[3]) == {"weight": 40}
    assert r'Regex="(\d+) g" As="Integer" Required="True"' in done.xml and "<!-- In grams. -->" in done.xml


def test_values_that_no_longer_convert_are_not_called_mended(repaired):
    news = [boxes(n, ("Weight", f"{w[:-2]} or {w[:-2]}0")) for n, _, w, _ in THINGS[:3]]
    olds = [page.replace(" g<", "<") for page in OLD]
    done = repaired('<Item Name="weight" Css="tr:nth-child(2) td" As="Integer"/>', olds, news)
    assert done.tree() in ({"weight": None}, {"weight": 310})


def test_two_fields_joined_in_one_text_are_cut_apart(repaired):
    olds = [f"<h1>{n}</h1><i>{t}</i>" for n, _, _, t in THINGS]
    news = [f'<p class="what">{n}, made in {t}</p>' for n, _, _, t in THINGS]
    assert repaired('<Item Name="name" Css="h1"/><Item Name="town" Css="i"/>', olds[:3], news[:3]).tree(news[3]) == {
        "name": "Bowl",
        "town": "Meissen",
    }


def test_links_images_attributes_and_lists_of_values(repaired):
    nodes = """<Item Name="maker" Type="Link" Css="a.maker"/><Item Name="photo" Type="Image" Css="img.big"/>
      <Item Name="day" Css="time.added" Attr="datetime"/><Item Name="tags" Css=".tag" Multiple="True"/>"""

    def page(number, names, tag):
        tags = "".join(
            tag.format(word)
            for word in ["blue", "glazed", "small", "antique", "chipped", "rare"][number : 2 * number + 2]
        )
        return f"""{MENU}<img src="/logo.png"><img class="{names[0]}" src="/p/{number}.jpg"><a class="{names[1]}" href="/makers/{number}">Maker</a>
          <time class="{names[2]}" datetime="2020-01-0{number + 1}">lately</time><div>{tags}</div><p>Thank you</p>"""

    olds = [page(n, ("big", "maker", "added"), '<span class="tag">{}</span>') for n in range(3)]
    news = [page(n, ("hero", "brand", "when"), '<em class="chip">{}</em>') for n in range(4)]
    assert repaired(nodes, olds, news[:3]).tree(news[3]) == {
        "maker": "http://shop.test/makers/3",
        "photo": "http://shop.test/p/3.jpg",
        "day": "2020-01-04",
        "tags": ["antique", "chipped", "rare"],
    }


def test_json_keys_that_were_renamed_and_nested(repaired):
    nodes = '<Region Name="All"><Record Name="Thing" Json="items"><Item Name="name" Json="name"/><Item Name="price" Json="price"/><Item Name="town" Json="town"/></Record></Region>'
    old = json.dumps({"items": [{"name": n, "price": p, "town": t} for n, p, _, t in THINGS]})
    new = json.dumps({"data": {"hits": [{"title": n, "offer": {"amount": p}} for n, p, _, _ in THINGS + OTHERS[:1]]}})
    done = repaired(nodes, [old], [new])
    assert done.tree()["All"] == [{"name": n, "price": p, "town": None} for n, p, _, _ in THINGS + OTHERS[:1]]


def test_a_section_is_found_again_and_keeps_its_items(repaired):
    nodes = '<Section Name="maker" Css="#maker"><Item Name="name" Css="h2"/><Item Name="town" Css="p"/></Section>'
    pages = [
        f"<div><h2>{n}</h2><p>{p}</p></div><div id={{}}><h2>{t} Works</h2><p>{t}, {w}</p></div>"
        for n, p, w, t in THINGS
    ]
    done = repaired(nodes, [page.format("maker") for page in pages[:3]], [page.format("brand") for page in pages[:3]])
    assert done.verdicts == {"maker": "mended", "name": "unchanged", "town": "unchanged"}
    assert done.tree(pages[3].format("brand")) == {"maker": {"name": "Meissen Works", "town": "Meissen, 460 g"}}


@pytest.mark.parametrize("seed", range(25))
def test_whatever_the_redesign_a_value_is_right_or_null(repaired, seed):
    chance = random.Random(seed)
    things = chance.choice([THINGS, OTHERS])
    fields = [
        (column, chance.choice(labels))
        for column, labels in enumerate([("Price", "Our price"), ("Weight", "Mass"), ("Made in", "Origin")], 1)
    ]
    kept = chance.sample(fields, chance.randint(1, 3))
    row = chance.choice(
        [
            "<p><b>{}:</b> {}</p>",
            "<dl><dt>{}</dt><dd>{}</dd></dl>",
            "<div><h4>{}</h4><div><p>{}</p></div></div>",
            "<li>{}: {}</li>",
        ]
    )
    news = [
        f"{MENU}<h2>{thing[0]}</h2>" + "".join(row.format(label, thing[column]) for column, label in kept)
        for thing in things
    ]
    done = repaired(RULE, OLD, news[:3])
    for column, (name, value) in enumerate(done.tree(news[3]).items()):
        is_there = column == 0 or column in dict(kept)
        assert value in ((things[3][column], None) if is_there else (None,)), done.xml
        assert (value is None) == (done.verdicts[name] in ("gone", "unsure"))
        assert value or not (is_there and things is THINGS)


@pytest.mark.parametrize("typed", ["", 'As="Price"'])
@pytest.mark.parametrize("box", ["price", "offer"])
def test_a_price_that_is_now_struck_out_gives_way_to_the_current_one(repaired, typed, box):
    olds = [f'<h1>{n}</h1><p class="price">{p}</p>' for n, p, _, _ in THINGS]
    news = [
        f'<h1>{n}</h1><p class="{box}"><s>{p}</s> <em>{q}</em></p>'
        for (n, p, *_), (_, q, *_) in zip(THINGS, OTHERS, strict=True)
    ]
    done = repaired(f'<Item Name="price" Css=".price" {typed}/>', olds[:3], news[:3])
    assert "1.25" in str(done.tree(news[3])) and "8.75" not in str(done.tree(news[3]))


def test_a_typed_value_is_read_as_it_is_shown(repaired):
    olds = [f'<h1>{n}</h1><p class="price">{p}</p>' for n, p, _, _ in THINGS]
    news = [f'<h1>{n}</h1><p class="price">{p[:-3]}<sup>{p[-2:]}</sup></p>' for n, p, _, _ in THINGS]
    assert repaired('<Item Name="price" Css=".price" As="Price"/>', olds, news).verdicts == {"price": "unchanged"}


def story(design, title, author, summary, paragraphs):
    data = json.dumps({"@type": "NewsArticle", "headline": title, "author": {"name": author}, "description": summary})
    teasers = "".join(
        f'<a class="flex gap-2" href="/s/{n}"><h3>Another long story, number {n}</h3><span>{who}</span></a>'
        for n, who in enumerate(["Desk Two", "Desk Three"])
    )
    body = "".join(
        f'<p>{text} <a href="/x">More</a> of it is told further on in this story.</p>' for text in paragraphs
    )
    head = f'<title>{title} | News</title><script type="application/ld+json">{data}</script>'
    return head + MENU + design.format(title=title, author=author, summary=summary, body=body, teasers=teasers)


def test_one_page_of_another_story_is_enough_where_structured_data_names_the_values(repaired):
    nodes = """<Item Name="a" Css="h1.big"/><Item Name="b" Css=".by"/><Item Name="c" Css=".lead"/>
      <Item Name="d" Css=".text p" Multiple="True"/>"""
    old = '<h1 class="big">{title}</h1><p class="lead">{summary}</p><i class="by">{author}</i><div class="text">{body}</div>'
    new = """<aside>{teasers}</aside><article><h2 class="text-3xl">{title}</h2><div class="css-1x9k2"><b>{author}</b></div>
      <div class="css-7h2m1 italic">{summary}</div><section data-testid="story">{body}</section></article>"""
    first = ("The harbour is dredged at last", "Harbour Desk", "Ships of any size can now come in, says the port.")
    second = ("A new bridge opens in the north", "City Desk", "After six years of work, the first trams have crossed.")
    page = story(new, *second, [f"The bridge has a span number {n}, which was lifted by night." for n in range(4)])
    done = repaired(
        nodes, [story(old, *first, [f"Mud from basin {n} went out to sea on barges." for n in range(5)])], [page]
    )
    *values, paragraphs = done.tree().values()
    assert tuple(values) == second and len(paragraphs) == 4 and paragraphs[3].endswith("in this story.")
    assert "structured data" in (report := describe(done.repair)) and "Confidence: " in report


def test_a_label_that_one_page_repeats_still_lines_up_with_the_other_pages(repaired):
    old = "<h1>Vacancy</h1><p><b>Place:</b> <span>{}</span></p>"
    new = "<h1>Vacancy</h1><dl><dt>Place of work:</dt><dd>{}</dd></dl>"
    note = "<h2>Notes</h2><div><b>Place of work:</b> You may stay at home on two days of each week.</div>"
    towns = ["Bath", "Derby", "Exeter", "Perth"]
    news = [new.format(town) + (note if number < 2 else "") for number, town in enumerate(towns)]
    done = repaired('<Item Name="town" Label="Place"/>', map(old.format, ["Leeds", "York", "Dover", "Truro"]), news)
    assert [done.tree(page)["town"] for page in news] == towns


def test_a_field_that_is_not_recognised_among_other_things_is_not_called_gone(repaired):
    old = [f"<h1>Kettle {n}</h1><p><b>Maker:</b> {name}</p>" for n, name in enumerate(["Alda", "Brix", "Corvo"])]
    new = [f"<h1>Toaster {n}</h1><p><b>From:</b> workshop no. {n}7, by the old mill</p>" for n in range(4, 7)]
    done = repaired('<Item Name="maker" Label="Maker"/>', old, new)
    assert done.verdicts == {"maker": "unsure"} and done.tree() == {"maker": None}


def test_a_field_that_lost_its_label_on_other_pages_is_not_called_gone(repaired):
    old = [f"<h1>Kettle {n}</h1><p><b>Lot:</b> {n}</p><p><b>Maker:</b> {name}</p>" for n, name in enumerate("AB", 1)]
    new = [f"<h1>Toaster {n}</h1><p><b>Lot:</b> {n}</p><div>workshop no. {n}7, by the old mill</div>" for n in (4, 5)]
    assert repaired('<Item Name="maker" Label="Maker"/>', old, new).verdicts == {"maker": "unsure"}


def test_a_line_that_slid_into_a_removed_ones_place_on_other_pages_is_not_taken_for_it(repaired):
    def car(n, has_engine):
        engine = f"<li>{n + 1}.6L I4, 16 valves, 1{n}0 hp" if has_engine else ""
        gears = ["5 speed manual transmission", "4 speed automatic transmission"][n % 4 == 3]
        return f"<h1>Car {n}</h1><h3>Engine</h3><ul>{engine}<li>{gears}<li>2{n} mpg city / 3{n} mpg hwy</ul>"

    steps = '<Locator Type="ByLabel" Label="Engine"/><Locator Type="ByPath" Css="li"/>'
    rule = f'<Item Name="engine"><Mapping>{steps}</Mapping></Item>'
    done = repaired(rule, [car(n, True) for n in range(5)], [car(n, False) for n in range(5, 10)])
    assert done.tree() == {"engine": None}


def test_new_values_that_all_gained_a_word_of_the_template_are_not_taken(repaired):
    news = [boxes(n, ("Price", p), ("Weight", w), ("Made in", f"Loading {t}")) for n, p, w, t in OTHERS]
    done = repaired(RULE, OLD, news[:3])
    assert done.tree(news[3]) == expected(OTHERS[3]) | {"town": None}
    assert sorted(done.verdicts.values()) == ["mended", "mended", "mended", "unsure"]


@pytest.mark.parametrize("wording", ["{} pottery of the old works", "{}; kilns and old works", "{}; the old works"])
def test_a_value_that_can_no_longer_be_cut_from_its_text_is_unsure(repaired, wording):
    olds = [table(n, p, w, f"{t}; kiln {len(n)} of the old works") for n, p, w, t in THINGS]
    news = [boxes(n, ("Price", p), ("Made in", wording.format(t))) for n, p, _, t in OTHERS]
    rule = r'<Item Name="name" Css="h1"/><Item Name="kiln" Css="tr:nth-child(3) td" Regex="kiln (\d+)"/>'
    done = repaired(rule, olds, news)
    assert done.tree(news[0]) == {"name": "Vase", "kiln": None}
