"""The site on which the releases made the samples. Changing its pages means making the samples again."""

import os
import shutil
import threading
from pathlib import Path

from support import QUICK, Reply, Site, command, redirect, start

HERE = Path(__file__).parent
WRITTEN, STORED = HERE / "written", HERE / "stored"
RELEASES = ["9c70166", "471bd9c"]  # Their commits, oldest first. Each has a folder of samples.
STORED_FOLDER = "/srv/scrapers"  # Stands for the working folder in the samples' text files.
SECRETS = {"SHOP_PASSWORD": "opensesame", "SHOP_KEY": "quartz-2041"}
NAMES = ["Assam", "Bancha", "Ceylon", "Darjeeling", "Earl Grey", "Fujian", "Gyokuro", "Hōjicha", "Ilam", "Jasmine", "Keemun", "Lapsang"]  # fmt: skip
PAGE_LENGTH = 6
SIGN_IN = '<form method="post" action="/signin"><input name="user"><input type="password" name="password"></form>'


class Shop:
    """Serves http://shop.test/ as a proxy on loopback, so that no port gets into what a run stores."""

    def __init__(self, folder, release):
        self.folder = folder
        self.stored = STORED / release
        self.prices = {name: 3.25 + number for number, name in enumerate(NAMES)}
        self.weights = {name: f"{100 + 25 * number} g" for number, name in enumerate(NAMES)}
        self.price_class = "price"
        self.missing, self.held, self.may_answer = set(), set(), threading.Event()
        self.site = Site({"/hook": "Noted", "*": self._answer})
        self.env = {**SECRETS, "http_proxy": self.site.url, "no_proxy": "", "HOOK_URL": f"{self.site.url}/hook"}
        shutil.copytree(WRITTEN, folder, dirs_exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.may_answer.set()
        self.site.close()

    def restore(self, sample):
        """Puts what the release stored into the working folder."""
        shutil.copytree(self.stored / sample, self.folder, dirs_exist_ok=True)
        replace_in_text_files(self.folder, STORED_FOLDER, self.folder)

    def wiccap(self, *arguments):
        return command("wiccap", *arguments, cwd=self.folder, env=self.env)

    def run(self, *arguments, rule="shop.xml"):
        return self.wiccap("run", rule, *QUICK, *arguments)

    def start(self, *arguments, rule="shop.xml"):
        return start("wiccap", "run", rule, *QUICK, *arguments, cwd=self.folder, env=os.environ | self.env)

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    @property
    def fetched(self):
        """The pages that were asked for, but for the login's."""
        targets = (target.removeprefix("http://shop.test") for target in self.site.targets)
        return sorted(target for target in targets if target not in ("/signin", "/account"))

    @property
    def tree(self):
        """What shop.xml must give."""
        return {"Shop": {"heading": "Teas", "Teas": [self.record(name) for name in NAMES]}}

    def record(self, name):
        details = {"weight": self.weights[name], "tags": ["loose", f"{name.lower()} leaf"]}
        return {"name": name, "price": self.prices[name], "details": details}

    def _answer(self, request):
        target = request.target.removeprefix("http://shop.test")
        if target in self.held:
            self.may_answer.wait(60)
        if target in self.missing:
            return None
        if target == "/everything":
            return (WRITTEN / "everything.html").read_bytes()
        if request.form.get("password") == SECRETS["SHOP_PASSWORD"]:
            return redirect("/account", Set_Cookie="session=open")
        if target == "/signin" or request.headers["Cookie"] != "session=open":
            return SIGN_IN
        if target == "/account":
            return "<h1>Welcome</h1>"
        if request.path == "/list":
            return self.list_page(int(request.query["page"]))
        if request.headers["X-Key"] != SECRETS["SHOP_KEY"]:
            return Reply("Forbidden", 403)
        return self._tea_page(NAMES[int(target.removeprefix("/tea/"))])

    def list_page(self, page):
        rows = "".join(
            f'<li class="tea"><a href="/tea/{NAMES.index(name)}">{name}</a> <span class="{self.price_class}">£{self.prices[name]}</span></li>'
            for name in NAMES[(page - 1) * PAGE_LENGTH : page * PAGE_LENGTH]
        )
        more = '<a class="next" href="/list?page=2">Next</a>' if page == 1 else ""
        return f"<html><h1>Teas</h1><ul>{rows}</ul>{more}</html>"

    def _tea_page(self, name):
        tags = f'<i class="tag">loose</i> <i class="tag">{name.lower()} leaf</i>'
        return f"<html><h1>{name}</h1><table><tr><th>Weight<td>{self.weights[name]}</table><p>{tags}</p></html>"


def replace_in_text_files(folder, old, new):
    for path in folder.rglob("*"):
        if path.suffix in (".json", ".txt"):
            path.write_bytes(path.read_bytes().replace(str(old).encode(), str(new).encode()))
