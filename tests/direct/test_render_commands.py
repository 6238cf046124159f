"""`--render` on the commands that write a rule, with a real Chromium, and the crawls of those rules."""

import json
import shutil
from itertools import count

import pytest

import wiccap_scrapy as wiccap
from support import QUICK, Reply, command
from support.apps import PRODUCTS, running_app, shown_price

NO_BROWSER = ("-s", "WDM_CHROMIUM=/no/such/program")
GOODS = PRODUCTS[:26]
EXAMPLE = (f"name={GOODS[1]['name']}", f"price={shown_price(GOODS[1])}")
PAGE = """<!doctype html><title>Shop</title><body><main><h1>Shop</h1><ul id="list"></ul>%s</main><script>
const money = cents => (cents / 100).toLocaleString("en-US", {style: "currency", currency: "USD"});
const card = p => `<li class="product" style="height:150px"><a class="name" href="/item/${p.slug}">${p.name}</a>
  <span class="price">${money(p.priceCents)}</span></li>`;
const get = async (url, options) => (await fetch(url, options)).json();
let page = 1;
%s</script>"""
MORE = '<button id="more">Load more</button>'
APPENDS = """more.onclick = async () => {
  const {items, isLast} = await %s;
  list.insertAdjacentHTML("beforeend", items.map(card).join(""));
  page++;
  more.hidden = isLast;
};
more.onclick();"""
DETAIL = """<!doctype html><title>Shop</title><body><main id="app"></main><script>
fetch("/api/item/" + location.pathname.split("/").pop()).then(answer => answer.json()).then(({item}) => {
  app.innerHTML = `<h1>${item.name}</h1><dl><dt>SKU</dt><dd>${item.sku}</dd></dl><p class="text">${item.description}</p>`;
});</script>"""


def as_json(data, **headers):
    return Reply(json.dumps(data), headers={"Content-Type": "application/json", **headers})


def listing(request, **headers):
    end = 8 * int(request.query["page"])
    items = [{key: each[key] for key in ("slug", "name", "priceCents")} for each in GOODS[end - 8 : end]]
    return as_json({"items": items, "isLast": end >= len(GOODS)}, **headers)


def item_page(request):
    slug = request.path.rpartition("/")[2]
    if request.path.startswith("/api/item/"):
        return as_json({"item": next(each for each in GOODS if each["slug"] == slug)})
    return DETAIL if request.path.startswith("/item/") else None


@pytest.fixture
def write(tmp_path, require):
    """Runs a command with --render, and gives its messages and the rule."""
    require(shutil.which("chromium"), "chromium")

    def run(*arguments):
        done = command("wiccap", *arguments, "--render", *QUICK, "-o", "learned.xml", cwd=tmp_path, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stderr, (tmp_path / "learned.xml").read_text()

    return run


def records_of(run):
    assert (run.code, "warning" in run.log) == (0, False), run.log
    return next(value for value in run.tree.values() if isinstance(value, list))


def priced(products):
    return [{"name": each["name"], "price": each["priceCents"] / 100} for each in products]


@pytest.mark.slow
@pytest.mark.parametrize(("app", "path"), [("vite", "/"), ("vite", "/search"), ("next", "/"), ("nuxt", "/")])
def test_one_example_gives_every_product_of_a_real_app_with_no_browser(app, path, write, crawl):
    with running_app(app) as url:
        _, rule = write("learn", url + path, *EXAMPLE)
        assert records_of(crawl(rule, *NO_BROWSER)) == priced(PRODUCTS)


@pytest.mark.slow
def test_details_are_asked_of_their_api(serve, write, crawl):
    site = serve({"/": PAGE % (MORE, APPENDS % "get(`/api?page=${page}`)"), "/api": listing, "*": item_page})
    _, rule = write("learn", site.url, *EXAMPLE, f"sku={GOODS[1]['sku']}", "--follow")
    assert [each["details"]["sku"] for each in records_of(crawl(rule, *NO_BROWSER))] == [each["sku"] for each in GOODS]


@pytest.mark.slow
def test_an_inferred_rule_asks_an_api_on_another_host(serve, write, crawl):
    api = serve({"/api": lambda request: listing(request, **{"Access-Control-Allow-Origin": "*"})}, "127.0.0.2")
    site = serve({"/": PAGE % (MORE, APPENDS % f"get(`{api.url}/api?page=${{page}}&_=${{Date.now()}}`)")})
    _, rule = write("infer", site.url)
    for record, good in zip(records_of(crawl(rule, *NO_BROWSER)), GOODS, strict=True):
        assert {good["name"], good["priceCents"] / 100, f"{site.url}/item/{good['slug']}"} <= set(record.values())


@pytest.mark.slow
def test_a_cookie_that_a_script_sets_needs_the_browser(serve, write, crawl):
    script = """document.cookie = "pass=word";
    async function show() {
      const {items, isLast} = await get(`/api?page=${page}`);
      list.innerHTML = items.map(card).join("");
      back.disabled = page == 1;
      on.disabled = isLast;
    }
    const [back, on] = document.querySelectorAll("button");
    back.onclick = () => show(--page);
    on.onclick = () => show(++page);
    show();"""

    def api(request):
        return listing(request) if request.headers.get("Cookie") else Reply("", 403)

    site = serve({"/": PAGE % ("<nav><button>Previous</button><button>Next</button></nav>", script), "/api": api})
    log, rule = write("learn", site.url, *EXAMPLE)
    assert "without the browser: HTTP 403" in log
    assert records_of(crawl(rule)) == [{"name": each["name"], "price": shown_price(each)} for each in GOODS]


@pytest.mark.slow
def test_a_token_for_each_visit_stays_out_of_the_rule(serve, write):
    numbers = count()
    asking = "get(`/api?page=${page}`, {headers: {Authorization: await token}})"
    pages = {
        "/": PAGE % (MORE, f'const token = get("/token");{APPENDS % asking}'),
        "/token": lambda _: as_json(f"ticket-{next(numbers)}"),
        "/api": lambda request: listing(request) if request.headers.get("Authorization") else Reply("", 401),
    }
    log, rule = write("learn", serve(pages).url, *EXAMPLE)
    assert "makes anew on each visit" in log
    assert "ticket" not in log + rule
    assert '<LoadMore Css="#more"/>' in rule


def test_an_empty_shell_suggests_render(serve, tmp_path):
    done = command("wiccap", "learn", serve({"/": PAGE % ("", "")}).url, *EXAMPLE, *QUICK, cwd=tmp_path)
    assert (done.returncode, "Add --render" in done.stderr) == (1, True)


def test_a_saved_page_is_not_rendered(tmp_path):
    (tmp_path / "page.html").write_text(PAGE % ("", ""))
    done = command("wiccap", "learn", "page.html", *EXAMPLE, "--render", cwd=tmp_path)
    assert (done.returncode, "needs a URL" in done.stderr) == (2, True)


@pytest.mark.slow
def test_render_from_python(serve, require):
    require(shutil.which("chromium"), "chromium")
    site = serve({"/": PAGE % (MORE, APPENDS % 'get("/api/goods?page=" + page)'), "/api/goods": listing})
    values = dict(pair.split("=") for pair in EXAMPLE)
    quick = {"AUTOTHROTTLE_ENABLED": False}
    rule = wiccap.learn(site.url, values, render=True, settings=quick)
    result = wiccap.crawl(rule, quick | {"WDM_CHROMIUM": "/no/such/program"})
    assert result.ok and [item["name"] for item in result.items] == [each["name"] for each in GOODS]
