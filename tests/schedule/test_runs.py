import json
import signal
from pathlib import Path
from threading import Event

import pytest

from support import Reply

BOOKS = "<ul><li><b>Emma</b><li><b>Kim</b></ul>"
JOB = '[jobs.shop]\nrule = "shop.xml"\ncron = "* * * * *"\n'
HANG = "import time\nclass Hang:\n    def process_item(self, item):\n        open('hung', 'w').close()\n        time.sleep(600)\n"
HANGING = 'settings = { ITEM_PIPELINES = { "hang.Hang" = 1 } }\n'


def held(gate):
    return lambda request: gate.wait(60) and BOOKS


def test_runs_are_recorded_pruned_and_told_to_the_webhook(desk, serve):
    site, hook = serve({"/": BOOKS}), serve({"*": "ok"})
    desk.write(
        f'repair = true\nwebhook = "{hook.url.replace("//", "//me:{env:PASSWORD}@")}/{{env:TOKEN}}"\n{JOB}'
        'out = "out/{run}.json"\nfeeds = "out/{job}.csv"\nchanges = "out/{run}.jsonl"\nkeep = 1\narguments = { where = "title != $(x)" }',
        shop=site.url,
    )
    env = {"TOKEN": "t0ken", "PASSWORD": "pa/ss@word"}
    (desk.folder / "out").mkdir()
    (desk.folder / "out/20200101T000000Z-0.json").write_text("not the job's")
    done = [desk.wiccap("schedule", "--run", "shop", env=env) for _ in range(2)]
    site.pages["/"] = Reply("", 500)
    done.append(desk.wiccap("schedule", "--run", "shop", env=env))
    assert [each.returncode for each in done] == [0, 0, 1], done

    first, good, bad = runs = desk.history()
    assert [(run["status"], run["exit_code"], run["counts"]["items"]) for run in runs[:2]] == [("complete", 0, 2)] * 2
    assert {path.name for path in (desk.folder / "out").iterdir()} == {
        "20200101T000000Z-0.json",
        f"{good['id']}.json",
        f"{good['id']}.jsonl",
        "shop.csv",
        f"{bad['id']}.partial.jsonl",
        f"{bad['id']}.partial.json",
        "shop.partial.csv",
    }
    assert {Path(name).name for name in good["files"]} == {f"{good['id']}.json", f"{good['id']}.jsonl", "shop.csv"}
    assert "Kim" in (desk.folder / "out/shop.csv").read_text()
    assert "500" in Path(bad["log"]).read_text()

    change, call = hook.seen
    told = json.loads(change.body)
    assert (told["events"], told["id"], told["counts"]["changes/added"]) == (["change"], first["id"], 2)
    assert (call.path, call.headers["Authorization"]) == ("/t0ken", "Basic bWU6cGEvc3NAd29yZA==")
    assert bad.pop("webhook") == {"events": ["failure"], "attempts": 1, "error": None}
    assert json.loads(call.body) == {"events": ["failure"], **bad}
    assert (bad["version"], bad["status"], bad["repair"]) == (1, "failed", None)
    kept = [path.read_text() for path in desk.folder.glob(".wiccap/schedules/**/*.*") if path.is_file()]
    assert not any(secret in text for secret in env.values() for text in [*kept, *(each.stderr for each in done)])

    table = desk.wiccap("history", "--last", 2).stdout.splitlines()
    assert table[1].split()[2:] == ["shop", "complete", "1", "2", "0", str(good["seconds"]), "s", "+0", "~0", "-0"]
    assert "The start page could not be read." in table[2]

    stored = Path(bad["log"]).with_name("run.json")
    stored.write_text('{"version": 2}')
    refused = desk.wiccap("history")
    assert (refused.returncode, "Upgrade" in refused.stderr) == (2, True)
    stored.write_text("")
    assert len(desk.history()) == 2


