"""`-a db=`, with real crawls into SQLite and into a real PostgreSQL."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from support import QUICK, Reply, command
from support.postgres_server import PASSWORD, PROGRAM, PostgresServer

SHOP = """<Record Name="Shelf" Repetitive="True" Json="shelves" Key="name"><Item Name="name" Json="name"/>
  <Record Name="Tea" Repetitive="True" Json="teas" Key="sku"><Item Name="sku" Json="sku"/><Item Name="price" Json="price" As="Price"/>
    <Record Name="Review" Repetitive="True" Json="reviews" Optional="True"><Item Name="text" Json="text"/></Record>
  </Record></Record>"""
TEAS = '<Record Name="Tea" Repetitive="True" Json="teas" Key="sku"><Item Name="sku" Json="sku"/>%s</Record>'


class Database:
    def __init__(self, url, connect):
        self.url, self.connect, self.is_sqlite = url, connect, url.startswith("sqlite")

    def __call__(self, statement):
        with closing(self.connect()) as connection:
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
        return rows

    def json(self, statement):
        return [json.loads(value) if value and self.is_sqlite else value for (value,) in self(statement)]

    def dump(self):
        in_postgresql = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        names = self("SELECT name FROM sqlite_master WHERE type = 'table'" if self.is_sqlite else in_postgresql)
        return {name: self(f'SELECT * FROM "{name}" ORDER BY 1') for (name,) in names}


@pytest.fixture(scope="session")
def postgres(require):
    require(PROGRAM, "postgresql")
    server = PostgresServer()
    yield server
    server.stop()


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def db(request, tmp_path):
    if request.param == "sqlite":
        return Database("sqlite:///shop.db", lambda: sqlite3.connect(tmp_path / "shop.db"))
    url = request.getfixturevalue("postgres").new_database()
    return Database(url, lambda: psycopg.connect(url))


@pytest.fixture
def load(serve, crawl, db):
    """Crawls a site whose start page is this JSON. Further pages are given by their path."""
    pages = {}

    def answer(request):
        page = pages.get(request.target)
        return page and Reply(json.dumps(page), headers={"Content-Type": "application/json"})

    site = serve({"*": answer})

    def run(nodes, page, *arguments, code=0, others=None):
        pages.clear()
        pages.update({"/": page, **(others or {})})
        before = len(site.targets)
        rule = f'<Wiccap Name="Shop" Url="{site.url}/">{nodes}</Wiccap>'
        done = crawl(rule, "-a", f"db={db.url}", "-s", "WDM_DRIFT_ENABLED=False", *arguments)
        assert done.code == code, done.log
        assert code != 2 or len(site.targets) == before
        return done.log

    run.url = site.url
    return run


def shelves(**teas):
    return {"shelves": [{"name": name, "teas": each} for name, each in teas.items()]}


def tea(sku, price, *reviews):
    return {"sku": sku, "price": price, "reviews": [{"text": text} for text in reviews]}


def test_records_are_linked_and_upserted(load, db):
    log = load(SHOP, shelves(black=[tea("a", 1, "good", "bad"), tea("b", 2, "old")], green=[tea("a", 3)]))
    assert "2 rows in Shelf, 3 rows in Tea, 3 rows in Review." in log
    first = db('SELECT _id, _first_seen FROM "Tea" WHERE price = 1')
    load(SHOP, shelves(green=[tea("c", 4), tea("a", 3)], black=[tea("a", 1.5, "fine")]))
    assert db('SELECT _id, _first_seen FROM "Tea" WHERE price = 1.5') == first
    assert db(
        """SELECT s.name, t.sku, t.price, t._position, r.text, t._last_seen = s._last_seen FROM "Shelf" s
        JOIN "Tea" t ON t."_Shelf_id" = s._id LEFT JOIN "Review" r ON r."_Tea_id" = t._id ORDER BY 1, 2"""
    ) == [
        ("black", "a", 1.5, 0, "fine", True),
        ("black", "b", 2, 1, "old", False),
        ("green", "a", 3, 1, None, True),
        ("green", "c", 4, 0, None, True),
    ]
    assert len(db('SELECT * FROM "Review"')) == 2


def test_types_and_awkward_values(load, db):
    kinds = {
        "n": "Integer",
        "ok": "Boolean",
        "day": "Date",
        "zoned": "DateTime",
        "local": "DateTime",
        "both": "DateTime",
    }
    items = "".join(f'<Item Name="{name}" Json="{name}" As="{kind}"/>' for name, kind in kinds.items())
    items += '<Item Name="tags" Json="tags" Multiple="True"/><Item Name="x" Json="x"/>'
    noon, attack = "2026-03-04T12:00:00", '\'); DROP TABLE "Tea"; -- %s :x ?'
    first = {"n": "3", "ok": "yes", "day": "2026-03-04", "zoned": f"{noon}+02:00", "local": noon, "both": noon}
    first |= {"sku": attack, "tags": ["é"], "x": 0.1 + 0.2}
    second = {"sku": "a\0\ud83d", "n": 10**30, "both": f"{noon}Z", "tags": ["\ud83d"], "x": 2**62 + 1}
    log = load(TEAS % items, {"teas": [first, second]})
    assert "the column n can't hold 1 value" in log
    one, two = db('SELECT sku, n, ok, day, zoned, local, "both", x FROM "Tea" ORDER BY _position')
    assert (one[:3], str(one[3]), one[6], float(one[7])) == ((attack, 3, True), "2026-03-04", noon, 0.1 + 0.2)
    assert (two[1], two[6], two[7]) == (None, f"{noon}+00:00", 2**62 + 1)
    assert db.json('SELECT tags FROM "Tea" ORDER BY _position') == [["é"], ["\ufffd"]]
    assert db.json('SELECT _extra FROM "Tea" ORDER BY _position') == [
        None,
        {n: second[n] for n in ("sku", "n", "tags")},
    ]
    if db.is_sqlite:
        assert one[4:6] == (f"{noon}+02:00", noon)
    else:
        assert (one[4].timestamp(), one[5].isoformat()) == (1772618400, noon)


@pytest.mark.slow
def test_a_rule_may_gain_items_but_not_change_a_type_or_key(load, db):
    page = {"teas": [{"sku": "a", "price": "£4", "size": 2}]}
    load(TEAS % '<Item Name="price" Json="price"/><Item Name="size" Json="none" Optional="True"/>', page)
    load(TEAS % '<Item Name="size" Json="size" As="Integer"/><Item Name="new" Json="sku"/>', page)
    assert db('SELECT price, size, "new" FROM "Tea"') == [("£4", 2, "a")]
    typed = TEAS % '<Item Name="price" Json="price" As="Price"/>'
    db(load(typed, page, code=2).partition("new column: ")[2])
    load(typed, page)
    assert db('SELECT price, "old" FROM "Tea"') == [(4, "£4")]
    rekeyed = typed.replace('Key="sku"', 'Key="price"')
    db(load(rekeyed, page, code=2).partition("those rows: ")[2])
    assert "which the rule no longer has" not in load(rekeyed, page)
    assert "which the rule no longer has" in load(f'<Region Name="Teas">{rekeyed}</Region>', page)


def test_a_run_that_is_not_good_changes_nothing(load, db, tmp_path):
    priced, more = TEAS % '<Item Name="price" Json="price" As="Price"/>', '<Item Name="more" Json="teas[0].sku"/>'
    load(priced, {"teas": [tea("a", 1)]})
    before = db.dump()
    assert "is unchanged" in load(priced + more, {"teas": [tea("a", 2), tea("b", "ask")]}, code=1)
    load(priced + '<Item Name="gone" Json="gone"/>', {"teas": [tea("a", 2)]}, code=1)
    assert db.dump() == before
    # The last of many rows is refused, after a table and a column were added.
    db('CREATE UNIQUE INDEX mine ON "Tea" (price)')
    tree = (tmp_path / "out.json").read_bytes()
    wider = TEAS % '<Item Name="price" Json="price" As="Price"/><Item Name="new" Json="sku"/>' + more
    log = load(wider, {"teas": [tea(str(n), n + 2) for n in range(600)] + [tea("z", 1)]}, code=1)
    assert ("Can't write the database" in log, "unique" in log.lower(), "Traceback" in log) == (True, True, False)
    assert (db.dump(), (tmp_path / "out.json").read_bytes()) == (before, tree)


@pytest.mark.slow
def test_null_and_repeated_keys_lose_no_record(load, db):
    rule = TEAS % '<Item Name="price" Json="price"/>'
    log = load(rule, {"teas": [tea("a", 1), tea("a", 1), tea("a", 2), tea(None, 3), tea(None, 4)]})
    assert "is null 2 times" in log and "repeats 1 time" in log
    assert db('SELECT sku, price FROM "Tea" ORDER BY 2') == [("a", 1), ("a", 2), (None, 3), (None, 4)]
    load(rule, {"teas": [tea("a", 5.5)]})
    assert db('SELECT sku, price FROM "Tea"') == [("a", 5.5)]


@pytest.mark.slow
def test_what_a_run_did_not_read_stays(load, db):
    page = '<Section Name="page" Follow="x"><Item Name="n" Json="n"/><Record Name="Note" Repetitive="True" Json="notes"><Item Name="t" Json="t"/></Record></Section>'
    rule = TEAS % (
        '<Item Name="price" Json="price"/>'
        + page.replace(
            'Follow="x">', '><Mapping><Link Type="Dynamic"><Locator Type="ByJson" Json="url"/></Link></Mapping>'
        )
    )
    detail = {"n": 7, "notes": [{"t": "x"}]}

    def teas(price):
        return {"teas": [{"sku": sku, "price": price, "url": f"/{sku}"} for sku in "abc"]}

    load(rule, teas(1), others=dict.fromkeys(("/a", "/b", "/c"), detail))
    load(rule, teas(2), "-s", "WDM_MAX_ERRORS=1", others=dict.fromkeys(("/b", "/c"), detail))
    assert db('SELECT price, "page.n", _errors IS NULL FROM "Tea" WHERE sku = \'a\'') == [(2, 7, False)]
    load(rule, teas(3), "-a", "select=Tea/sku,Tea/price", "-a", "where=sku=b")
    assert db('SELECT price, "page.n" FROM "Tea" ORDER BY sku') == [(2, 7), (3, 7), (2, 7)]
    assert len(db('SELECT * FROM "Note"')) == 3
    assert "leaves out sku" in load(rule, teas(4), "-a", "select=Tea/price", code=2)


@pytest.mark.slow
def test_sections_likes_and_recursion(load, db):
    rule = """<Item Name="title" Json="title"/>
      <Section Name="new" Json="new"><Item Name="count" Json="count"/>
        <Record Name="Post" Repetitive="True" Json="posts"><Item Name="id" Json="id"/>
          <Record Name="Reply" Repetitive="True" Json="replies" Like="Post" Optional="True"/></Record></Section>
      <Section Name="old" Json="old" Like="new"/>"""
    posts = [{"id": 1, "replies": [{"id": 2, "replies": [{"id": 3}]}]}]
    page = {"title": "Forum", "new": {"count": 1, "posts": posts}, "old": {"count": 5, "posts": [{"id": 1}]}}
    for _ in range(2):
        load(rule, page)
    assert db('SELECT title, "new.count", "old.count" FROM "Shop"') == [("Forum", 1, 5)]
    assert db('SELECT p._path FROM "Post" p JOIN "Shop" s ON p."_Shop_id" = s._id ORDER BY 1') == [
        ("Shop/new/Post",),
        ("Shop/old/Post",),
    ]
    assert db(
        """SELECT r.id, p.id, up.id FROM "Reply" r LEFT JOIN "Post" p ON r."_Post_id" = p._id
        LEFT JOIN "Reply" up ON r."_Reply_id" = up._id ORDER BY 1"""
    ) == [(2, 1, None), (3, None, 2)]


@pytest.mark.slow
def test_names_that_a_database_minds(load, db):
    names = ["SKU", "order", "xmin", '50% off: "a"?', "é" * 40 + "a", "é" * 40 + "b"]
    items = "".join(f"<Item Name='{name}' Value='{number}'/>" for number, name in enumerate(names))
    rule = TEAS % items + TEAS.replace('"Tea"', '"tea"') % ""
    assert "for SKU is called SKU_" in load(rule, {"teas": [{"sku": "a"}]})
    assert "is called" not in load(rule, {"teas": [{"sku": "a"}]})
    assert [row[8:] for row in db('SELECT * FROM "Tea"')] == [("a", "0", "1", "2", "3", "4", "5")]
    assert len(db.dump()) == 3


@pytest.mark.slow
def test_pipelines_and_many_starts(load, db, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from decimal import Decimal\nfrom scrapy.exceptions import DropItem\n"
        "class Change:\n    def process_item(self, item):\n"
        "        if item.get('sku') == 'b':\n            raise DropItem('sold')\n"
        "        return item | {'price': Decimal('4.10'), 'grams': 50} if 'sku' in item else item\n"
    )
    (tmp_path / "urls.txt").write_text(f"{load.url}/\n{load.url}/two\n")
    rule = '<Item Name="title" Json="title"/>' + TEAS % '<Item Name="price" Json="price" As="Price"/>'
    arguments = ("-a", "start_urls=urls.txt", "-s", 'ITEM_PIPELINES={"mine.Change": 1}')
    for _ in range(2):
        others = {"/two": {"title": "Two", "teas": [tea("c", 1)]}}
        load(rule, {"title": "One", "teas": [tea("a", 1), tea("b", 1)]}, *arguments, others=others)
    joined = 'SELECT title, sku, price, grams FROM "Shop" s LEFT JOIN "Tea" t ON t."_Shop_id" = s._id ORDER BY 1'
    assert db(joined) == [("One", "a", 4.1, 50), ("Two", "c", 4.1, 50)]


@pytest.mark.slow
def test_a_start_address_that_fails_leaves_its_record_as_it_was(load, db, tmp_path):
    (tmp_path / "urls.txt").write_text(f"{load.url}/\n{load.url}/two\n")
    rule = '<Record Name="Tea" Key="sku"><Item Name="sku" Json="sku"/></Record>'
    arguments = ("-a", "start_urls=urls.txt", "-s", "WDM_MAX_ERRORS=1")
    load(rule, {"sku": "a"}, *arguments, others={"/two": {"sku": "b"}})
    assert "is null" not in load(rule, {"sku": "a"}, *arguments)
    assert db('SELECT sku, _first_seen = _last_seen FROM "Tea" ORDER BY sku') == [("a", False), ("b", True)]


@pytest.mark.slow
def test_foreign_and_later_tables_are_refused(load, db):
    db('CREATE TABLE "Tea" (sku TEXT)')
    assert "did not make" in load(TEAS % "", {}, code=2)
    assert db.dump() == {"Tea": []}
    db('DROP TABLE "Tea"')
    load(TEAS % "", {"teas": [{"sku": "a"}]})
    db("UPDATE _wiccap SET version = 2")
    assert "later release" in load(TEAS % "", {}, code=2)


@pytest.mark.slow
def test_runs_take_turns(serve, db, tmp_path):
    site = serve({"/": "".join(f"<li>{number}</li>" for number in range(1000))})
    rule = '<Wiccap Name="Shop%d" Url="%s"><Record Name="Tea" Css="li" Repetitive="True" Key="n"><Item Name="n"/></Record></Wiccap>'

    def run(number):
        (tmp_path / f"{number}.xml").write_text(rule % (number, site.url))
        arguments = (f"{number}.xml", f"-adb={db.url}", f"-aout={number}/out.json", *QUICK)
        return command("wiccap", "run", *arguments, cwd=tmp_path).returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, range(2))) == [0, 0]
    assert db('SELECT _path, count(*) FROM "Tea" GROUP BY 1 ORDER BY 1') == [("Shop0/Tea", 1000), ("Shop1/Tea", 1000)]


PLAIN = '<Wiccap Name="Shop" Url="%s"><Item Name="name" Css="h1"/></Wiccap>'


@pytest.mark.slow
def test_bad_addresses_are_refused_before_any_fetch(serve, crawl, tmp_path):
    site = serve({"/": "<h1>Teas</h1>"})
    for address, message in {
        "shop.db": "Write db=sqlite:///shop.db",
        "sqlite://shop.db": "names no SQLite file",
        "sqlite:///rule.xml": "not a database",
        "postgresql://me:sec@ret-word@127.0.0.1/shop": "write @ as %40",
    }.items():
        run = crawl(PLAIN % site.url, "-a", f"db={address}")
        assert (run.code, site.targets, message in run.log, "ret-word" in run.log) == (2, [], True, False), run.log
    assert crawl(PLAIN % f"{site.url}/gone", "-a", "db=sqlite:///new.db").code == 1
    assert not (tmp_path / "new.db").exists()


@pytest.mark.slow
def test_a_param_may_be_called_db(serve, crawl, tmp_path):
    site = serve({"/": "<h1>Teas</h1>"})
    rule = f'<Wiccap Name="Shop" Url="{site.url}"><Param Name="db"/><Item Name="name" Value="{{db}}"/></Wiccap>'
    assert crawl(rule, "-a", "db=sqlite:///x.db").tree == {"name": "sqlite:///x.db"}
    assert not (tmp_path / "x.db").exists()


@pytest.mark.slow
def test_the_password_is_written_nowhere(serve, crawl, postgres, tmp_path):
    site, url = serve({"/": "<h1>Teas</h1>"}), postgres.new_database()
    options = ("-L", "DEBUG", "-s", "JOBDIR=job", "-s", "WDM_RESULT_FILE=result.json")
    wrong = crawl(PLAIN % site.url, "-a", f"db={url.replace(PASSWORD, PASSWORD + 'x')}", *options)
    assert (wrong.code, site.targets, "authentication failed" in wrong.log) == (2, [], True), wrong.log
    good = crawl(PLAIN % site.url, "-a", f"db={url}", *options)
    assert good.code == 0, good.log
    job = f'[jobs.shop]\nrule = "rule.xml"\ncron = "@daily"\nfeeds = "x.parquet"\narguments = {{ db = "{url}" }}\n'
    (tmp_path / "jobs.toml").write_text(job)
    scheduled = command("wiccap", "schedule", "jobs.toml", "--run", "shop", cwd=tmp_path)
    assert (scheduled.returncode, (tmp_path / "x.parquet").exists()) == (0, True), scheduled.stderr
    files = [path.read_text("latin-1") for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".toml"]
    assert [
        text for text in (wrong.log, good.log, scheduled.stdout, scheduled.stderr, *files) if PASSWORD in text
    ] == []
