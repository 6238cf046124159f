"""Reads `-a db=`. Importing this does not import SQLAlchemy."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from wiccap_scrapy.errors import BadUsage
from wiccap_scrapy.extras import require_extra
from wiccap_scrapy.fetch.credentials import credentials_in
from wiccap_scrapy.fetch.masking import mask_logs

if TYPE_CHECKING:
    from sqlalchemy import URL

_SCHEME = re.compile(r"\s*(?:(sqlite)|postgres(?:ql)?)(?:\+\w+)?(?=://)", re.IGNORECASE)
_AT_SIGN_IN_PASSWORD = re.compile("://[^:/]*:[^@]*@.*@")  # Its end would be taken for the host, and be shown.
_EXAMPLES = "Write db=sqlite:///shop.db or db=postgresql://USER@HOST/NAME."


@dataclass(frozen=True)
class DatabaseAddress:
    url: "URL" = field(repr=False)
    label: str  # For messages. It has no password.
    file: Path | None  # Of SQLite.


def is_database_address(value: object) -> bool:
    return isinstance(value, str) and bool(_SCHEME.match(value))


def read_address(text: str) -> DatabaseAddress:
    """Raises BadUsage, with a message that quotes nothing of the text, as any part may be a password."""
    mask_logs(credentials_in(text))
    if not (scheme := _SCHEME.match(text)):
        raise BadUsage(f"db is not the address of a SQLite or PostgreSQL database. {_EXAMPLES}")
    require_extra("database", "-a db", "sqlalchemy", *(() if scheme[1] else ("psycopg",)))
    from sqlalchemy import URL, make_url

    rest = text[scheme.end() :].strip()
    if scheme[1]:
        name = rest.removeprefix(":///")
        if name in (rest, "", ":memory:") or "?" in name:
            raise BadUsage("db names no SQLite file. Write sqlite:///shop.db, or sqlite:////srv/shop.db from the root.")
        file = Path(name).expanduser()
        return DatabaseAddress(URL.create("sqlite", database=str(file.absolute())), str(file), file)
    try:
        url = make_url(f"postgresql+psycopg{rest}")
    except ValueError:
        url = None
    if url is None or _AT_SIGN_IN_PASSWORD.match(rest):
        raise BadUsage(f"db is not a valid address. {_EXAMPLES} In a password, write @ as %40.")
    shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    return DatabaseAddress(url, shown.render_as_string(), None)
