"""A blog that tests can edit between runs, and a run of the real journal, assembler and monitors with no Scrapy."""

import json
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import parse_qs, urlsplit

from scrapy.settings import Settings

from wiccap_scrapy import WdmSpider, parse_rule
from wiccap_scrapy.crawl.job import read_job
from wiccap_scrapy.crawl.monitors.drift import Baseline, DriftCheck
from wiccap_scrapy.crawl.monitors.incremental import Incremental, open_store
from wiccap_scrapy.crawl.run import Run
from wiccap_scrapy.engine.work import NoPage
from wiccap_scrapy.journal.sqlite import Journal
from wiccap_scrapy.output.assembler import Assembler
from wiccap_scrapy.page.page import Page

POSTS = """<Item Name="count" Css=".count"/>
<Region Name="Posts" Next="a.next" Order="NewestFirst">
  <Record Name="Post" Css="li" Key="id">
    <Item Name="id" Css="b"/><Item Name="title" Css="a.post"/>
    <Section Name="details" Follow="a.post">
      <Item Name="body" Css="p"/><Item Name="words" Css="var"/>
      <Region Name="Comments"><Record Name="Comment" Css="q"><Item Name="text"/></Record></Region>
    </Section>
  </Record>
</Region>"""


@dataclass
class Post:
    id: int
    version: int = 0  # It shows in the title.
    body: str = "Text"
    is_pinned: bool = False


@dataclass
class Blog:
    """`pinning` is "twice" (on top and in its place), "moved" (only on top) or "everywhere" (on top of each page)."""

    size: int = 20
    page_size: int = 4
    pinning: str = "twice"
    token: str = ""
    broken: set = field(default_factory=set)

    def __post_init__(self):
        self.ids = count(1)
        self.posts = []
        self.publish(self.size)

    def publish(self, number=1):
        self.posts[:0] = reversed([Post(next(self.ids)) for _ in range(number)])

    def page(self, target):
        """Returns None for a page that is not there."""
        parts = urlsplit(target)
        query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        if parts.path.endswith("/post"):
            return self._post(int(query["id"]), "more" in query)
        if parts.path.endswith("/author"):
            return f"<h2>Author {query['n']}</h2>"
        return self._list(int(query.get("page", 1)))

    def _post(self, number, is_continued):
        post = next((post for post in self.posts if post.id == number), None)
        if post is None or number in self.broken:
            return None
        comments = "".join(f"<q>Comment {each} {is_continued}</q>" for each in range(number % 3))
        more = f"<a class=more href='post?id={number}&more=1'>More</a>" if number % 3 == 2 and not is_continued else ""
        return f"<h1>Post {number}</h1><p>{post.body} {post.version}</p><var>{number * 7}</var>{comments}{more}"

    def _list(self, number):
        pinned = [post for post in self.posts if post.is_pinned]
        listed = self.posts if self.pinning == "twice" else [post for post in self.posts if not post.is_pinned]
        if self.pinning == "moved":
            pinned, listed = [], pinned + listed
        shown = listed[(number - 1) * self.page_size : number * self.page_size]
        if shown and (number == 1 or self.pinning == "everywhere"):
            shown = [post for post in pinned if post not in shown] + shown
        rows = "".join(
            f"<li><b>{post.id}</b><a class=post href='post?id={post.id}{self.token}'>Title {post.id}.{post.version}</a>"
            f"<a class=author href='author?n={post.id % 2}'>Author</a><i>{post.id % 5}</i><time>3 days ago</time>"
            for post in shown
        )
        has_more = number * self.page_size < len(listed)
        pager = f"<a class=next href='?page={number + 1}'>Next</a>" if has_more else ""
        return f"<span class=count>{len(self.posts)}</span><ul>{rows}</ul>{pager}"


@dataclass
class Ran:
    tree: dict
    items: list
    targets: list
    problems: list
    tally: object
    is_good: bool

    @property
    def lists(self):
        return [target for target in self.targets if "post?" not in target and "author?" not in target]

    @property
    def posts(self):
        return [int(parse_qs(urlsplit(target).query)["id"][0]) for target in self.targets if "post?" in target]


def run_on(pages, children, state, rng=None, settings=(), **arguments):
    """Runs a rule on a function from target to source. With no `state` folder it neither reads nor keeps any."""
    rule = parse_rule(f'<Wiccap Name="T" Url="http://blog.test/">{children}</Wiccap>')
    settings = Settings({"WDM_STATE_DIR": state and str(state), "WDM_DRIFT_ENABLED": False, **dict(settings)})
    job = read_job(WdmSpider, {"rule": rule, **arguments}, settings)
    store = state and open_store(job)
    run = Run(job, settings, Journal(job.first_task()))
    run.assembler = assembler = Assembler(job.plan, layout=job.layout)
    drift = DriftCheck(run, Baseline.read(job.state_folder)) if job.drift else None
    incremental = store and Incremental(run, store)
    targets, items, taken = [], [], []
    while taken := taken + run.journal.take(rng.randint(1, 4) if rng else 1):
        task = taken.pop(rng.randrange(len(taken)) if rng else 0)
        targets.append(task.fetch.url.removeprefix("http://blog.test"))
        source = pages(targets[-1])
        run.settle(task, NoPage("HTTP 404", 404) if source is None else Page(task.fetch.url, source))
        for item in run.finished_items():
            items.append({name: value for name, value in item.items() if name != "_url"})
            assembler.place(item["_path"], item)
    tally = assembler.tally
    failures = tally.failed_checks() + tally.fetches.outages(tally.error_count <= job.config.max_errors)
    if drift:
        drift.judge()
        failures += drift.failures
    is_good = not failures and tally.error_count <= job.config.max_errors
    if drift:
        drift.conclude(is_good)
    problems = tally.errors() + tally.warnings() + failures + (incremental.warnings() if incremental else [])
    if incremental:
        if is_good:
            incremental.prepare()
            incremental.commit()
        incremental.close()
    tree = assembler.tree()["T"]
    run.close()
    return Ran(
        tree if isinstance(tree, dict) else list(tree), json.loads(json.dumps(items)), targets, problems, tally, is_good
    )
