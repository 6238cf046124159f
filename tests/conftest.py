import compileall
import os
from pathlib import Path

import pytest

from support import QUICK, REPOSITORY, Crawl, Site, command

os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""


def pytest_sessionstart():
    # With PYTHONDONTWRITEBYTECODE, each command would otherwise compile the package again.
    compileall.compile_dir(REPOSITORY / "wiccap_scrapy", quiet=2)


@pytest.fixture
def serve():
    sites = []

    def start(pages, host="127.0.0.1"):
        sites.append(Site(pages, host))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def crawl(tmp_path):
    """Runs a rule, given as XML or as a path, with `wiccap run`. The tree goes to out.json."""

    def run(rule, *arguments, out="out.json", env=None, timeout=120):
        if isinstance(rule, str):
            (tmp_path / "rule.xml").write_text(rule, encoding="utf-8")
            rule = "rule.xml"
        done = command(
            "wiccap", "run", rule, *QUICK, "-a", f"out={out}", *arguments, cwd=tmp_path, env=env, timeout=timeout
        )
        return Crawl(done.returncode, done.stderr, tmp_path)

    return run


@pytest.fixture(scope="session")
def require():
    """A missing program or package is a skip on a laptop, and a failure in CI."""

    def check(path, package):
        if path and Path(path).exists():
            return Path(path)
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"Needs Debian's {package}; `make test` installs it."
        )

    return check
