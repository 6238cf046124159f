"""Each worker has a token of its own."""

import json

from support import wait_for
from support.token_api import MARK, PASSWORD, TokenApi


def test_workers_log_in_for_themselves_and_redis_never_sees_a_token(serve, start_redis, worker, monkeypatch, tmp_path):
    monkeypatch.setenv("API_PASSWORD", PASSWORD)
    api, redis = TokenApi(serve, uses=4), start_redis("--appendonly", "yes", "--appendfsync", "always")
    api.after = lambda _: wait_for(
        lambda: len({seen.headers["User-Agent"] for seen in api.site.seen if seen.body}) == 2
    )
    for each in [worker(name, api.rule(), redis, "-s", "CONCURRENT_REQUESTS=1") for name in "ab"]:
        assert json.loads(each.written())["T"]["All"] == api.records()
    commands = b"".join(path.read_bytes() for path in tmp_path.rglob("*.aof"))
    assert b"/p/3" in commands
    assert MARK.encode() not in commands
