"""A user of the wizard's tools, with no server and no browser. Selectors only aim the clicks."""

from wiccap_scrapy import dump_rule, parse_rule
from wiccap_scrapy.engine.work import Fetch, NoPage
from wiccap_scrapy.page.page import Page
from wiccap_scrapy.wizard.editing.assistants import PICKS, Pick, ToolContext
from wiccap_scrapy.wizard.editing.preview import preview
from wiccap_scrapy.wizard.editing.trial import Trial

HOME = "http://shop.test/"


class User:
    detects_error_pages = True

    def __init__(self, pages, children=""):
        pages = {"/": pages} if isinstance(pages, str) else pages
        self.site = {HOME + path[1:]: Page(HOME + path[1:], source) for path, source in pages.items()}
        self.fetched = {}
        self.rule, self.selected = parse_rule(f'<Wiccap Name="T" Url="{HOME}">{children}</Wiccap>'), ()
        self.page = self.fetch([Fetch(HOME)])[0]

    def peek(self, fetch):
        return self.fetched.get(fetch.url)

    def fetch(self, fetches):
        return [self.fetched.setdefault(fetch.url, self.site.get(fetch.url) or NoPage("HTTP 404")) for fetch in fetches]

    @property
    def context(self):
        return ToolContext(self.rule, self.selected, self.page, self)

    def number(self, css, nth=0):
        return self.page.root.select("*").index(self.page.root.select(css)[nth])

    def take(self, done):
        self.rule, self.selected, self.page = parse_rule(dump_rule(done.rule)), done.selected, done.page or self.page
        self.done = done

    def click(self, tool, css, nth=0, text=None, earlier=0):
        self.take(PICKS[tool](self.context, Pick(self.number(css, nth), text, earlier)))

    @property
    def preview(self):
        return preview(Trial(self.rule, self, self.page), self.selected)

    @property
    def rows(self):
        return self.preview["rows"]

    def column(self, position=-1):
        return [row[position] for row in self.rows]

    @property
    def odd(self):
        """Each oddity in the preview, as its row's number and its kind."""
        return [(row["number"], each["kind"]) for row in self.preview["row_details"] for each in row["odd"]]
