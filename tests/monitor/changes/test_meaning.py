"""What counts as a change: the engine, the state and the feed's file, with no Scrapy."""

import json
import random
import zipfile

import pytest

from support.changes import deliver
from support.simulation import target_of
from wiccap_scrapy import parse_rule
from wiccap_scrapy.crawl.monitors.changes import ChangeFeed
from wiccap_scrapy.engine.compiler import compile_rule
from wiccap_scrapy.engine.step import step
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.monitor.changes.identity import check_keys
from wiccap_scrapy.monitor.state import state_folder
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.rule.lookup import find_rule
from wiccap_scrapy.rule.reader import read_rule_file

ITEMS = '<Item Name="name" Css="b"/><Item Name="price" Css="i" As="Integer"/>'
GIFTS = 'Url="/gifts"'


def region(more="", key="name", attributes="", name="Goods", items=ITEMS):
    return (
        f'<Region Name="{name}" {attributes}><Record Name="Good" Css="li" Key="{key}">{items}{more}</Record></Region>'
    )


def goods(*entries):
    """Each entry is "name price", and perhaps more markup."""
    cells = [[*entry.split(" ", 2), ""] for entry in entries]
    return "".join(f'<li><b>{cell[0]}</b><i>{cell[1]}</i><a href="/{cell[0]}"></a>{cell[2]}</li>' for cell in cells)


def assembled(children, pages, **options):
    plan = compile_rule(parse_rule(f'<Wiccap Name="T" Url="http://shop.test/">{children}</Wiccap>'), **options)
    rows, tasks, assembler = [], [plan.first_task()], Assembler(plan)
    for task in tasks:
        source = pages.get(target_of(task.fetch))
        outcome = step(plan, task, NoPage("HTTP 500", 500) if source is None else Page(task.fetch.url, source))
        rows += outcome.rows
        tasks += outcome.tasks
    for items in (assembler.feed(sorted(rows, key=lambda row: row.address)), assembler.close_before(None)):
        for item in items:
            assembler.place(item["_path"], item)
    return assembler


class Runs:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, rule, pages, **options):
        result = assembled(rule, {"/": pages} if isinstance(pages, str) else pages, **options)
        check_keys(compile_rule(result.tally.plan.rule), result.tally.plan)
        feed = ChangeFeed.open(self.folder / "changes.jsonl", self.folder, result.tally.plan)
        delivery = deliver(feed, result.tree()["T"], result.tally)
        self.warnings = "\n".join(map(str, delivery.warnings))
        self.lines = [json.loads(line) for line in feed.path.read_text().splitlines()]
        return [self.brief(line) for line in self.lines]

    @staticmethod
    def brief(line):
        keys = (value for each in (*line["parents"], line) for value in each["key"].values())
        fields = (f"{name}:{change['old']}>{change['new']}" for name, change in line.get("fields", {}).items())
        return " ".join([line["change"], "/".join(map(str, keys)) or line["path"], *fields])


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)


def test_a_compound_key(run):
    rule = region(key="name,price")
    assert run(rule, goods("Mug 4", "Mug 5")) == ["added Mug/4", "added Mug/5"]
    assert run(rule, goods("Mug 6", "Mug 5")) == ["added Mug/6", "removed Mug/4"]


def test_lists_without_keys_are_fields_in_any_order(run):
    more = '<Item Name="tags" Css="u" Multiple="True"/><Region Name="notes"><Record Name="Note" Css="p"><Item Name="text"/>{}</Record></Region>'
    rule = region(more.format(""))
    run(rule, goods("Mug 4 <u>a</u><u>b</u><p>x<p>y"))
    assert run(rule, goods("Mug 4 <u>b</u><u>a</u><p>y<p>x")) == []
    assert run(region(more.format('<Item Name="again"/>')), goods("Mug 4 <u>b</u><u>a</u><p>x<p>y")) == []
    assert run(rule, goods("Mug 4 <u>b</u><u>a</u><p>y<p>x")) == []
    assert run(rule, goods("Mug 4 <u>b</u><u>a</u><u>a</u><p>y")) == [
        "changed Mug tags:['b', 'a']>['b', 'a', 'a'] notes:[{'text': 'y'}, {'text': 'x'}]>[{'text': 'y'}]"
    ]


def test_the_order_of_a_json_array_counts(run):
    rule = '<Record Name="Town" Key="id"><Item Name="id" Json="id"/><Item Name="at" Json="at"/></Record>'
    run(rule, '{"id": 1, "at": [1, 2]}')
    assert run(rule, '{"id": 1, "at": [2, 1]}') == ["changed 1 at:[1, 2]>[2, 1]"]


def test_items_outside_records_and_a_keyless_record_round_keyed_ones(run):
    rule = f'<Item Name="title" Css="h1"/><Region Name="Aisles"><Record Name="Aisle" Css="ul"><Item Name="all"/>{region()}</Record></Region>'
    assert run(rule, f"<h1>Sale</h1><ul>{goods('Mug 4')}</ul><ul>{goods('Jug 6')}</ul>") == [
        "added T",
        "added Mug",
        "added Jug",
    ]
    assert "Aisle (<rule>, line 1) has no Key" in run.warnings
    assert run(rule, f"<h1>Shop</h1><ul>{goods('Jug 6', 'Mug 4')}</ul>") == ["changed T title:Sale>Shop"]


