"""The paper's Figure 8, and the preview's delay, from scripted runs in Chromium: python tests/benchmarks/wizard_use.py"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from inference import shop_page

from support import REPOSITORY, Site, folder_pages
from support.wizard_flows import STAND_INS, Hands
from support.wizard_server import Wizard

# From the release of the mouse button in the page to the frame after the preview has changed.
_STOPWATCH = """() => {
    window.delays = [];
    let clicked = null;
    document.querySelector('iframe').contentWindow.addEventListener('mouseup', () => clicked = performance.now(), true);
    new MutationObserver(() => {
        if (clicked === null || document.body.dataset.busy !== 'false') return;
        const since = clicked;
        clicked = null;
        requestAnimationFrame(() => delays.push(performance.now() - since));
    }).observe(document.body, {attributeFilter: ['data-busy']});
}"""


def use(browser, pages, work):
    site = Site(pages)
    with tempfile.TemporaryDirectory() as folder:
        wizard = Wizard(Path(folder), f"{site.url}/index.html")
        try:
            tab = browser.new_page(viewport={"width": 1366, "height": 768})
            tab.goto(wizard.address)
            return work(Hands(tab))
        finally:
            wizard.stop()
            site.close()


def figure_8(browser):
    print("| Site | Nodes derived | Sections extracted | Nodes copied | Actions |")
    for name, flow in STAND_INS.items():

        def build(hands, flow=flow):
            flow(hands)
            hands.save("built.xml")
            return [hands.nodes[kind] for kind in ("derived", "sections", "copied")] + [hands.actions]

        print(
            "|", " | ".join(map(str, [name, *use(browser, folder_pages(REPOSITORY / "examples" / name), build)])), "|"
        )


def delays(hands):
    time.sleep(1)
    hands.page.evaluate(_STOPWATCH)
    hands.records("article h3 a")
    for css in ("article h3 a", "article .about", "article .price", "article .offer", "article img"):
        hands.click(css)
    time.sleep(0.2)
    return hands.page.evaluate("delays")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-sandbox"])
        if "--delay" not in sys.argv:
            figure_8(chromium)
        page = shop_page(0, 1310)
        runs = [use(chromium, {"/index.html": page}, delays) for _ in range(3)]
        record, *items = map(median, zip(*runs, strict=True))
        print(
            f"{len(page) // 1000} KB, 1,310 Records: Extract Record {record:.0f} ms; Extract Item {min(items):.0f} to {max(items):.0f} ms"
        )
