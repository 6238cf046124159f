"""A real Gitea on loopback, with a few repositories, paged issues and comments. `make test-slow` installs it."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from base64 import b64encode
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from support import wait_for

USER, PASSWORD = "marmot", 'kettle "on" & 1'
ISSUE_COUNTS = {"tracker": 24, "private-notes": 12, "empty": 0}  # Its pages list 20 issues each.

# `make test-lowest` runs in an environment inside the usual one.
_INSTALLED = os.pathsep.join(f"{folder}/gitea/bin" for folder in (sys.prefix, Path(sys.prefix).parent))
_PROGRAM = shutil.which("gitea", path=_INSTALLED) or shutil.which("gitea")
_WORDS = ["parser", "cache", "retry", "naïve", "queue", "Vec<T>", "&", '"export"', "index", "表", "socket", "proxy"]
_CODE = "\n\n```python\ndef f(x):\n    return x < 1\n```\n\nUse `<div>` here &amp; there."
_SETTINGS = """RUN_MODE=prod
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT={port}
ROOT_URL=http://127.0.0.1:{port}/
OFFLINE_MODE=true
DISABLE_SSH=true
[database]
DB_TYPE=sqlite3
SQLITE_JOURNAL_MODE=WAL
[security]
INSTALL_LOCK=true
PASSWORD_HASH_ALGO=pbkdf2_v1
[picture]
DISABLE_GRAVATAR=true
ENABLE_FEDERATED_AVATAR=false
[cron.update_checker]
ENABLED=false
[actions]
ENABLED=false
[indexer]
ISSUE_INDEXER_TYPE=db
"""


@dataclass
class Gitea:
    url: str
    authorization: str = "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    issues: dict = field(default_factory=dict)  # By repository, newest first: number, title, body and comments.

    def post(self, path, content):
        """Calls the API as USER."""
        headers = {"Authorization": self.authorization, "Content-Type": "application/json"}
        request = Request(f"{self.url}/api/v1{path}", json.dumps(content).encode(), headers)
        with build_opener(ProxyHandler({})).open(request) as answer:
            return json.load(answer)


@contextmanager
def running_gitea():
    """Gives a loaded Gitea. If it is not installed, the test is skipped, or fails in CI."""
    if not _PROGRAM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Needs Gitea; `make test-slow` has micromamba fetch it.")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder:
        Path(folder, "app.ini").write_text(_SETTINGS.format(port=port))
        program, options = _prepared(Path(folder))
        account = ["--username", USER, "--password", PASSWORD, "--email", f"{USER}@example.test"]
        subprocess.run([*program, "migrate"], check=True, **options)
        create_user = ["admin", "user", "create", *account, "--must-change-password=false"]
        subprocess.run([*program, *create_user], check=True, **options)
        with subprocess.Popen([*program, "web"], **options) as server:
            try:
                wait_for(lambda: _listens(server, port))
                yield _loaded(Gitea(f"http://127.0.0.1:{port}"))
            finally:
                server.kill()


def _prepared(folder):
    """Returns the start of a command line, and the options for its process."""
    program = _PROGRAM
    environment = {"PATH": f"{Path(program).parent}:{os.defpath}", "HOME": folder, "GITEA_WORK_DIR": folder}
    options = {"cwd": folder, "env": environment, "stdout": subprocess.DEVNULL}
    if os.geteuid() == 0:  # Gitea refuses root, and another user may have no access to root's folders.
        program = shutil.copy(program, folder)
        for path in (folder, *folder.iterdir()):
            shutil.chown(path, "nobody")
        options["user"] = environment["USER"] = "nobody"
    return [program, "-c", folder / "app.ini"], options


def _listens(server, port):
    assert server.poll() is None, "Gitea did not start."
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _loaded(gitea):
    rng = random.Random(1)
    token = gitea.post(f"/users/{USER}/tokens", {"name": "loading", "scopes": ["all"]})["sha1"]
    gitea.authorization = f"token {token}"  # A password is hashed for each request, which is slow.

    def sentence(length):
        return " ".join(["The", *rng.choices(_WORDS, k=length)])

    for name, count in ISSUE_COUNTS.items():
        gitea.post("/user/repos", {"name": name, "private": name.startswith("private")})
        issues = gitea.issues[name] = []
        for number in range(1, count + 1):
            issue = {"title": sentence(4), "body": sentence(12) + (_CODE if number % 6 == 0 else "")}
            gitea.post(f"/repos/{USER}/{name}/issues", issue)
            comments = [sentence(7) for _ in range(rng.choice([0, 0, 0, 1, 2]))]
            for comment in comments:
                gitea.post(f"/repos/{USER}/{name}/issues/{number}/comments", {"body": comment})
            issues.insert(0, {"number": number, **issue, "comments": comments})
    return gitea