def test_duplicate_keys_are_reported_and_change_nothing_in_any_order(run):
    run(region(), goods("Mug 4"))
    for page in (goods("Mug 9", "Mug 4"), goods("Mug 4", "Mug 9", "Mug 9"), goods("Mug 4", "Mug 4")):
        assert run(region(), page) == []
        assert 'first {"name": "Mug"}' in run.warnings
    assert run(region(), goods("Mug 4", "Mug 9"), where="price>5") == []
    assert run(region(), goods("Mug 5", "Mug 5")) == ["changed Mug price:4>5"]


def test_a_letter_is_the_same_in_either_unicode_spelling(run):
    run(region(), goods("Caf\xe9 4"))
    assert run(region(), goods("Cafe\u0301 4")) == []


def test_a_null_key_may_be_any_record(run):
    run(region(), goods("Mug 4", "Jug 6"))
    assert run(region(), goods(" 4", "Jug 7")) == ["changed Jug price:6>7"]
    assert "1 Record with a null Key" in run.warnings
    assert run(region(), goods("Mug 4", "Jug 7")) == []


def test_a_key_behind_a_failed_link(run):
    rule = region('<Section Name="details" Follow="a"><Item Name="upc" Css="p"/></Section>', key="details.upc")
    pages = {"/": goods("Mug 4", "Jug 6"), "/Jug": "<p>j"}
    assert run(rule, pages | {"/Mug": "<p>m"}) == ["added m", "added j"]
    assert run(rule, pages) == []
    with pytest.raises(ValueError, match=r"select leaves out details\.upc"):
        run(rule, pages, select="Goods/Good/price")


def test_a_value_that_was_unknown_when_added_comes_later(run):
    assert run(region(), goods("Mug ask")) == ["added Mug"]
    assert run.lines[0]["unknown"] == ["price"]
    assert run(region(), goods("Mug 4")) == ["changed Mug price:None>4"]
    assert run(region(), goods("Mug ask")) == []
    assert run(region(), goods("Mug ")) == ["changed Mug price:4>None"]


@pytest.mark.parametrize(
    "options",
    [{"select": "Goods"}, {"select": "*/Good/name"}, {"where": "Goods.Good.price>5"}, {"where": "Gifts.Good.name=x"}],
)
def test_what_a_selection_or_query_leaves_out_is_carried_over(run, options):
    rule = (
        region()
        + f'<Section Name="More" Url="/gifts"><Item Name="title" Css="b"/></Section>{region(name="Gifts", attributes=GIFTS)}'
    )
    pages = {"/": goods("Mug 4", "Jug 6"), "/gifts": goods("Mug 1")}
    assert len(run(rule, pages)) == 4
    assert run(rule, pages, **options) == []
    assert run(rule, pages) == []


def test_a_page_limit_holds_removals_back_only_when_it_is_reached(run):
    rule, more = region(attributes='Next=".next" MaxPages="2"'), '<a class="next" href="/{}"></a>'.format
    run(rule, {"/": goods("Mug 4") + more(2), "/2": goods("Jug 6")})
    assert run(rule, {"/": goods("Cup 1") + more(2), "/2": goods("Mug 4") + more(3)}) == ["added Cup"]
    assert "1 not seen this time did not count as removed" in run.warnings
    assert run(rule, {"/": goods("Cup 1") + more(2), "/2": "Try again later"}) == []
    assert run(rule, {"/": goods("Cup 1") + more(2), "/2": goods("Jug 6")}) == ["removed Mug"]


def test_edits_of_the_rule_are_not_changes_of_the_site(run):
    page, note = goods("Mug 4 <p>new"), '<Item Name="note" Css="p"/>'
    run(region(), page)
    assert run(region(note), page) == []
    assert run(region(note), goods("Mug 4 <p>old")) == ["changed Mug note:new>old"]
    assert run(region(), page) == []
    assert run(region(key="price"), page) == ["added 4"]
    assert "no longer has the node or the Key of 1" in run.warnings


def test_a_recursive_record(run):
    rule = '<Region Name="Top"><Record Name="Node" Css="li" Key="name"><Item Name="name" Css="b"/><Record Name="Sub" Like="Node" Repetitive="True" Css="li" Key="name"/></Record></Region>'
    tree = "<ul><li><b>a</b><ul><li><b>b</b><ul><li><b>{}</b></ul></ul></ul>".format
    assert run(rule, tree("c")) == ["added a", "added a/b", "added a/b/c"]
    assert run(rule, tree("d")) == ["added a/b/d", "removed a/b/c"]
    assert run.lines[0]["path"] == "T/Top/Node/Sub/Sub"


