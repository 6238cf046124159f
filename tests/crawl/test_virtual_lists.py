"""Lists that keep only the rows in sight, in a real Chromium."""

import shutil

import pytest

from support.apps import PRODUCTS, running_app

pytestmark = pytest.mark.slow

COUNT = 60
# One page plays each kind of list, as its query says.
LIST = """<!doctype html><body style="margin:0"><h1>List</h1><div id=box><div id=list style="position:relative"></div></div>
<footer style="height:150px">Foot</footer><script>
const has = word => location.search.includes(word), COUNT = %d, COLUMNS = has("grid") ? 3 : 1, HEIGHT = has("grid") ? 200 : 70;
if (has("inner")) box.style = "height:400px;overflow:auto";
const loaded = new Set(), pool = [];
function label(n) {
  const batch = Math.floor(n / 20);
  if (has("stuck") && batch == 2) return "Loading…";
  if (has("late") && !loaded.has(batch)) {
    setTimeout(() => (loaded.add(batch), draw()), 700);
    return has("odd") ? "Hold on" : "";
  }
  return has("same") ? `row ${Math.floor(n / 25)}` : `row ${n}`;
}
function draw() {
  const top = has("inner") ? box.scrollTop : Math.max(0, scrollY - list.offsetTop);
  const lines = Math.ceil((has("inner") ? 400 : innerHeight) / HEIGHT) + 1;
  const first = Math.floor(top / HEIGHT) * COLUMNS, size = lines * COLUMNS;
  const shown = Array.from({length: size}, (_, n) => first + n).filter(n => n < COUNT);
  if (has("spacers")) {
    const spacer = rows => `<div style="height:${rows * HEIGHT}px"></div>`;
    const rows = shown.map(n => `<div class=row style="height:${HEIGHT}px">${label(n)}</div>`);
    return list.innerHTML = spacer(first) + rows.join("") + spacer(COUNT - first - shown.length);
  }
  list.style.height = COUNT / COLUMNS * HEIGHT + "px";
  for (const n of shown) {
    const row = pool[n %% size] ??= list.appendChild(document.createElement("div"));
    row.className = "row";
    row.style = `position:absolute;height:${HEIGHT}px;transform:translate(${n %% COLUMNS * 200}px,${Math.floor(n / COLUMNS) * HEIGHT}px)`;
    row.textContent = label(n);
  }
}
document.documentElement.style.overflowAnchor = box.style.overflowAnchor = "none";
onscroll = box.onscroll = draw; draw()</script>"""
FEED = """<!doctype html><div id=list></div><script>let n = 0;
function more() {
  for (const end = Math.min(n + 15, %d); n < end; n++) list.insertAdjacentHTML("beforeend", `<p class=row style="height:99px">row ${n}`);
  while (list.children.length > 20) list.firstChild.remove();
}
onscroll = () => scrollY + innerHeight > list.offsetHeight - 50 && more(); more()</script>"""
SHORT_COLUMN = f"""<!doctype html><div style="display:flex"><div>{"<p class=row>row 0" * 3}</div>
<div style="height:3000px">Adverts</div></div>"""


@pytest.fixture(autouse=True)
def chromium(require):
    require(shutil.which("chromium"), "chromium")


def region(name, url, action="<Scroll/>", css=".row"):
    link = f'<Mapping><Link Type="Static" Render="True">{url}{action}</Link></Mapping>'
    return f'<Region Name="{name}">{link}<Record Name="row" Css="{css}"><Item Name="text"/></Record></Region>'


def texts(run, name):
    return [row["text"] for row in run.tree[name] if "text" in row]


def test_scroll_gives_each_row_once_in_order_or_says_why_not(serve, crawl):
    site = serve({"/": "<h1>Home</h1>", "/list": LIST % COUNT, "/feed": FEED % COUNT, "/column": SHORT_COLUMN})
    whole = ["window", "inner", "grid", "spacers", "spacers-inner-late", "late-odd"]
    regions = [region(name, f"/list?{name}") for name in [*whole, "same", "stuck"]]
    regions += [region("feed", "/feed"), region("unscrolled", "/list?inner", ""), region("column", "/column", "")]
    regions.append(region("heading", "/list", "", "h1"))
    run = crawl(f'<Wiccap Name="T" Url="{site.url}">{"".join(regions)}</Wiccap>')
    rows = [f"row {n}" for n in range(COUNT)]
    assert {name: texts(run, name) for name in [*whole, "feed"]} == dict.fromkeys([*whole, "feed"], rows), run.log
    assert texts(run, "same") == [f"row {n // 25}" for n in range(COUNT)]
    assert texts(run, "stuck") == rows[:40]
    errors = {error["node"]: error["reason"] for error in run.errors}
    assert (run.code, set(errors)) == (1, {"T/stuck", "T/unscrolled"})
    assert "got 40 rows" in errors["T/stuck"] and "Add <Scroll/>" in errors["T/unscrolled"]


def test_a_real_virtual_list_that_loads_as_it_scrolls_gives_every_product(crawl):
    listed = region("all", "/", '<Scroll Css="li.product"/>', "li.product .name")
    with running_app("vite") as url:
        run = crawl(f'<Wiccap Name="T" Url="{url}/">{listed}</Wiccap>')
    assert (run.code, texts(run, "all")) == (0, [product["name"] for product in PRODUCTS]), run.log
