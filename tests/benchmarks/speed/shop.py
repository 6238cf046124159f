"""A generated shop, served on loopback by a process of its own. Its pages have 25 to 40 KB."""

import asyncio
import socket
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import Process
from random import Random

WORDS = """oak linen copper kettle lamp garden winter classic folding café handmade large small table basket wool ceramic
travel kitchen blue natural steel set with for and the of soft light frame glass cotton brushed crème stone""".split()  # noqa: SIM905


def phrases(count, length):
    random = Random(length)
    return [" ".join(random.choices(WORDS, k=length)).capitalize() for _ in range(count)]


NAMES, TITLES, SENTENCES = phrases(211, 2), phrases(1009, 5), phrases(503, 24)
MENUS = "".join(
    f'<li class="menu-group"><a class="menu-title" href="/c/{group}">{NAMES[group]}</a>\n<ul class="submenu">\n'
    + "".join(
        f'  <li class="menu-item"><a href="/c/{group}/{n}" data-track="nav-{n}">{NAMES[group * 12 + n]}</a></li>\n'
        for n in range(12)
    )
    + "</ul></li>\n"
    for group in range(9)
)
STYLE = "".join(f".u-{n}{{margin:{n}px;padding:0 {n}px;color:#{n:03}}}" for n in range(40))
SCRIPT = ",".join(f'"flag_{n}":{{"on":true,"bucket":{n}}}' for n in range(50))
FOOTER = "".join(f'<li><a href="/help/{n}" rel="nofollow">{NAMES[n + 120]}</a></li>\n' for n in range(36))


def page(title, main):
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title} | The Shop</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><meta name="description" content="{SENTENCES[0]}">
<link rel="stylesheet" href="/static/site.css"><style>{STYLE}</style><script>window.config={{{SCRIPT}}}</script></head>
<body><header class="masthead"><a class="logo" href="/"><img src="/static/logo.svg" alt="The Shop"></a>
<form action="/search"><input name="q" placeholder="Search"><button>Go</button></form>
<nav><ul class="menu">{MENUS}</ul></nav></header>
<main class="container">{main}</main>
<footer><ul class="links">{FOOTER}</ul><p>© The Shop &amp; Sons</p></footer></body></html>"""


def price(n):
    return f"£{n * 37 % 400 + 1}.{n * 13 % 100:02}"


def card(n):
    title = TITLES[n % len(TITLES)]
    return f"""<li class="col"><article class="product" data-id="{n}">
  <div class="thumb"><img src="/media/{n}.jpg" alt="{title}" width="200"></div>
  <h3><a href="/product/{n}">{title} &amp; no. {n}</a></h3>
  <p class="brand">{NAMES[n % len(NAMES)]}</p>
  <div class="buy"><span class="price">{price(n)}</span> <button class="btn btn-small">Add</button></div>
</article></li>
"""


def detail(n):
    title = TITLES[n % len(TITLES)]
    tags = "".join(f'<a class="tag" href="/tag/{k}">{NAMES[(n + k) % len(NAMES)]}</a> ' for k in range(2 + n % 3))
    reviews = "".join(
        f"""<li class="review"><div class="review-head"><b class="author">{NAMES[(n + k) % len(NAMES)]}</b>
  <time datetime="2025-03-{k + 1:02}">{k + 1} March</time> <span class="stars stars-{k % 5}"></span></div>
  <p>{SENTENCES[(n + k) % len(SENTENCES)]}.</p><a class="helpful" href="/vote/{n}/{k}">Helpful</a></li>\n"""
        for k in range(24 + n % 8)
    )
    return page(
        title,
        f"""<div class="product-page"><div class="gallery"><img src="/media/{n}-large.jpg" alt="{title}"></div>
<h1>{title} &amp; no. {n}</h1><p class="brand">{NAMES[n % len(NAMES)]}</p><p class="price">{price(n)}</p>
<p class="stock">
    <i class="icon-ok"></i> In stock ({n % 23 + 1} left)
</p>
<div class="description"><p>{SENTENCES[n % 500]}, <em>{NAMES[n % 200]}</em>.</p> <p>{SENTENCES[n % 499]}.</p></div>
<table class="specs"><tr><th>Code</th><td class="sku">SKU-{n:07}</td></tr><tr><th>Weight</th><td>{n % 9} kg</td></tr></table>
<div class="tags">{tags}</div></div><ol class="reviews">{reviews}</ol>""",
    )


@dataclass(frozen=True)
class Shop:
    lists: int
    per_list: int
    stalls: bool = False  # The first product's page comes only after all the others.
    has_index: bool = False  # A home page links to each list, and the lists don't link to each other.

    @property
    def records(self):
        return self.lists * self.per_list

    def listing(self, number):
        cards = "".join(map(card, range((number - 1) * self.per_list, number * self.per_list)))
        more = f'<a class="next" href="/list/{number + 1}">Next</a>'
        pager = f'<div class="pager">{more if number < self.lists and not self.has_index else ""}</div>'
        return page(f"Page {number}", f'<h1>All products</h1><ol class="grid">{cards}</ol>{pager}')

    def index(self):
        links = (f'<li><a class="list" href="/list/{n + 1}">{TITLES[n % 1000]}</a></li>' for n in range(self.lists))
        return page("Home", f"<h1>Departments</h1><ul>{''.join(links)}</ul>")

    @contextmanager
    def served(self):
        """Gives the address at which a crawl starts."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = Process(target=serve, args=(self, listener), daemon=True)
            server.start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/{'' if self.has_index else 'list/1'}"
            finally:
                server.terminate()


def serve(shop, listener):
    others_left, others_served = shop.records - 1, asyncio.Event()

    async def body_of(path):
        nonlocal others_left
        _, kind, *number = path.split("/")
        if not kind:
            return shop.index()
        if kind == "list":
            return shop.listing(int(number[0]))
        if kind != "product":
            return "User-agent: *\nDisallow: /search\n"
        if shop.stalls and number == ["0"]:
            await others_served.wait()
            others_served.clear()
            others_left = shop.records - 1
        elif not (others_left := others_left - 1):
            others_served.set()
        return detail(int(number[0]))

    async def converse(reader, writer):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            while request := await reader.readuntil(b"\r\n\r\n"):
                body = (await body_of(request.split()[1].decode())).encode()
                head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
                writer.write(head % len(body) + body)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def main():
        await (await asyncio.start_server(converse, sock=listener)).serve_forever()

    asyncio.run(main())
