"""Workers that share a list of start addresses."""

import json

RULE = '<Wiccap Name="Shop"><Record Name="Tea" Css="p" Repetitive="True"><Item Name="name"/></Record></Wiccap>'


def test_workers_share_a_list_and_refuse_another(serve, start_redis, worker, tmp_path):
    site, redis = serve({"*": lambda request: f"<p>{request.path}</p>"}), start_redis()
    targets = [f"/{number}" for number in range(40)]
    for name, listed in {"a": targets, "b": targets, "c": targets[1:]}.items():
        (tmp_path / f"{name}.txt").write_text("".join(f"{site.url}{target}\n" for target in listed))
    first, second = (worker(name, RULE, redis, "-a", f"start_urls=../{name}.txt", "-a", "rows=Tea") for name in "ab")
    assert first.written() == second.written()
    assert json.loads(first.written())["Shop"] == [{"Tea": [{"name": target}]} for target in targets]
    assert sorted(target for target in site.targets if target != "/robots.txt") == sorted(targets)
    assert worker("c", RULE, redis, "-a", "start_urls=../c.txt").finish().code == 2
