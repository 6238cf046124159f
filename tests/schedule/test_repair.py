import json
from pathlib import Path
from threading import Event

import pytest

import wiccap_scrapy
from wiccap_scrapy.crawl.result import write_json
from wiccap_scrapy.schedule.history import JobRun
from wiccap_scrapy.schedule.repairing import calls_for_repair

TITLES = ["Emma", "Kim", "Middlemarch", "Ulysses", "Beloved"]
OLD = "<ul>" + "".join(f"<li><b>{title}</b>" for title in TITLES) + "</ul>"
NEW = OLD.replace("b>", "h3>")


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["never_matched"], True),
        (["required_missed"], True),
        (["drifted", "write_failed"], True),
        (["never_matched", "stopped"], False),
        (["never_matched", "start_failed"], False),
        (["login_failed"], False),
        (None, False),  # The first release's results have no codes.
    ],
)
def test_the_failures_codes_decide_on_a_repair(tmp_path, codes, expected):
    run = JobRun.new(tmp_path)
    result = {"version": 1, "status": "failed", "exit_code": 1, "finished": run.record["started"], "counts": {}}
    result |= {"failures": ["In any words."], "errors": [], "warnings": [], "files": []}
    write_json(run.result_file, result | {"failure_codes": codes} if codes else result)
    run.end("failed", "", 1)
    assert (calls_for_repair(run), run.shown()["failures"]) == (expected, ["In any words."])


@pytest.mark.slow
def test_a_failed_check_gets_a_proposed_repair_whose_own_failure_is_harmless(desk, serve):
    site, hook = serve({"/": OLD}), serve({"*": "ok"})
    desk.write(
        f'[jobs.shop]\nrule = "shop.xml"\ncron = "@daily"\nrepair = true\nwebhook = "{hook.url}"\n'
        f'arguments = {{ start_url = "{site.url}/" }}\nsettings = {{ WDM_STATE_DIR = "kept" }}',
        shop=f"{site.url}/unused",
    )
    rule = (desk.folder / "shop.xml").read_bytes()
    assert desk.wiccap("schedule", "--run", "shop").returncode == 0
    site.pages["/"] = NEW
    done = desk.wiccap("schedule", "--run", "shop")
    assert (done.returncode, "Proposed repair (2 unchanged, 1 mended)" in done.stderr) == (1, True), done.stderr

    good, bad = desk.stored("shop")
    proposed, report = (Path(bad["log"]).with_name(name) for name in ("repair.xml", "repair.txt"))
    counts = {"unchanged": 2, "mended": 1, "gone": 0, "unsure": 0}
    assert good["repair"] is None
    assert bad["repair"] == {"rule": str(proposed), "report": str(report), "counts": counts, "error": None}
    assert [json.loads(call.body)["repair"] for call in hook.seen] == [bad["repair"]]
    assert "Shop/Book/title" in report.read_text()
    tree = wiccap_scrapy.extract(wiccap_scrapy.parse_rule(proposed.read_text()), NEW, url=site.url).tree
    assert [book["title"] for book in tree["Shop"]["Book"]] == TITLES

    gate, replies = Event(), iter([NEW])
    site.pages["/"] = lambda request: next(replies, None) or (gate.wait(60) and NEW)
    site.seen.clear()
    scheduler = desk.start("--run", "shop", hurried=True)
    desk.until(lambda: len(site.seen) == 2)
    scheduler.terminate()
    assert scheduler.wait(60) == 1
    gate.set()
    told = json.loads(hook.seen[-1].body)
    assert (told["status"], told["failures"], told["repair"]["rule"]) == ("failed", bad["failures"], None)
    assert told["repair"]["error"] == "The scheduler was told to stop."
    assert (desk.folder / "shop.xml").read_bytes() == rule
