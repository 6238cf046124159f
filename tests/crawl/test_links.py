"""Static and Dynamic links, and Params, in real crawls."""

import json
import time

from support import Reply


def test_a_page_linked_from_two_parents_is_under_both_and_shared_links_cost_one_request(serve, crawl):
    site = serve(
        {
            "/": "<h1>Shop</h1>",
            "/kitchen": '<li><a href="/p/1">Mug</a><li><a href="p/2#top">Jug</a>',
            "/gifts": '<li><a href="/p/1">Mug</a>',
            "/p/1": "<h1>Blue mug</h1><b>4</b>",
            "/p/2": "<h1>Tall jug</h1><b>6</b>",
        }
    )
    products = """<Record Name="P" Css="li">
        <Item Name="title" Follow="a" Css="h1"/><Item Name="short" Css="a"/><Item Name="price" Follow="a" Css="b"/>
      </Record>"""
    run = crawl(f"""<Wiccap Name="Shop" Url="{site.url}/">
      <Region Name="Kitchen" Url="kitchen">{products}</Region>
      <Region Name="Gifts" Url="{site.url}/gifts">{products}</Region>
    </Wiccap>""")
    mug, jug = {"title": "Blue mug", "short": "Mug", "price": "4"}, {"title": "Tall jug", "short": "Jug", "price": "6"}
    assert (run.code, run.tree) == (0, {"Kitchen": [mug, jug], "Gifts": [mug]}), run.log
    assert sorted(site.targets) == ["/", "/gifts", "/kitchen", "/p/1", "/p/1", "/p/2"]


def test_referer_and_order_follow_the_site_when_requests_wait_their_turn(serve, crawl):
    def shelf(request):
        time.sleep(0.2 * (request.path == "/s0"))  # The first shelf answers last.
        return "".join(f'<li><a href="{request.path}/{n}">x</a>' for n in range(6))

    shelves = [f"/s{n}" for n in range(6)]
    site = serve(
        {
            "/": "".join(f'<li><a href="{path}">x</a>' for path in shelves),
            **dict.fromkeys(shelves, shelf),
            "*": lambda request: f"<h1>{request.path}</h1>",
        }
    )
    run = crawl(
        f"""<Wiccap Name="T" Url="{site.url}/"><Region Name="R"><Record Name="Shelf" Css="li">
          <Region Name="Books" Follow="a"><Record Name="Book" Css="li"><Item Name="v" Follow="a" Css="h1"/></Record>
          </Region></Record></Region></Wiccap>""",
        "-sCONCURRENT_REQUESTS=2",
    )
    assert run.tree == {"R": [{"Books": [{"v": f"{path}/{n}"} for n in range(6)]} for path in shelves]}
    referers = {seen.path: seen.headers["Referer"] for seen in site.seen if seen.path != "/robots.txt"}
    assert referers.pop("/") is None
    assert referers == {path: site.url + (path.rpartition("/")[0] or "/") for path in referers}


def test_a_failed_page_costs_only_itself(serve, crawl):
    site = serve({"/": '<a id=a href="/a">A</a><a id=b href="/b">B</a>', "/a": "<h1>Ayr</h1>", "/b": Reply("", 500)})
    run = crawl(f"""<Wiccap Name="T" Url="{site.url}/"><Record Name="Region">
      <Item Name="first" Follow="#a" Css="h1"/><Item Name="second" Follow="#b" Css="h1"/></Record></Wiccap>""")
    error = {"node": "T/Region/second", "url": f"{site.url}/b", "reason": "HTTP 500 Internal Server Error"}
    assert (run.code, run.tree) == (1, {"Region": {"first": "Ayr", "second": None, "_errors": [error]}})


def test_params_fill_links_whatever_they_are_called(serve, crawl, tmp_path):
    site = serve({"/s": "<h1>Found</h1>"})
    names = ["q", "name", "start", "crawler", "cls", "settings", "prepare_request", "download_delay", "user_agent"]
    given = {name: f"{name} & é/#" for name in names} | {"q": "tea"}
    params = "".join(f'<Param Name="{name}"/>' for name in names) + '<Param Name="size" Default="10"/>'
    query = "&amp;".join(f"{name}={{{name}}}" for name in [*names, "size"])
    run = crawl(
        f'<Wiccap Name="T" Url="{site.url}/s?{query}">{params}<Item Name="v" Css="h1"/></Wiccap>',
        *(f"-a{name}={value}" for name, value in given.items()),
        "-O%(name)s-%(q)s.jsonl",
    )
    assert (run.code, run.tree) == (0, {"v": "Found"}), run.log
    assert site.seen[-1].query == given | {"size": "10"}
    assert site.seen[-1].headers["User-Agent"].startswith("wiccap-scrapy/")
    assert json.loads((tmp_path / "wdm-tea.jsonl").read_text())["v"] == "Found"
