"""The Records of the last good run, in SQLite."""

import json
import sqlite3
from pathlib import Path
from typing import Any

from wiccap_scrapy.errors import BadUsage

FORMAT_VERSION = 1

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE records (id TEXT PRIMARY KEY, entry BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE last_run (json TEXT NOT NULL);
INSERT INTO last_run VALUES ('{{}}')
"""
_PATIENCE = 600  # Seconds for which another run may be writing its changes.


class Store:
    def __init__(self, path: Path) -> None:
        """Raises ValueError for a later format."""
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)
        try:
            self.lock()
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise BadUsage(f"{path} is from a later release of wiccap-scrapy. Upgrade, or set WDM_STATE_DIR.")
            for statement in () if version else _SCHEMA.split(";"):
                self.db.execute(statement)
            self.db.commit()
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        """Reads every page of the file, and raises sqlite3.DatabaseError if one is damaged."""
        (finding,) = self.db.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise sqlite3.DatabaseError("database disk image is malformed")

    def lock(self) -> None:
        """Keeps other runs from writing, until `commit` or `close`."""
        self.db.commit()
        self.db.execute("BEGIN IMMEDIATE")

    def last_run(self) -> dict[str, Any]:
        about: dict[str, Any] = json.loads(self.db.execute("SELECT json FROM last_run").fetchone()[0])
        return about

    def advance(self, about: dict[str, Any]) -> None:
        """Applies a comparison's updates. They last only if `commit` follows."""
        self.db.execute("DELETE FROM records WHERE id IN (SELECT id FROM updates WHERE entry IS NULL)")
        self.db.execute("INSERT OR REPLACE INTO records SELECT * FROM updates WHERE entry IS NOT NULL ORDER BY id")
        self.db.execute("UPDATE last_run SET json = ?", (json.dumps(about),))

    def commit(self) -> None:
        self.db.commit()

    def close(self) -> None:
        self.db.close()
