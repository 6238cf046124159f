"""Links in data that isn't HTML, and links to files that aren't pages."""

import gzip
import io
from html import escape

from PIL import Image

from support import Reply

PDF = b"%PDF-1.4\n%%EOF\n"


def reply(body, content_type):
    return Reply(body, headers={"Content-Type": content_type})


def png():
    buffer = io.BytesIO()
    Image.new("RGB", (4, 4), "red").save(buffer, "PNG")
    return buffer.getvalue()


def test_links_in_json_feeds_and_sitemaps_are_followed_and_binary_answers_are_errors(serve, crawl):
    site = serve({"*": lambda request: f"<h1>{escape(request.target)}</h1>"})
    rss = "<rss><channel><item><link>/rss?a=1&amp;b=2</link></item><item><link><![CDATA[ /cdata ]]></link></item>"
    sitemap = (
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{site.url}/map</loc></url></urlset>'
    )
    site.pages |= {
        "/": """<script type="application/ld+json">{"itemListElement": [{"url": "/ld"}]}</script>
          <li><a href=/a.pdf>x</a><li><a href=/a.png>x</a><li><a href=/unlabelled>x</a><li><a href=/page>x</a>""",
        "/api": reply('{"hits": [{"url": "/json?a=1&copy=2"}]}', "application/json"),
        "/feed": reply(f"{rss}</channel></rss>", "application/rss+xml"),
        "/atom": reply(
            '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/entry"/></entry></feed>', "text/xml"
        ),
        "/sitemap.xml.gz": reply(gzip.compress(sitemap.encode()), "application/gzip"),
        "/a.pdf": reply(PDF, "application/pdf"),
        "/a.png": reply(png(), "image/png"),
        "/unlabelled": Reply(png()),
    }
    by_json = """<Item Name="v"><Mapping><Link Type="Dynamic"><Locator Type="ByJson" Json="url"/></Link>
      <Locator Type="ByPath" Css="h1"/></Mapping></Item>"""
    regions = {
        "json": ('Url="/api"', 'Json="hits"', by_json),
        "ld": ("", 'Json="itemListElement"', by_json),
        "rss": ('Url="/feed"', 'Css="item"', '<Item Name="v" Follow="link" Css="h1"/>'),
        "atom": ('Url="/atom"', 'Css="entry"', '<Item Name="v" Follow="link" Css="h1"/>'),
        "map": ('Url="/sitemap.xml.gz"', 'Follow="loc"', '<Item Name="v" Css="h1"/>'),
        "files": ("", 'Css="li"', '<Item Name="v" Follow="a" Css="h1"/>'),
    }
    children = "".join(
        f'<Region Name="{name}" {link}><Record Name="R" {locator}>{item}</Record></Region>'
        for name, (link, locator, item) in regions.items()
    )
    run = crawl(f'<Wiccap Name="T" Url="{site.url}/">{children}</Wiccap>')
    assert {name: [record["v"] for record in run.tree[name]] for name in regions} == {
        "json": ["/json?a=1&copy=2"],
        "ld": ["/ld"],
        "rss": ["/rss?a=1&b=2", "/cdata"],
        "atom": ["/entry"],
        "map": ["/map"],
        "files": [None, None, None, "/page"],
    }
    assert (run.code, ["not a page" in error["reason"] for error in run.errors]) == (1, [True] * 3)
    assert "Traceback" not in run.log


def test_link_and_image_items_feed_the_media_pipelines(serve, crawl):
    cdn = serve({"/mug.png": reply(png(), "image/png")}, host="127.0.0.2")
    elsewhere = serve({}, host="127.0.0.3")
    page = f"""<li><b>Mug</b><a href=/mug.pdf>x</a><img src="data:image/gif;base64,AAAA" data-src={cdn.url}/mug.png>
      <li><b>Jug</b><li><b>Cup</b><img src={elsewhere.url}/cup.png>"""
    site = serve({"/": page, "/mug.pdf": reply(PDF, "application/pdf")})
    run = crawl(
        f"""<Wiccap Name="T" Url="{site.url}/" Hosts="127.0.0.2">
          <Region Name="All"><Record Name="P" Css="li"><Item Name="name" Css="b"/>
          <Item Name="file_urls" Type="Link" Css="a" Multiple="True"/>
          <Item Name="image_urls" Type="Image" Css="img" Multiple="True"/></Record></Region></Wiccap>""",
        '-sITEM_PIPELINES={"scrapy.pipelines.files.FilesPipeline": 1, "scrapy.pipelines.images.ImagesPipeline": 2}',
        "-sFILES_STORE=files",
        "-sIMAGES_STORE=images",
    )
    assert run.code == 0, run.log
    mug, jug, cup = run.tree["All"]
    assert (cup["images"], elsewhere.seen) == ([], [])
    assert "127.0.0.3 is not an allowed host" in run.log
    assert (run.folder / "files" / mug["files"][0]["path"]).read_bytes() == PDF
    assert mug["images"][0]["url"] == f"{cdn.url}/mug.png"
    with Image.open(run.folder / "images" / mug["images"][0]["path"]) as image:
        assert image.size == (4, 4)
    assert jug == {"name": "Jug", "file_urls": [], "image_urls": [], "files": [], "images": []}