@pytest.mark.slow
def test_a_failed_run_and_a_dead_webhook_do_not_stop_the_next(desk, serve):
    gate, replies = Event(), iter([Reply("", 500)])
    site = serve({"/": lambda request: next(replies, BOOKS)})
    hook = serve({"*": lambda request: gate.wait(60) and "late" if len(hook.seen) == 1 else Reply("", 503)})
    desk.write(f'webhook = "{hook.url}"\n{JOB}', shop=site.url)
    scheduler = desk.start(hurried=True)
    desk.until(lambda: "complete" in desk.statuses("shop") and desk.stored("shop")[0]["webhook"])
    scheduler.send_signal(signal.SIGINT)
    assert scheduler.wait(60) == 0
    gate.set()
    runs = desk.current()
    crawls = [run for run in runs if run["status"] != "skipped"]
    assert [run["status"] for run in crawls[:2]] == ["failed", "complete"]
    assert crawls[0]["webhook"] == {"events": ["failure"], "attempts": 3, "error": "HTTP 503"}
    assert crawls[0]["finished"] <= crawls[1]["finished"]
    assert len(crawls) < len(runs)
    assert "running" not in desk.statuses("shop")
    assert "Emma" in (desk.folder / "output/shop.json").read_text()


@pytest.mark.slow
def test_a_hung_crawl_is_killed_at_its_time_limit_or_when_the_scheduler_stops(desk, serve):
    (desk.folder / "hang.py").write_text(HANG)
    jobs = f'{JOB}{HANGING}timeout = "1s"\n[jobs.other]\nrule = "shop"\ncron = "@reboot"\n{HANGING}'
    desk.write(jobs.replace("* * * * *", "@reboot"), shop=serve({"/": BOOKS}).url)
    scheduler = desk.start(hurried=True)
    desk.until(lambda: desk.statuses("shop") == ["timed out"] and (desk.folder / "hung").exists())
    scheduler.terminate()
    assert scheduler.wait(60) == 0
    assert [(run["status"], run["exit_code"]) for run in desk.stored("other")] == [("stopped", -signal.SIGKILL)]


def test_a_crawl_that_outlives_its_scheduler_keeps_the_next_out_and_is_not_forgotten(desk, serve):
    gate = Event()
    site = serve({"/": held(gate)})
    desk.write(JOB.replace("* * * * *", "@reboot"), shop=site.url)
    scheduler = desk.start()
    desk.until(lambda: site.seen)
    scheduler.kill()
    scheduler.wait()
    assert desk.wiccap("schedule", "--run", "shop").returncode == 3
    assert [run["status"] for run in desk.history()] == ["running", "skipped"]
    gate.set()
    desk.until(lambda: desk.current()[0]["status"] != "running")
    first = desk.current()[0]
    assert (first["status"], first["counts"]["items"], len(site.seen)) == ("complete", 2, 1)


@pytest.mark.slow
def test_a_hung_crawl_with_no_scheduler_ends_itself_and_the_next_run_says_so(desk, serve):
    site, hook = serve({"/": BOOKS}), serve({"*": "ok"})
    (desk.folder / "hang.py").write_text(HANG)
    desk.write(f'{JOB}{HANGING}timeout = "1s"', shop=site.url)
    scheduler = desk.start("--run", "shop", hurried=True)
    desk.until(lambda: list(desk.folder.glob(".wiccap/**/log.txt")))
    scheduler.kill()
    scheduler.wait()
    desk.until(lambda: desk.current()[0]["status"] == "lost")
    desk.write(f'{JOB}webhook = "{hook.url}"')
    assert desk.wiccap("schedule", "--run", "shop").returncode == 0
    assert desk.statuses("shop") == ["lost", "complete"]
    assert [json.loads(call.body)["status"] for call in hook.seen] == ["lost"]


def test_the_webhook_is_told_when_the_history_cannot_be_written(desk, serve):
    hook = serve({"*": Reply("", 404)})
    desk.write(f'{JOB}webhook = "{hook.url}"\nscrapyd = "{hook.url}"\nproject = "shop"')
    (desk.folder / ".wiccap/schedules/jobs.toml").mkdir(parents=True)
    (desk.folder / ".wiccap/schedules/jobs.toml/shop").touch()
    done = desk.wiccap("schedule", "--run", "shop")
    assert (done.returncode, "Traceback" in done.stderr, "HTTP 404" in done.stderr) == (1, False, True)
    [call] = hook.seen
    assert "Not a directory" in json.loads(call.body)["failures"][0]
