"""Runs each recipe of docs/cookbook.md: as a real crawl if it shows a command, else in the simulation."""

import doctest
import hashlib
import json
import re
import shlex
import shutil
from contextlib import chdir
from itertools import takewhile

import pytest

from support import QUICK, REPOSITORY, Crawl, Reply, command
from support.simulation import simulate, target_of

SITE = "http://shop.test"
PROXY = "proxy.test:3128"
SECTIONS = (REPOSITORY / "docs" / "cookbook.md").read_text(encoding="utf-8").split("\n### ")[1:]
RECIPES = {text.partition("\n")[0]: dict(re.findall(r"```(\w+)\n(.*?)\n```", text, re.DOTALL)) for text in SECTIONS}


def pages_of(listing):
    entries = (re.split(r"  +", entry, maxsplit=1) for entry in re.split(r"\n(?! )", listing))
    return {request: re.sub(r"\n +", "\n", source) for request, source in entries}


def look_up(pages, target, body, headers):
    request = f"POST {target} {body}" if body else target
    return next(filter(None, map(pages.get, [*(f"{request} [{n}: {v}]" for n, v in headers), request])), None)


def simulated(recipe):
    root, children = re.fullmatch(r'<Wiccap Name="Shop" (.*?)>(.*)</Wiccap>', recipe["xml"], re.DOTALL).groups()
    pages = pages_of(recipe["text"])
    children = children.replace('Like="Shop"', 'Like="T"')  # The simulation's root is called T.
    result = simulate(children, lambda fetch: look_up(pages, target_of(fetch), fetch.body, fetch.headers), root=root)
    assert (result.errors, result.warnings, result.failed_checks) == ([], [], [])
    return result.tree


def crawled(recipe, serve, folder):
    pages = pages_of(recipe["text"])

    def answer(request):
        source = look_up(pages, request.target.removeprefix(SITE), request.body.decode(), request.headers.items())
        cookie = re.match(r"Set-Cookie: (.*)\n", source or "")
        return Reply(source[cookie.end() :], headers={"Set-Cookie": cookie[1]}) if cookie else source

    site = serve({"*": answer})
    served = (PROXY, site.url.removeprefix("http://")) if PROXY in recipe["sh"] else (SITE, site.url)
    for name, block in {"shop.xml": "xml", "urls.txt": "txt", "mine.py": "python", "run.sh": "sh"}.items():
        (folder / name).write_text(recipe.get(block, "").replace(*served))
    words = shlex.split((folder / "run.sh").read_text())
    variables = dict(word.split("=") for word in takewhile(lambda word: "=" in word, words))
    arguments = words[len(variables) :]
    done = command(*arguments, *QUICK, "-aout=out.json", cwd=folder, env=variables, cold=arguments[0] == "python")
    if "plain" in recipe:  # The site has changed, and the command is run again.
        pages = pages_of(recipe["plain"])
        done = command(*arguments, *QUICK, "-aout=out.json", cwd=folder, env=variables)
    run = Crawl(done.returncode, done.stderr, folder)
    assert run.code == 0, run.log
    if "csv" in recipe:
        feed = folder / arguments[arguments.index("-O") + 1]
        assert feed.read_text().replace(site.url, SITE).splitlines() == recipe["csv"].splitlines()
    if "pycon" in recipe:
        session = doctest.DocTestParser().get_doctest(recipe["pycon"], {}, "the recipe", None, None)
        with chdir(folder):
            assert doctest.DocTestRunner().run(session).failed == 0
    text = json.dumps(run.tree)
    for target in site.targets:  # Scrapy names a stored file by the hash of its URL.
        text = text.replace(*(hashlib.sha1(f"{origin}{target}".encode()).hexdigest() for origin in (site.url, SITE)))
    return json.loads(text.replace(site.url, SITE))


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(title, serve, require, tmp_path):
    recipe = RECIPES[title]
    if "Render=" in recipe["xml"]:
        require(shutil.which("chromium"), "chromium")
    tree = crawled(recipe, serve, tmp_path) if "sh" in recipe else simulated(recipe)
    assert {"Shop": tree} == json.loads(recipe["json"])
