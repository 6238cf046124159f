import random

import pytest

from wiccap_scrapy.schedule import pruning
from wiccap_scrapy.schedule.history import JobRun, stored_runs


@pytest.mark.parametrize("seed", range(5))
def test_only_old_untouched_outputs_of_the_job_are_removed(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(pruning, "MAX_RUNS", 4)
    chance, made, protected = random.Random(seed), [], set()
    for number in range(30):
        run, status = JobRun.new(tmp_path / "job"), chance.choice(["complete", "incomplete", "incomplete", "failed"])
        own, log = tmp_path / f"{number}.json", tmp_path / f"{number}.jsonl"
        own.write_text("data")
        log.write_text("a feed from the settings")
        run.record |= {"status": status, "files": [str(own), str(log)], "_paths": [str(own)]}
        run.record["started"] = f"2026-01-01T00:{number:02}Z"
        pruning.note_outputs(run)
        run.save()
        made.append((status, own))
        protected.add(log)
        if chance.random() < 0.2:
            own.write_text("edited by its owner")
            protected.add(own)
        pruning.prune(stored_runs(tmp_path), keep=2)
        latest = [
            [path for ended, path in made if ended in kinds][-count:]
            for kinds, count in ((("complete",), 1), (("complete", "incomplete"), 2), (("failed",), 2))
        ]
        assert set(tmp_path.glob("*.json*")) == protected.union(*latest)
        assert len(stored_runs(tmp_path)) <= 4 + 5
