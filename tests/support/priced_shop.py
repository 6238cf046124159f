"""A shop whose prices and outages a test sets, and a folder in which a rule crawls it."""

import json

from support.commands import QUICK, command, start
from support.web_server import Reply

RULE = """<Wiccap Name="Shop" Url="{url}/list/1">
  <Region Name="Goods" Next="a.next"><Record Name="Good" Css="li" Key="name">
    <Item Name="name" Css="a"/><Item Name="price" Follow="a" Css="b" As="Integer" {price}/>
  </Record></Region>{more}
</Wiccap>"""


class PricedShop:
    def __init__(self, serve, folder, pages=1, length=4):
        self.folder, self.pages, self.length = folder, pages, length
        self.price = 1
        self.down = ()  # Paths that answer 503.
        self.on_request = lambda request: None
        self.site = serve({"*": self._page})
        self.write_rule()

    def write_rule(self, price="", more=""):
        (self.folder / "rule.xml").write_text(RULE.format(url=self.site.url, price=price, more=more))

    def _page(self, request):
        price = self.price
        self.on_request(request)
        if request.path in self.down:
            return Reply("", 503)
        if not request.path.startswith("/list/"):
            return f"<h1>A good thing</h1><b>{price}</b>"
        page = int(request.path.removeprefix("/list/"))
        numbers = range((page - 1) * self.length, page * self.length)
        rows = "".join(f'<li><a href="/good/{n}">Good {n}</a></li>' for n in numbers)
        further = f'<a class="next" href="/list/{page + 1}">Next</a>' if page < self.pages else ""
        return f'<ul>{rows}</ul>{further}<a class="about" href="/about">About</a>'

    def line(self, *arguments):
        return ("wiccap", "run", "rule.xml", *QUICK, "-aout=out.json", *arguments)

    def run(self, *arguments, **options):
        return command(*self.line(*arguments), cwd=self.folder, **options)

    def start(self, *arguments, **options):
        return start(*self.line(*arguments), cwd=self.folder, **options)

    def prices(self, name="out.json"):
        """The prices in a tree, or in a feed of JSON lines."""
        text = (self.folder / name).read_text()
        goods = json.loads(text)["Shop"]["Goods"] if name.endswith(".json") else map(json.loads, text.splitlines())
        return [good["price"] for good in goods]

    def files(self):
        """The content of each file in the folder and below it, hidden ones too."""
        paths = (path for path in self.folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}