SHOPS = f"""<Region Name="Shops"><Record Name="Shop" Css="li" Key="name">{ITEMS}
{region('<Section Name="details" Follow="a"><Item Name="tags" Css="u" Multiple="True"/></Section>', attributes='Follow="a" Next=".next"')}
</Record></Region>"""


def random_world(rng):
    """{(shop,): record, (shop, good): record}, from so few names that two worlds have much in common."""
    world, tags = {}, {good: sorted(rng.sample("xy", rng.randint(0, 2))) for good in "abcd"}
    for shop in rng.sample("STU", rng.randint(1, 3)):
        world[shop,] = {"name": shop, "price": rng.randint(1, 2)}
        for good in rng.sample("abcd", rng.randint(0, 4)):
            world[shop, good] = {"name": good, "price": rng.randint(1, 2), "details": {"tags": tags[good]}}
    return world


def pages_of(world, rng):
    def listed(*parent):
        entries = [f"{key[-1]} {record['price']}" for key, record in world.items() if key[:-1] == parent]
        return rng.sample(entries, len(entries))

    pages = {"/": goods(*listed())}
    for key, record in world.items():
        if len(key) == 1:
            entries = listed(*key)
            pages[f"/{key[0]}"] = goods(*entries[:2]) + f'<a class="next" href="/{key[0]}2"></a>' * (len(entries) > 2)
            pages[f"/{key[0]}2"] = goods(*entries[2:])
        else:
            tags = record["details"]["tags"]
            pages[f"/{key[1]}"] = "<p>" + "".join(f"<u>{tag}</u>" for tag in rng.sample(tags, len(tags)))
    return pages


def flat(record):
    tags = record.get("details", {}).get("tags")
    return {"price": record["price"]} | ({"details.tags": tags and sorted(tags)} if "details" in record else {})


@pytest.mark.parametrize("seed", range(6))
def test_applying_the_changes_to_the_old_gives_the_new(run, seed):
    rng, copy = random.Random(seed), {}
    in_order = lambda value: sorted(value) if isinstance(value, list) else value  # noqa: E731
    for _ in range(20):
        world, has_faults = random_world(rng), rng.random() < 0.5
        pages = {target: page for target, page in pages_of(world, rng).items() if not has_faults or rng.random() < 0.75}
        options = rng.choice([{}, {}, {"where": "Good.price=1"}, {"select": "Shops/Shop/name"}]) if has_faults else {}
        run(SHOPS, pages, **options)
        for line in run.lines:
            key = tuple(each["key"]["name"] for each in (*line["parents"], line))
            assert (key in copy, key in world) == (line["change"] != "added", line["change"] != "removed")
            if line["change"] == "added":
                copy[key] = flat(line["record"])
            elif line["change"] == "removed":
                del copy[key]
            for name, change in line.get("fields", {}).items():
                assert copy[key][name] == in_order(change["old"]) != in_order(change["new"]) == flat(world[key])[name]
                copy[key][name] = in_order(change["new"])
        assert has_faults or copy == {key: flat(record) for key, record in world.items()}


def test_the_state_folder(tmp_path, monkeypatch):
    def folder(path, text='<Param Name="q" Default="tea"/>', **arguments):
        path = tmp_path / path
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'<Wiccap Name="T">{text}<Item Name="a"/></Wiccap>')
        return state_folder(read_rule_file(path), arguments, tmp_path / "state")

    first = folder("a/shop.xml")
    assert (
        first
        == folder("a/shop.xml", '<Param Name="p" Default="1"/>')
        == folder("a/shop.xml", q="tea", out="x", select="a")
    )
    others = [
        folder("b/shop.xml"),
        folder("a/shop2.xml"),
        folder("a/shop.xml", q="ale"),
        folder("a/shop.xml", start_url="x"),
    ]
    assert len({first, *others}) == 5
    assert (
        state_folder(parse_rule('<Wiccap Name="../T"><Item Name="a"/></Wiccap>'), {}).parent.as_posix()
        == ".wiccap/state"
    )
    monkeypatch.setenv("SCRAPY_PROJECT", "shops")
    monkeypatch.chdir(tmp_path)

    def deployed(version, name):
        with zipfile.ZipFile(f"{version}.egg", "w") as egg:
            egg.writestr(name, f'<Wiccap Name="T{version}"><Item Name="a"/></Wiccap>')
        return state_folder(read_rule_file(find_rule(f"{version}.egg/{name}")), {})

    assert deployed(1, "a/shop.xml") == deployed(2, "a/shop.xml") != deployed(2, "b/shop.xml")


def test_the_time_of_the_fetch_is_no_change(run, monkeypatch):
    rule = region('<Item Name="at" Value="{page:fetched}"/><Item Name="note" Value="Seen {item:at}"/>')
    assert run(rule, goods("Mug 4")) == ["added Mug"]
    monkeypatch.setattr("wiccap_scrapy.page.page.time.time", lambda: 2e9)
    assert run(rule, goods("Mug 5")) == ["changed Mug price:4>5"]
