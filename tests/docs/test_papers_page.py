import re

from support import REPOSITORY


def test_every_path_that_the_page_names_exists():
    page = (REPOSITORY / "docs/papers.md").read_text("utf-8")
    paths = set(re.findall(r"`([^`\s]*/[^`\s]*)`", page)) - {"wiccap_scrapy/"}
    assert len(paths) > 30
    assert [path for path in paths if not (REPOSITORY / "wiccap_scrapy" / path).exists()] == []
