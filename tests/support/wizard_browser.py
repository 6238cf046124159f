"""The wizard in a real Chromium. A test module imports both fixtures."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

# The second is Playwright's own doing: it sets timers in the frame, where scripts are off.
_HARMLESS = ("Failed to load resource", "Blocked script execution")


@pytest.fixture(scope="module")
def chromium(require):
    # Not for the whole session: Playwright keeps an event loop running in this thread.
    program = require(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-sandbox", "--disable-gpu"])


@pytest.fixture
def chromium_page(chromium):
    """A laptop's window. A script error or a console error fails the test; a refused request doesn't."""
    page = chromium.new_page(viewport={"width": 1366, "height": 768}, reduced_motion="reduce")
    page.set_default_timeout(60_000)
    errors = []

    def note(message):
        if message.type == "error" and not message.text.startswith(_HARMLESS):
            errors.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    page.close()
    assert errors == [], errors


def settle(page):
    """Waits until no request is in flight and the frame has loaded."""
    page.locator("body[data-busy=false]").wait_for()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def retype_xml(page, xml):
    """Types over all the text of the Rule XML pane, which must be in view."""
    page.get_by_label("XML of the rule").press("Control+a")
    page.keyboard.insert_text(xml)
    settle(page)


def site_in(page):
    return page.frame_locator("iframe[title=Page]")


def click_on(page, css, text=None, corner=False):
    """Moves the mouse to where an element is drawn and clicks, whatever lies over it. The selector only aims."""
    target = site_in(page).locator(css, has_text=text).first
    target.evaluate("element => element.scrollIntoView({block: 'center'})")
    box = target.bounding_box()
    x, y = (
        (box["x"] + 4, box["y"] + 4) if corner else (box["x"] + min(12, box["width"] / 2), box["y"] + box["height"] / 2)
    )
    page.mouse.move(x, y)
    page.mouse.click(x, y)
    settle(page)


def open_site(page, wizard, url, nodes="", attributes=""):
    """Shows the wizard with a saved rule that has these nodes."""
    name = f"rule-{len(list(wizard.folder.glob('*.xml')))}.xml"
    (wizard.folder / name).write_text(f'<Wiccap Name="Shop" Url="{url}" {attributes}>{nodes}</Wiccap>')
    wizard.post("open", path=name)
    page.goto(wizard.address)
    settle(page)
