"""Builds the shops in tests/apps with their real frameworks, and serves them on loopback.

Each is installed and built once, in the user's cache folder, and again when its files change.
"""

import hashlib
import json
import os
import random
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from support.commands import REPOSITORY
from support.waiting import wait_for

_SOURCES = REPOSITORY / "tests" / "apps"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wiccap-test-apps"
_QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "NUXT_TELEMETRY_DISABLED": "1", "npm_config_update_notifier": "false"}
_SERVERS = {
    "vite": ["server.js"],
    "next": ["node_modules/next/dist/bin/next", "start", "--hostname", "127.0.0.1"],
    "nuxt": [".output/server/index.mjs"],
}


def _products():
    chance = random.Random(7)
    looks = ["Oak", "Copper", "Linen", "Slate", "Crème", "Salt & Pepper", '12" Steel', "Walnut", "Enamel", "Cork"]
    things = ["Kettle", "Lamp", "Tray", "Bowl", "Stool", "Clock", "Basket", "Jug", "Shelf", "Mirror", "Ladle"]
    for place in range(110):
        name = f"{looks[place % 10]} {things[place % 11]}"
        yield {
            "id": 1001 + place,
            "slug": f"{things[place % 11].lower()}-{1001 + place}",
            "name": name,
            "sku": f"HS-{chance.randrange(10_000, 100_000)}",
            "priceCents": chance.randrange(5, 1500) * 100 + chance.choice([99, 99, 50, 0]),
            "brand": {"name": chance.choice(["Northfold", "Tarn", "Millrace", "Okra Home"])},
            "category": chance.choice(["Kitchen", "Living", "Garden"]),
            "stock": chance.randrange(40),
            "description": f"The {name} is made in batches of {chance.randrange(20, 900)}, and lasts for years.",
        }


PRODUCTS = list(_products())  # Every shop sells these, in this order.


def shown_price(product):
    return f"${product['priceCents'] / 100:,.2f}"


@contextmanager
def running_app(name):
    """Serves the app "vite", "next" or "nuxt", and gives its address, with no slash at the end."""
    folder = _built(name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {**os.environ, **_QUIET, "HOST": "127.0.0.1", "PORT": str(port)}
    with subprocess.Popen(["node", *_SERVERS[name]], cwd=folder, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: server.poll() is not None or _listens(port))
            assert server.poll() is None, f"The {name} app did not start."
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _built(name):
    assert shutil.which("npm"), "Needs Node.js 20.19 or later, and npm; `make test-slow` installs them."
    source = _SOURCES / name
    files = {str(path.relative_to(source)): path.read_text() for path in sorted(source.rglob("*")) if path.is_file()}
    files["products.json"] = json.dumps(PRODUCTS)
    folder = _CACHE / f"{name}-{_digest(files['package.json'])}"
    folder.mkdir(parents=True, exist_ok=True)
    installed, built = folder / "node_modules" / ".installed", folder / f".built-{_digest(files)}"
    with FileLock(f"{folder}.lock"):
        if not built.exists():
            _replace_files(folder, files)
            if not installed.exists():
                _npm(folder, "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
                installed.touch()
            _npm(folder, "run", "build")
            built.touch()
    return folder


def _replace_files(folder, files):
    for old in folder.iterdir():
        if old.is_file():
            old.unlink()
        elif old.name != "node_modules":
            shutil.rmtree(old)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def _digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def _npm(folder, *arguments):
    environment = {**os.environ, **_QUIET}
    done = subprocess.run(["npm", *arguments], cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
