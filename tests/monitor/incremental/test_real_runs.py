"""`incremental=True` in real crawls."""

import json
import os
import subprocess
import threading

import pytest

from support import QUICK, start, wait_for
from support.blog import POSTS, Blog

INCREMENTAL = ("-a", "incremental=True")


def served(serve, blog, children=POSTS):
    site = serve({"*": lambda request: None if request.path == "/robots.txt" else blog.page(request.target)})
    return site, f'<Wiccap Name="Blog" Url="{site.url}/">{children}</Wiccap>'


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_the_tree_the_feed_and_the_changes_are_whole_and_a_bad_run_keeps_nothing(serve, crawl, tmp_path):
    blog = Blog(18)
    site, rule = served(serve, blog)
    options = ("-a", "changes=changes.jsonl", "-a", "rows=Post", "-O", "posts.jsonl", "-s", "WDM_RESULT_FILE=r.json")
    assert crawl(rule, *options).code == 0
    blog.publish(2)
    blog.broken, blog.posts[0].body = {19}, "Draft"
    assert crawl(rule, *INCREMENTAL, *options).code == 1
    blog.broken, blog.posts[0].body = set(), "Final"
    site.seen.clear()
    run = crawl(rule, *INCREMENTAL, *options)
    assert run.code == 0 and "warning" not in run.log and "20 records, 18 kept unread" in run.log, run.log
    assert sorted(site.targets) == ["/", "/?page=2", "/post?id=19", "/post?id=20"]
    assert [post["id"] for post in lines(tmp_path / "posts.jsonl")] == [str(number) for number in range(20, 0, -1)]
    changes = [(line["change"], line["key"]) for line in lines(tmp_path / "changes.jsonl")]
    assert changes == [("changed", {}), ("added", {"id": "20"}), ("added", {"id": "19"})]
    assert json.loads((tmp_path / "r.json").read_text())["counts"]["records_kept_unread"] == 18
    tree = run.tree
    assert crawl(rule).tree == tree


@pytest.mark.slow
def test_a_killed_run_resumes_and_no_secret_is_stored(serve, crawl, tmp_path):
    blog, secret, release = Blog(18), "open-sesame-123", threading.Event()
    blog.token, blog.posts[5].body = f"&key={secret}", secret
    site, rule = served(serve, blog, '<Header Name="X-Key">{env:KEY}</Header>' + POSTS)
    options, env = (*INCREMENTAL, "-s", "JOBDIR=job"), {"KEY": secret}
    first = crawl(rule, *options, env=env).tree
    blog.publish()
    site.pages["/post"] = lambda request: release.wait(60) and blog.page(request.target)
    site.seen.clear()
    line = ("run", "rule.xml", *QUICK, *options, "-a", "out=out.json")
    process = start("wiccap", *line, cwd=tmp_path, env=os.environ | env, stderr=subprocess.DEVNULL)
    wait_for(lambda: len(site.targets) == 3)
    process.kill()
    process.wait()
    release.set()
    site.seen.clear()
    resumed = crawl(rule, *options, env=env)
    assert resumed.code == 0 and "18 records kept unread" in resumed.log and "/" not in site.targets, resumed.log
    tree = resumed.tree
    assert tree["Posts"][1:] == first["Posts"]
    site.seen.clear()
    assert (crawl(rule, *options, env=env).tree, site.targets) == (tree, ["/"])
    (store,) = tmp_path.glob(".wiccap/state/*/incremental.sqlite")
    assert secret.encode() not in store.read_bytes() and store.stat().st_mode & 0o077 == 0
