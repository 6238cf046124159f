"""Pages that answer 200 and yet turn the crawler away."""

import re

from wiccap_scrapy.page.page import Page
from wiccap_scrapy.page.text import text_of

_MAX_TEXT = 1500
_REFUSAL = re.compile(
    r"""access\ (is\ |has\ been\ |to\ this\ \w+\ has\ been\ )?(denied|blocked|restricted) | (403|error)\W+forbidden
    | ^forbidden\b | (you|request|ip|address)\ (have\ been|has\ been|are|was|is)\ (\w+\ )?(blocked|banned|rejected)
    | request\ (blocked|rejected|unsuccessful) | too\ many\ requests | unusual\ traffic | captcha | not\ a\ robot
    | are\ you\ (a\ )?(robot|human) | you\ are\ (a\ )?human | checking\ your\ browser | ^just\ a\ moment
    | attention\ required | pardon\ our\ interruption | (down|closed)\ for\ maintenance | service\ unavailable
    | don't\ have\ permission\ to\ access | zugriff\ verweigert | accès\ refusé | acceso\ denegado""",
    re.IGNORECASE | re.VERBOSE,
)


def looks_like_refusal(page: Page) -> bool:
    """Whether it reads like a block page. Only a short one counts, since an article may be about such things."""
    if page.kind != "html":
        return False
    title, text = page.root.select_one("title"), text_of(page.root.children)
    return len(text) <= _MAX_TEXT and any(_REFUSAL.search(said) for said in (text, title.text.strip() if title else ""))
