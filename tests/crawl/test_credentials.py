"""Passwords and tokens stay out of everything that is written, wherever they were given and whatever fails."""

import base64
import json
import random
import re
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress
from html import escape
from urllib.parse import quote, quote_plus

import pytest

from support import Reply, command
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.masking import Masker
from wiccap_scrapy.phrases import clipped


class Planted:
    """Makes a secret for each place. Any six letters in a row of one of them, found anywhere, are a leak."""

    def __init__(self, seed):
        self.rng, self.values = random.Random(seed), {}

    def __getitem__(self, place):
        if place not in self.values:
            words = ("".join(self.rng.choices("bcdfghjkmnpqrstvwxz", k=9)) for _ in range(2))
            self.values[place] = "".join(self.rng.sample("&+/=@:é!%", 3)).join(words)
        return self.values[place]

    def quoted(self, place):
        return quote(self[place], safe="")

    def leaks(self, folder, *texts):
        written = {str(path): path.read_bytes().decode("latin-1") for path in folder.rglob("*") if path.is_file()}
        found = []
        for place, value in self.values.items():
            basic = base64.b64encode(f"ops:{value}".encode("latin-1")).decode()
            pattern = re.compile(f".{{0,80}}({value[:6]}|{value[-6:]}|{re.escape(basic[8:20])}).{{0,20}}")
            for name, text in (written | dict(enumerate(texts))).items():
                if any(part in text for part in (value[:6], value[-6:], basic[8:20])):
                    found.append((place, name, pattern.search(text)[0]))
        return found


