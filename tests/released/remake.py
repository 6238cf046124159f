"""Makes a release's samples. Run it in tests/, with that release's Python: python -m released.remake COMMIT [SAMPLE...]

The samples stand for what users already have, so a failing test is no reason to make them again with later code.
"""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from released import outputs, surface
from released.shop import STORED, STORED_FOLDER, WRITTEN, Shop, replace_in_text_files

from support import QUICK, wait_for
from support.redis_server import RedisServer
from support.wizard_server import Wizard

HELD = {"/tea/4", "/tea/5", "/list?page=2"}


def succeed(done):
    assert done.returncode == 0, done.stderr


def kill_midway(shop, held, *arguments, **options):
    shop.held = held
    process = shop.start(*arguments, **options)
    wait_for(lambda: held <= set(shop.fetched))
    time.sleep(3)  # The pages that were answered reach the journal.
    process.kill()
    process.wait()


def journal(shop):
    kill_midway(shop, HELD, "-s", "JOBDIR=job", "-o", "items.jsonl")


def journal_of_everything(shop):
    kill_midway(shop, {"/everything"}, "-s", "JOBDIR=job", "-a", "select=Page", rule="everything.xml")


def shared_run(shop):
    with TemporaryDirectory() as folder:
        redis = RedisServer(folder)
        try:
            kill_midway(shop, HELD, "-s", f"REDIS_URL={redis.url}", "-a", "run=tonight")
            keys = {key.decode(): content_of(redis.client, key) for key in sorted(redis.client.keys())}
        finally:
            redis.kill()
    write_json(shop.folder / "redis.json", keys)


def content_of(client, key):
    """A key's type and its content, with each byte as the Latin-1 character."""
    kind = client.type(key).decode()
    if kind == "hash":
        return kind, {name.decode("latin-1"): value.decode("latin-1") for name, value in client.hgetall(key).items()}
    if kind == "zset":
        return kind, {name.decode("latin-1"): score for name, score in client.zrange(key, 0, -1, withscores=True)}
    return kind, sorted(name.decode("latin-1") for name in client.smembers(key))


def state(shop):
    """Change state, and a drift profile with its samples."""
    succeed(shop.run("-a", "changes=changes.jsonl"))
    (shop.folder / "changes.jsonl").unlink()
    shutil.rmtree(shop.folder / "output")


def drifted_state(shop):
    state(shop)
    shop.weights = dict.fromkeys(shop.weights, "Ask in store")
    assert shop.run().returncode == 1
    shutil.rmtree(shop.folder / "output")


def recording(shop):
    shop.missing = {"/tea/1"}
    succeed(shop.wiccap("test", "shop.xml", "--record", "--max-pages", 8, "-a", "currency=EUR", *QUICK))


def history(shop):
    """One run of a schedule, with its result file, its output and its state."""
    succeed(shop.wiccap("schedule", "nightly.toml", "--run", "teas"))
    for path in shop.folder.glob(".wiccap/schedules/*/teas/*/*.json"):  # It must be older than any run of a test.
        path.write_text(re.sub(r'("(?:started|finished)": ")\d{4}', r"\g<1>2020", path.read_text()))


def draft(shop):
    (shop.folder / "page.xml").write_text(
        '<Wiccap Name="Page" Url="everything.html"><Item Name="h" Css="h1"/></Wiccap>'
    )
    wizard = Wizard(shop.folder, "page.xml")
    try:
        wizard.post("select", node="0")
        wizard.post("node/rename", node="0", name="title")
    finally:
        wizard.stop()


def keep(make, release):
    with TemporaryDirectory() as name, Shop(Path(name).resolve(), release) as shop:
        make(shop)
        for path in WRITTEN.iterdir():
            (shop.folder / path.name).unlink()
        replace_in_text_files(shop.folder, shop.folder, STORED_FOLDER)
        for path in filter(Path.is_file, shop.folder.rglob("*")):
            assert name.encode() not in path.read_bytes(), f"{path} holds its folder's path."
        shutil.rmtree(shop.stored / make.__name__, ignore_errors=True)
        shutil.copytree(shop.folder, shop.stored / make.__name__)


def output_of(case, release):
    with TemporaryDirectory() as name, Shop(Path(name).resolve(), release) as shop:
        return case(shop)


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def main(release, *names):
    """Makes the samples that are named, or else all."""
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
    for make in (journal, journal_of_everything, shared_run, state, drifted_state, recording, history, draft):
        if not names or make.__name__ in names:
            keep(make, release)
    if not names or "surface" in names:
        write_json(STORED / release / "surface.json", {part.__name__: part() for part in surface.PARTS})
    if not names or "outputs" in names:
        write_json(
            STORED / release / "outputs.json", {case.__name__: output_of(case, release) for case in outputs.CASES}
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
