"""Four workers against one, and what a shared run costs Redis: python tests/benchmarks/cluster.py [speed|cost]"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from memory import CRAWLS, PER_PAGE, shop

from support import BIN, QUICK
from support.redis_server import RedisServer

TARGET = 3.2
LATENCY = 1.5  # Long, so that four start-ups on a small machine weigh little.
SLOW_RECORDS = 400
CONCURRENCY = 2
MANY_RECORDS = 5000
QUIET = ("-s", "LOG_ENABLED=False")


def crawl(site, records, redis, folder, workers, *options):
    """Seconds from the first worker's start to the last one's exit."""
    rule, run = folder / "rule.xml", f"{records}-by-{workers}"
    rule.write_text(CRAWLS["linked"].rule(site.url))
    trees = [folder / f"{run}-{number}.json" for number in range(workers)]
    command = [BIN / "wiccap", "run", rule, *QUICK, "-s", f"REDIS_URL={redis.url}", "-a", f"run={run}"]
    started = time.monotonic()
    processes = [subprocess.Popen([*command, *options, *QUIET, "-a", f"out={tree}"]) for tree in trees]
    assert not any([process.wait() for process in processes]), "A worker failed."  # noqa: C419
    seconds = time.monotonic() - started
    for tree in trees:
        products = json.loads(tree.read_text())["Shop"]["Products"]
        assert [int(product["details"]["number"]) for product in products] == list(range(records))
    return seconds, trees[0].stat().st_size


def speed(redis, folder):
    site = shop(SLOW_RECORDS)
    site.pages = {path: lambda seen, page=page: time.sleep(LATENCY) or page(seen) for path, page in site.pages.items()}
    options = ("-s", f"CONCURRENT_REQUESTS={CONCURRENCY}")
    one, four = (crawl(site, SLOW_RECORDS, redis, folder, workers, *options)[0] for workers in (1, 4))
    site.close()
    print(f"One worker: {one:.1f} s. Four: {four:.1f} s. Ratio: {one / four:.2f}. Target: at least {TARGET}.")
    return one / four >= TARGET


def cost(redis, folder):
    site, pages = shop(MANY_RECORDS), MANY_RECORDS + MANY_RECORDS // PER_PAGE
    for workers in (1, 4):
        redis.client.flushall()
        redis.client.config_resetstat()
        before = redis.client.info()
        _, tree_size = crawl(site, MANY_RECORDS, redis, folder, workers)
        after = redis.client.info()
        grown = {name: after[name] - before[name] for name in ("used_memory", "used_cpu_user", "used_cpu_sys")}
        scripts = redis.client.info("commandstats")["cmdstat_evalsha"]["calls"]
        print(
            f"{workers} worker(s). A record: {grown['used_memory'] / MANY_RECORDS:.0f} bytes in Redis, "
            f"{tree_size / MANY_RECORDS:.0f} in the tree. A page: {scripts / pages:.1f} round trips, "
            f"{after['total_commands_processed'] / pages:.0f} commands, "
            f"{(grown['used_cpu_user'] + grown['used_cpu_sys']) / pages * 1000:.2f} ms of Redis's CPU."
        )
    site.close()
    return True


def main(*names):
    with tempfile.TemporaryDirectory() as folder:
        redis = RedisServer(folder, "--appendonly", "yes")
        try:
            results = [{"speed": speed, "cost": cost}[name](redis, Path(folder)) for name in names or ("speed", "cost")]
        finally:
            redis.kill()
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