@pytest.fixture
def blabbing():
    """Starts a server that greets, and then refuses each line by repeating it. Returns its address."""
    servers = []

    def begin(greeting, answer):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError):
                    self.request.sendall(greeting)
                    while line := self.request.recv(9999):
                        self.request.sendall(answer(line))

        servers.append(server := socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"127.0.0.1:{server.server_address[1]}"

    yield begin
    for server in servers:
        server.shutdown()
        server.server_close()


def ftp_answer(line):
    return b"331 Go on\r\n" if line.startswith(b"USER") else b"530 Not with " + line


def proxy_answer(request):
    login = re.search(rb"Basic (\S+)", request)[1]
    return b"HTTP/1.1 407 Not with %s, %s\r\nContent-Length: 0\r\n\r\n" % (login, base64.b64decode(login))


COMPONENTS = """
import os
class Proxy:
    def process_request(self, request):
        if request.url.endswith("/meta"):
            request.meta["proxy"] = os.environ["META_URL"]
        if request.url.endswith("/crash"):
            raise ValueError(f"Can't use {os.environ['META_URL']} or {self.pool}")
    @classmethod
    def from_crawler(cls, crawler):
        cls.pool = crawler.settings.getlist("PROXY_POOL")
        return cls()
"""


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_scheduled_run_in_which_everything_fails_writes_no_secret(serve, blabbing, tmp_path, seed):
    planted, inputs, outputs = Planted(seed), tmp_path / "in", tmp_path / "out"
    padding = "x" * planted.rng.randint(985, 992)
    site = serve({"/hook": Reply("", 400), "/bucket/f.json": Reply("", 403), "/gone": None})
    site.pages["/"] = f"<b>{padding}{escape(planted['env'])}</b><a href='/gone?token={planted.quoted('token')}'>x</a>"
    ftp, proxy = blabbing(b"220 Hello\r\n", ftp_answer), blabbing(b"", proxy_answer)
    scrapyd = serve(
        {"*": lambda seen: json.dumps({"status": "error", "message": f"{seen.headers['Authorization']} {seen.body}"})}
    )
    start_url = f"{site.url}/?token={planted.quoted('token')}"
    arguments = {"start_url": start_url}
    settings = {
        "LOG_LEVEL": "DEBUG",
        "RETRY_ENABLED": "False",
        "AUTOTHROTTLE_ENABLED": "False",
        "ROBOTSTXT_OBEY": "False",
        "WDM_STATE_DIR": str(outputs / "state"),
        "DOWNLOADER_MIDDLEWARES": json.dumps({"components.Proxy": 610}),
        "PROXY_POOL": f"ops:{planted.quoted('pool')}@{proxy}",
        "FEEDS": json.dumps({f"ftp://ops:{planted.quoted('ftp')}@{ftp}/f.json": {"format": "json"}}),
        **({"LOG_FILE": str(outputs / "crawl.log")} if seed % 2 else {}),
    }
    redis = blabbing(b"", lambda line: b"-ERR not with " + line.replace(b"\r\n", b" ") + b"\r\n")
    shared = settings | {"REDIS_URL": f"redis://:{planted.quoted('redis')}@{redis}"}
    scrapyd_url = scrapyd.url.replace("//", "//ops:{env:SCRAPYD}@")
    jobs = {
        "local": (arguments, settings, f'out = "{outputs}/out.json"'),
        "feed": (arguments, {"LOG_LEVEL": "DEBUG"}, f'feeds = ["ftp://ops:{planted["plain"][:9]}@{ftp}/g.json"]'),
        "shared": (arguments | {"run": "1"}, shared, f'out = "{outputs}/shared.json"'),
        "remote": (arguments, settings, f'scrapyd = "{scrapyd_url}"\nproject = "p"'),
    }
    inputs.mkdir(), outputs.mkdir()
    (inputs / "components.py").write_text(COMPONENTS)
    tunnel = site.url.replace("http:", "https:")
    for name, (given, chosen, more) in jobs.items():
        proxied = f'<Item Name="a" Url="{tunnel}/env"/><Item Name="b" Url="{tunnel}/meta"/>' * (name == "local")
        (inputs / f"{name}.xml").write_text(f"""<Wiccap Name="T"><Item Name="n" Css="b" As="Integer"/>{proxied}
          <Item Name="c" Url="/crash"/><Item Name="d" Follow="a"/><Item Name="e" Url="/gone?k={{env:KEY}}"/></Wiccap>""")
        tables = (", ".join(f"{key} = {json.dumps(value)}" for key, value in each.items()) for each in (given, chosen))
        with (inputs / "jobs.toml").open("a") as file:
            file.write(f'[jobs.{name}]\nrule = "{name}.xml"\ncron = "@daily"\n{more}\n')
            file.write(f'webhook = "{site.url}/hook?k={{env:HOOK}}"\n')
            file.write("arguments = {{{}}}\nsettings = {{{}}}\n".format(*tables))
    env = {
        "KEY": planted["env"],
        "HOOK": planted.quoted("hook"),
        "SCRAPYD": planted["scrapyd"],
        "META_URL": f"http://ops:{planted.quoted('meta')}@{proxy}",
        "https_proxy": f"http://ops:{planted.quoted('variable')}@{proxy}",
        **dict.fromkeys(("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"), ""),
        "PYTHONPATH": str(inputs),
    }
    lines = [("schedule", "jobs.toml", "--check"), *(("schedule", "jobs.toml", "--run", name) for name in jobs)]
    runs = [command("wiccap", *line, cwd=inputs, env=env) for line in (*lines, ("history", "jobs.toml"))]
    assert [run.returncode for run in runs[:-1]] == [0, 1, 1, 1, 1], runs[0].stderr
    (inputs / "jobs.toml").unlink()
    hooks = [seen.body.decode() for seen in site.seen if seen.path == "/hook"]
    everything = "".join(path.read_text(errors="replace") for path in tmp_path.rglob("*") if path.is_file())
    for failure in ("530 Not with", "TunnelError", "Can't use", "Redis refused", "Scrapyd refused", "can't be read as"):
        assert failure in everything
    assert len(hooks) == 4
    assert not planted.leaks(tmp_path, *hooks, *(run.stdout + run.stderr for run in runs))


def test_a_failed_s3_feed_and_a_good_runs_state_hold_no_secret(serve, crawl):
    planted = Planted(3)
    site = serve({"/": "<h1>Shop</h1><a href=/p>x</a>", "/p": "<p>Tea</p>"})
    start_url = f"{site.url}/?api_key={planted.quoted('key')}"
    rule = '<Wiccap Name="T"><Item Name="v" Follow="a" Css="p"/></Wiccap>'
    good = crawl(rule, "-a", f"start_url={start_url}", "-L", "DEBUG", "-O", "items.jsonl")
    assert (good.code, good.tree) == (0, {"v": "Tea"}), good.log
    assert site.seen[1].query == {"api_key": planted["key"]}
    feed = f"s3://{planted['id'][:9]}:{planted['s3'][:9]}+{planted['s3'][-9:]}@bucket/f.json"
    env = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1", "AWS_DEFAULT_REGION": "us-east-1"}
    options = ("-s", f"AWS_ENDPOINT_URL={site.url}", "-s", "WDM_RESULT_FILE=result.json", "-L", "DEBUG")
    failed = crawl(rule, "-a", f"start_url={start_url}", "-O", feed, *options, env=env)
    assert (failed.code, "s3://***:***@bucket" in failed.log) == (1, True), failed.log
    refused = crawl(rule, "-a", f"start_url={start_url.replace('http', 'ftp')}")
    assert refused.code == 2
    with_login = crawl(rule, "-a", "start_url=" + start_url.replace("//", f"//ops:{planted.quoted('start')}@"))
    assert not planted.leaks(good.folder, good.log, failed.log, refused.log, with_login.log)


SEVERAL = """
import asyncio, logging, sys
from scrapy.crawler import AsyncCrawlerProcess
from wiccap_scrapy import WdmSpider

process = AsyncCrawlerProcess({"LOG_LEVEL": "DEBUG", "LOG_FILE": "all.log", "AUTOTHROTTLE_ENABLED": False})
for name in "ab":
    process.crawl(WdmSpider, rule=f"{name}.xml")

def later(_):
    logging.root.addHandler(logging.FileHandler("own.log"))
    process.crawl(WdmSpider, rule="c.xml")

next(iter(process._active)).add_done_callback(later)
process.start()
"""


def test_crawls_that_share_a_process_share_no_secret_with_its_logs(serve, tmp_path):
    planted, site = Planted(4), serve({"*": "<h1>Shop</h1>"})
    for name in "abc":
        url = f"{site.url}/{name}?k={{env:{name.upper()}}}"
        (tmp_path / f"{name}.xml").write_text(f'<Wiccap Name="T" Url="{url}"><Item Name="v" Css="h1"/></Wiccap>')
    env = {name: planted[name] for name in "ABC"} | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    done = subprocess.run([sys.executable, "-c", SEVERAL], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert re.findall(r"Crawled \(200\) <GET \S+/(\w)\?k=\*\*\*>", (tmp_path / "all.log").read_text()).count("c") == 1
    assert "/c?k=***" in (tmp_path / "own.log").read_text(), done.stderr
    assert len(site.targets) == 3
    assert not planted.leaks(tmp_path, done.stderr)


@pytest.mark.parametrize("spell", [str, quote, quote_plus, escape, json.dumps])
def test_a_secret_is_masked_wherever_it_was_clipped(spell):
    secret = 'zebra& "é"/quartz'
    text = f"Got {spell(secret)} here"
    for width in range(len(text) + 1):
        assert not re.search("zebr|qu", Masker([secret])(clipped(text, width or 1)))


def test_a_near_miss_of_a_secret_with_many_escapes_is_given_up():
    secret = '"&<' * 30
    text = f"… {escape(secret)}y"
    assert Masker([f"{secret}x"])(text) == text


@pytest.mark.parametrize(
    "harmless",
    [
        "http://shop.test:8080/@anna?sort_key=name&key=price&page_token=abcdef&bypass=cache",
        "https://shop.test/mail?to=a:b@shop.test",
        "ftp://anonymous@files.test/a.json",
        "/var/feeds/a@b.json",
    ],
)
def test_an_address_with_no_secret_is_left_alone(harmless):
    assert Masker(credentials_in(harmless))(harmless) == harmless


def test_a_password_that_is_a_common_word_spoils_no_data(serve, crawl):
    site = serve({"/test/": "<h1>The latest test</h1>"})
    rule = f'<Wiccap Name="T" Url="{site.url}/test/"><Item Name="v" Css="h1"/></Wiccap>'
    run = crawl(rule, "-s", "FTP_PASSWORD=test", "-s", "WDM_RESULT_FILE=result.json", "-O", "test.jsonl")
    assert run.tree == {"v": "The latest test"}
    assert json.loads((run.folder / "test.jsonl").read_text())["_url"] == f"{site.url}/test/"
    assert str(run.folder / "test.jsonl") in json.loads((run.folder / "result.json").read_text())["files"]
