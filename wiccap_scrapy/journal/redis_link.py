"""A connection to Redis that waits out a restart, and fails for good on anything else."""

import logging
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from redis import Redis, exceptions

from wiccap_scrapy.journal.protocol import LaterFormat
from wiccap_scrapy.journal.redis_scripts import LATER, LOST

logger = logging.getLogger("wdm")

_RETRY_SECONDS = 0.2
_FORGOTTEN = (
    "Redis no longer holds all of this run. Turn on appendonly, set maxmemory-policy to noeviction, "
    "and start again with another run name."
)


class JournalLost(Exception):
    """Redis is gone, refuses, or has forgotten. The journal is of no more use to this worker."""


class RedisLink:
    def __init__(self, server: Redis, patience: float = 0) -> None:
        self.server = server
        self.patience = patience
        self.outages = 0
        self.failure: str | None = None
        self._script = cache(server.register_script)

    def run(self, source: str, keys: Sequence[str], arguments: Sequence[str | bytes | int]) -> Any:
        """Runs a Lua script. It blocks while Redis is away, as a worker can do nothing useful meanwhile."""
        deadline = None
        while self.failure is None:
            try:
                return self._script(source)(keys, arguments)
            except exceptions.AuthenticationError as error:
                self.failure = f"Redis refused the login: {self._told(error)}. Check the password in REDIS_URL."
            except (exceptions.ConnectionError, exceptions.TimeoutError) as error:
                if deadline is None and self.patience:
                    deadline = time.monotonic() + self.patience
                    self.outages += 1
                    logger.warning("Redis does not answer. Waiting up to %g s for it.", self.patience)
                if deadline and time.monotonic() < deadline:
                    time.sleep(_RETRY_SECONDS)
                else:
                    self.failure = f"Can't reach Redis: {self._told(error)}. Check the server and REDIS_URL."
            except exceptions.RedisError as error:
                if LATER in str(error):
                    raise LaterFormat from None
                self.failure = _FORGOTTEN if LOST in str(error) else f"Redis refused a command: {self._told(error)}."
        raise JournalLost(self.failure)

    def _told(self, error: Exception) -> str:
        """Returns the error's text without the password, which a server may repeat among a command's arguments."""
        password = self.server.get_connection_kwargs().get("password")
        return (str(error).replace(password, "***") if password else str(error)).rstrip(". ")
