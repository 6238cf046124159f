"""The wheel holds all that a user needs."""

import json
import os
import subprocess
import sys

import pytest

from support import REPOSITORY


@pytest.mark.slow
def test_the_bbc_rule_runs_from_an_installed_wheel_in_an_empty_folder(tmp_path):
    installed, empty = tmp_path / "installed", tmp_path / "empty"
    empty.mkdir()
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", "-w", tmp_path, REPOSITORY], check=True)
    subprocess.run([*pip, "install", *offline, "--no-compile", "-t", installed, *tmp_path.glob("*.whl")], check=True)
    # -S skips .pth files, so an editable install can't make up for a file that the wheel lacks.
    libraries = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    done = subprocess.run(
        [sys.executable, "-S", installed / "bin" / "wiccap", "run", "bbc.xml"],
        cwd=empty,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(installed), *libraries])},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    site = (installed / "wiccap_scrapy" / "bundled" / "examples" / "bbc").as_uri()
    expected = (REPOSITORY / "tests" / "expected" / "bbc.json").read_text(encoding="utf-8").replace("SITE/", f"{site}/")
    assert json.loads((empty / "output" / "bbc.json").read_bytes()) == json.loads(expected)
