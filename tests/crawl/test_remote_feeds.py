"""Feeds on a real FTP server and on a real S3 server, both on loopback."""

import json
import threading

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from support.priced_shop import PricedShop

ALL_DETAILS = [f"/good/{n}" for n in range(4)]
KEYS = {"aws_access_key_id": "made-up-id", "aws_secret_access_key": "made-up-secret"}


@pytest.fixture
def shop(serve, tmp_path):
    return PricedShop(serve, tmp_path)


@pytest.fixture
def ftp_address(tmp_path):
    """Serves the folder `remote` to the user `shop`, whose password is `opensesame`."""
    (tmp_path / "remote").mkdir()
    users = DummyAuthorizer()
    users.add_user("shop", "opensesame", str(tmp_path / "remote"), perm="elrw")
    handler = type("Handler", (FTPHandler,), {"authorizer": users, "auth_failed_timeout": 0})
    server, is_over = FTPServer(("127.0.0.1", 0), handler, IOLoop()), threading.Event()

    def serve():
        while not is_over.is_set():
            server.serve_forever(timeout=0.02, blocking=False, handle_exit=False)

    thread = threading.Thread(target=serve)
    thread.start()
    yield f"127.0.0.1:{server.address[1]}"
    is_over.set()
    thread.join()
    server.close_all()


def test_a_failed_upload_keeps_the_local_files_and_a_failed_run_the_remote_one(shop, ftp_address):
    def run(password):
        feeds = (f"-Oftp://shop:{password}@{ftp_address}/x.jsonl", "-Ox.jsonl")
        return shop.run(*feeds, "-achanges=changes.jsonl", "-sWDM_RESULT_FILE=result.json")

    def prices():
        return {*shop.prices(), *shop.prices("x.jsonl"), *shop.prices("remote/x.jsonl")}

    assert (run("opensesame").returncode, prices()) == (0, {1})
    shop.price, changes = 2, shop.files()["changes.jsonl"]
    refused = run("outdatedsesame")
    assert (refused.returncode, prices(), shop.files()["changes.jsonl"]) == (1, {1}, changes)
    assert "530" in json.loads(shop.files()["result.json"])["failures"][0]
    assert shop.prices("out.partial.json") == [2] * 4

    shop.down = ALL_DETAILS
    assert (run("opensesame").returncode, prices(), shop.prices("remote/x.partial.jsonl")) == (1, {1}, [None] * 4)


@pytest.fixture
def s3(monkeypatch):
    """A client of moto's server. Crawls find the server through the environment."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    environment = KEYS | {
        "aws_endpoint_url": url,
        "aws_default_region": "us-east-1",
        "aws_ec2_metadata_disabled": "true",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name.upper(), value)
    yield boto3.client("s3", endpoint_url=url, **KEYS)
    server.stop()


@pytest.mark.slow
def test_an_s3_feed_is_replaced_only_together_with_the_tree(shop, s3):
    def run(bucket):
        return shop.run(f"-Os3://{bucket}/x.jsonl", f"-sAWS_ENDPOINT_URL={s3.meta.endpoint_url}")

    def stored(key):
        return [json.loads(line)["price"] for line in s3.get_object(Bucket="prices", Key=key)["Body"].iter_lines()]

    s3.create_bucket(Bucket="prices")
    assert (run("prices").returncode, stored("x.jsonl")) == (0, [1] * 4)
    shop.price = 2
    refused = run("missing")
    assert (refused.returncode, "NoSuchBucket" in refused.stderr, shop.prices()) == (1, True, [1] * 4)
    shop.down = ALL_DETAILS
    assert (run("prices").returncode, stored("x.jsonl"), stored("x.partial.jsonl")) == (1, [1] * 4, [None] * 4)
