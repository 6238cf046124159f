"""What `wiccap run` says: to bad usage, in its log, and on a terminal."""

import json
import os
import subprocess
import time
from contextlib import suppress

import pytest

from support import BIN, QUICK, command

RULE = '<Wiccap Name="T" Url="{}/"><Item Name="v" Css="h1"/></Wiccap>'


@pytest.mark.parametrize(
    ("argument", "said"),
    [
        ("-astart_ulr=x", "start_url"),
        ("-aname=x", "-a name is not"),
        ("-aout", "NAME=VALUE"),
        ("-aout=x.csv", "-O x.csv"),
        ("-aout=rule.xml", "overwrite the rule"),
        ("-Ox.unknown", "unknown"),
        ("-Orule.xml", "overwrite the rule"),
        ("-Orule.xml/x.json", "can't be written"),
        ("-LLOUD", "LOUD"),
        ("-sLOG_FILE=nowhere/x.log", "LOG_FILE"),
        ("-sWDM_MAX_ERRORS=few", "WDM_MAX_ERRORS"),
        ("-sDEPTH_LIMIT=deep", "DEPTH_LIMIT"),
        ("-sROBOTSTXT_OBEY=no", "ROBOTSTXT_OBEY"),
        ("-sITEM_PIPELINES=mine.Pipeline", "Invalid -s"),
        ('-sITEM_PIPELINES={"absent.Pipeline": 1}', "absent"),
    ],
)
def test_bad_usage_exits_2_and_touches_nothing(serve, crawl, tmp_path, argument, said):
    site = serve({"/": "<h1>Page</h1>"})
    run = crawl(RULE.format(site.url), argument)
    assert (run.code, site.seen, [path.name for path in tmp_path.iterdir()]) == (2, [], ["rule.xml"]), run.log
    assert said in run.log
    assert "Traceback" not in run.log


def test_a_plain_run_writes_to_the_output_folder_and_says_little(serve, tmp_path):
    (tmp_path / "shop.xml").write_text(RULE.format(serve({"/": "<h1>Page</h1>"}).url))
    done = command("wiccap", "run", "shop.xml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "output" / "shop.json").read_text()) == {"T": {"v": "Page"}}
    assert len(done.stderr.splitlines()) <= 6, done.stderr
    assert done.stderr.endswith("Wrote output/shop.json\n")
    assert "\x1b" not in done.stderr


def test_a_feed_on_standard_output_replaces_the_default_file(serve, tmp_path):
    (tmp_path / "shop.xml").write_text(RULE.format(serve({"/": "<h1>Page</h1>"}).url))
    done = command("wiccap", "run", "shop.xml", "-o", "-:jsonl", *QUICK, cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["v"], (tmp_path / "output").exists()) == (0, "Page", False)


def test_a_terminal_gets_a_progress_line_that_the_summary_replaces(serve, tmp_path):
    pty = pytest.importorskip("pty")
    site = serve({"/": lambda request: time.sleep(0.2) or "<h1>Page</h1>"})
    (tmp_path / "shop.xml").write_text(RULE.format(site.url))
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([BIN / "wiccap", "run", "shop.xml", *QUICK], cwd=tmp_path, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"1 to fetch\r\x1b[KT\r\n" in shown
    assert b"Complete: 1 page, 1 item, 0 errors" in shown


@pytest.mark.parametrize(
    ("url", "arguments", "sought"),
    [("shop.example/x", (), "shop.example/x"), (".", (), "index.html"), ("x", ("-astart_url=gone.html",), "gone.html")],
)
def test_a_start_page_that_is_no_file_exits_2(crawl, tmp_path, url, arguments, sought):
    run = crawl(RULE.format(url), *arguments)
    assert (run.code, [path.name for path in tmp_path.iterdir()]) == (2, ["rule.xml"]), run.log
    assert f"no file {tmp_path / sought} " in run.log and "https://" in run.log
