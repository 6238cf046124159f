"""Today's code carries on from what each release stored. `remake.py` says how each sample was made."""

import json
import os

from released.outputs import lines_of
from released.shop import NAMES

import wiccap_scrapy
from support import QUICK
from support.wizard_server import Wizard

NOT_YET_READ = sorted(["/list?page=2", *(f"/tea/{number}" for number in range(4, 12))])


def assert_whole(done, shop):
    assert done.returncode == 0, done.stderr
    assert json.loads(shop.read("output/shop.json")) == shop.tree


def test_a_killed_job_fetches_only_the_rest(shop):
    shop.restore("journal")
    assert_whole(shop.run("-s", "JOBDIR=job", "-o", "items.jsonl", "-a", "out=output/shop.json"), shop)
    assert shop.fetched == NOT_YET_READ
    assert [item.get("name") for item in lines_of(shop.read("items.jsonl"))] == [None, *NAMES]


def test_a_journal_knows_its_rule_whatever_the_rule_uses(shop):
    shop.restore("journal_of_everything")
    other = shop.run("-s", "JOBDIR=job", "-a", "select=Page", "-a", "q=coffee", rule="everything.xml")
    assert other.returncode == 2, other.stderr
    done = shop.run("-s", "JOBDIR=job", "-a", "select=Page", rule="everything.xml")
    assert done.returncode == 0, done.stderr
    assert json.loads(shop.read("output/everything.json"))["Everything"]["Page"]["price"] == 1204.5


def test_a_shared_run_whose_worker_was_killed_fetches_only_the_rest(shop, redis):
    for key, (kind, content) in json.loads((shop.stored / "shared_run/redis.json").read_text()).items():
        for name in content:
            if kind == "hash":
                redis.client.hset(key, name.encode("latin-1"), content[name].encode("latin-1"))
            elif kind == "zset":  # Only leases have a score, their end. With 0 they have ended by any clock.
                redis.client.zadd(key, {name.encode("latin-1"): 0})
            else:
                redis.client.sadd(key, name.encode("latin-1"))
    assert_whole(shop.run("-s", f"REDIS_URL={redis.url}", "-a", "run=tonight"), shop)
    assert shop.fetched == NOT_YET_READ


def test_the_change_feed_reports_only_what_has_changed_since(shop):
    shop.restore("state")
    shop.prices["Hōjicha"] = 9.75
    assert_whole(shop.run("-a", "changes=changes.jsonl"), shop)
    (line,) = lines_of(shop.read("changes.jsonl"))
    assert (line["change"], line["key"], line["record"]) == ("changed", {"name": "Hōjicha"}, shop.record("Hōjicha"))
    assert line["fields"] == {"price": {"old": 10.25, "new": 9.75}}


def test_drift_is_caught_against_the_old_profile(shop):
    shop.restore("state")
    shop.weights = dict.fromkeys(NAMES, "Ask in store")
    done = shop.run("-s", "WDM_RESULT_FILE=result.json")
    result = json.loads(shop.read("result.json"))
    assert done.returncode == 1 and result["counts"]["drift"] > 0, done.stderr
    assert all("Shop/Teas/Tea/details/weight" in failure for failure in result["failures"])


def test_a_run_that_drifted_can_still_be_accepted(shop):
    shop.restore("drifted_state")
    done = shop.wiccap("accept", "shop.xml")
    assert done.returncode == 0, done.stderr
    shop.weights = dict.fromkeys(NAMES, "Ask in store")
    assert_whole(shop.run(), shop)


def test_repair_reads_the_old_samples(shop):
    shop.restore("state")
    shop.price_class = "cost"
    done = shop.wiccap("repair", "shop.xml", "-o", "shop.xml", *QUICK)
    assert done.returncode == 0, done.stderr
    assert_whole(shop.run(), shop)


def test_a_recording_replays_and_still_tells_an_edit(shop):
    shop.restore("recording")
    done = shop.wiccap("test", "shop.xml")
    assert done.returncode == 0, done.stderr
    (shop.folder / "shop.xml").write_text(shop.read("shop.xml").replace('Label="Weight"', 'Css="h1"'))
    done = shop.wiccap("test", "shop.xml")
    assert done.returncode == 1 and "100 g" in done.stdout + done.stderr
    assert shop.site.seen == []


def history_of(shop):
    done = shop.wiccap("history", "nightly.toml", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_schedule_adds_to_its_history_and_prunes_the_old_output(shop):
    shop.restore("history")
    (record_file,) = shop.folder.glob(".wiccap/schedules/nightly.toml/teas/*/run.json")
    stored = json.loads(record_file.read_text())
    for name, (_, modified) in stored["_outputs"].items():
        os.utime(name, ns=(modified, modified))  # Git keeps no times.
    shop.prices["Assam"] = 3.5
    done = shop.wiccap("schedule", "nightly.toml", "--run", "teas")
    assert done.returncode == 0, done.stderr

    old, new = history_of(shop)
    shown = {key: value for key, value in stored.items() if not key.startswith("_")}
    assert shown.items() <= old.items()
    assert shown.keys() <= new.keys()
    assert (new["status"], new["counts"]["changes/added"], new["counts"]["changes/changed"]) == ("complete", 0, 1)
    assert [path.name for path in (shop.folder / "teas").iterdir()] == [f"{new['id']}.json"]
    (call,) = (json.loads(seen.body) for seen in shop.site.seen if seen.path == "/hook")
    assert call["events"] == ["change"] and shown.keys() - {"webhook"} <= call.keys()


def test_the_result_file_of_a_run_that_outlived_its_scheduler_is_read(shop):
    shop.restore("history")
    (record_file,) = shop.folder.glob(".wiccap/schedules/nightly.toml/teas/*/run.json")
    unfinished = {"status": "running", "exit_code": None, "finished": None, "counts": {}, "files": []}
    record_file.write_text(json.dumps(json.loads(record_file.read_text()) | unfinished))
    record_file.with_name("alive").touch()
    (run,) = history_of(shop)
    assert (run["status"], run["exit_code"], run["counts"]["records/Shop/Teas/Tea"]) == ("complete", 0, 12)


def test_the_wizard_opens_unsaved_work(shop):
    shop.restore("draft")
    wizard = Wizard(shop.folder, "page.xml")
    try:
        state = wizard.get("state")
        wizard.post("save")
    finally:
        wizard.stop()
    assert (state["file"]["dirty"], state["file"]["changed_on_disk"], state["selected"]) == (True, False, "0")
    rule = wiccap_scrapy.load_rule(shop.folder / "page.xml")
    assert wiccap_scrapy.extract(rule, shop.read("everything.html")).tree == {"Page": {"title": "Sencha & friends"}}
    assert list(shop.folder.glob(".wiccap/draft-*")) == []
