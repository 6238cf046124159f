"""Scripted users of the wizard. They click, select text and type names, and never type a selector."""

import json
from collections import Counter

from support import QUICK, command

_FIND_TEXT = """([css, wanted]) => {
    const frame = document.querySelector("iframe"), site = frame.contentDocument;
    const walker = site.createTreeWalker(site.querySelector(css), NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const at = walker.currentNode.data.indexOf(wanted);
        if (at < 0) continue;
        const range = new Range();
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + wanted.length);
        const origin = frame.getBoundingClientRect(), box = range.getClientRects()[0];
        return [origin.x + box.left + 1, origin.x + box.right - 1, origin.y + box.top + box.height / 2];
    }
}"""


def point_at_text(page, css, text, drag=True):
    left, right, y = page.evaluate(_FIND_TEXT, [css, text])
    path = [("mousePressed", left), ("mouseMoved", left + 8), ("mouseMoved", right), ("mouseReleased", right)]
    # Playwright's own drag waits for a timer in each frame, which never fires where scripts are off.
    devtools = page.context.new_cdp_session(page)
    for kind, x in path if drag else [("mousePressed", left + 8), ("mouseReleased", left + 8)]:
        devtools.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})


class Hands:
    """A click, a drag and a typed name each count as one action."""

    def __init__(self, page):
        self.page = page
        page.set_default_timeout(120_000)
        self.frame = page.frame_locator("iframe[title=Page]")
        self.actions = 0
        self.nodes = Counter()
        self._tool = None
        self._settle()

    def _settle(self):
        self.page.wait_for_selector("body[data-busy=false] [role=treeitem]")
        assert not "".join(self.page.get_by_role("alert").all_inner_texts()).strip(), self.page.get_by_role(
            "alert"
        ).all_inner_texts()

    def _act(self, action):
        before = self.page.locator("[role=treeitem]").count()
        action()
        self.actions += 1
        self._settle()
        kind = {"Extract Sections": "sections", "Copy Structure": "copied"}.get(self._tool, "derived")
        self.nodes[kind] += self.page.locator("[role=treeitem]").count() - before

    def press(self, name):
        self._tool = name if name != "Copy" else self._tool
        self._act(self.page.get_by_role("button", name=name, exact=True).click)

    def click(self, css, text=None, drag=False):
        """On the first such element, or on some of its text. The selector only aims the mouse."""
        target = self.frame.locator(css).first
        target.scroll_into_view_if_needed()
        self._act(target.click if text is None else lambda: point_at_text(self.page, css, text, drag))

    def name(self, name):
        field = self.page.get_by_label("Name of node")
        self._act(lambda: (field.fill(name), field.press("Enter")))

    def item(self, name, *where, **how):
        self.click(*where, **how)
        self.name(name)

    def records(self, css, name=None):
        self.press("Extract Record")
        self.click(css)
        if name:
            self.name(name)

    def follow(self, css, name):
        self.press("Follow link")
        self.item(name, css)

    def tool(self, name, css):
        self.press(name)
        self.click(css)

    def choose_type(self, name):
        self.press("Value type")
        self._act(self.page.get_by_role("radio", name=name).first.click)
        self.press("Use this type")

    def save(self, name):
        self.press("Save")
        self._act(lambda: self.page.get_by_role("textbox", name="File name").fill(name))
        self.press("Save file")


def build_and_crawl(flow, url, wizard, page, *arguments):
    """Maps a site with a new rule, saves that, and runs it. Gives the hands and the run's tree."""
    (wizard.folder / "built.xml").unlink(missing_ok=True)
    wizard.post("new")
    wizard.post("go", address=url)
    page.goto(wizard.address)
    hands = Hands(page)
    flow(hands)
    hands.save("built.xml")
    done = command("wiccap", "run", "built.xml", *QUICK, *arguments, cwd=wizard.folder)
    assert done.returncode == 0, done.stderr + (wizard.folder / "built.xml").read_text()
    (tree,) = json.loads((wizard.folder / "output" / "built.json").read_bytes()).values()
    return hands, tree


def bbc(hands):
    hands.press("Extract Sections")
    hands.click("a:text('Business')")
    hands.records("div.story b", "ArticleList")
    hands.item("Title", "div.story b")
    hands.item("Link", "div.story b")
    hands.item("Description", "div.story", "Forty lorries")
    hands.press("Extract Sections")
    hands.click("a:text('Americas')")
    hands.press("Copy Structure")
    hands.press("Copy")


def bookshop(hands):
    hands.records("ul.categories a", "Categories")
    hands.item("name", "ul.categories a")
    hands.follow("ul.categories a", "Books")
    hands.records(".author")
    for name, css in (("title", ".title a"), ("link", ".title a"), ("author", ".author"), ("price", ".price")):
        hands.item(name, css)


def factbook(hands):
    hands.records("ul.countries a", "Countries")
    hands.item("name", "ul.countries a")
    hands.follow("ul.countries a", "facts")
    hands.press("Extract Item")
    for label in ("Capital", "Region", "Currency", "Languages", "Area"):  # Each is named after its label.
        hands.click(f"th:text('{label}') + td")


def proceedings(hands):
    hands.records("ul.years a", "Years")
    hands.item("year", "ul.years a", "1991", drag=True)
    hands.follow("ul.years a", "Papers")
    hands.records("cite")
    hands.item("authors", ".author")
    hands.item("title", "cite")
    hands.item("pages", ".pages", "1–8", drag=True)
    hands.item("link", "a.citation")


def pydocs(hands):
    hands.records("a:has(code:text-is('json'))", "Modules")
    hands.item("name", "a:has(code:text-is('json'))")
    hands.follow("a:has(code:text-is('json'))", "page")
    hands.press("Extract Item")
    hands.item("functions", "dl.function .descname")
    hands.press("Refine")
    hands.click("[id='json.loads'] .descname")


STAND_INS = {flow.__name__: flow for flow in (bbc, bookshop, factbook, proceedings)}
