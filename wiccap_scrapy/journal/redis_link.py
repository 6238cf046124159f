"""A connection to Redis that waits out a restart or a failover, and fails for good on anything else."""

import logging
import re
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from redis import Redis, exceptions

from wiccap_scrapy.journal.protocol import LaterFormat
from wiccap_scrapy.journal.redis_scripts import BEHIND, LATER, LOST

logger = logging.getLogger("wdm")

_RETRY_SECONDS = 0.2
_SILENCE = (exceptions.ConnectionError, exceptions.TimeoutError)
_NOT_READY = (
    exceptions.ReadOnlyError,
    exceptions.BusyLoadingError,
    exceptions.ClusterDownError,
    exceptions.TryAgainError,
)
# These have no class of their own, or come wrapped in a script's error.
_NOT_READY_REPLY = re.compile(r"(^| -)(BUSY|NOREPLICAS|READONLY|MASTERDOWN|LOADING|UNBLOCKED) ")
_ROLLED_BACK = (
    "Redis no longer holds the latest work of this run, as after a failover or a return to an older snapshot. "
    "Run the same command again to carry on from what it has."
)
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
        self._has_answered = False
        self._script = cache(server.register_script)

    def run(self, source: str, keys: Sequence[str], arguments: Sequence[str | bytes | int]) -> Any:
        """Runs a Lua script. It blocks while Redis is away, as a worker can do nothing useful meanwhile."""
        deadline = None
        while self.failure is None:
            try:
                reply = self._script(source)(keys, arguments)
            except exceptions.RedisError as error:
                # With no password, Redis cuts a long command off before it asks for one.
                if isinstance(error, exceptions.AuthenticationError) or "unauthenticated" in str(error):
                    self.failure = f"Redis refused the login: {self._told(error)}. Check the password in REDIS_URL."
                    break
                if not self._may_pass(error):
                    self.failure = self._explain(error)
                    break
                if deadline is None:
                    deadline = time.monotonic() + self.patience
                    self.outages += 1
                    trouble = "is not ready" if _is_not_ready(error) else "does not answer"
                    logger.warning("Redis %s. Waiting up to %g s for it.", trouble, self.patience)
                elif time.monotonic() > deadline:
                    self.failure = self._explain(error)
                    break
                # A demoted server keeps its connections, while its address may lead to the new primary by now.
                self.server.connection_pool.disconnect()
                time.sleep(_RETRY_SECONDS)
            else:
                self._has_answered = True
                return reply
        raise JournalLost(self.failure)

    def _may_pass(self, error: Exception) -> bool:
        """Whether to wait. Silence from the start is more likely a wrong address than a restart."""
        self._has_answered = self._has_answered or _is_not_ready(error)
        return bool(self.patience) and self._has_answered and (_is_not_ready(error) or isinstance(error, _SILENCE))

    def _explain(self, error: Exception) -> str:
        if _is_not_ready(error):
            return f"Redis is still not ready: {self._told(error)}. Check that REDIS_URL leads to the primary."
        if isinstance(error, _SILENCE):
            return f"Can't reach Redis: {self._told(error)}. Check the server and REDIS_URL."
        if LATER in str(error):
            raise LaterFormat from None
        if BEHIND in str(error):
            return _ROLLED_BACK
        return _FORGOTTEN if LOST in str(error) else f"Redis refused a command: {self._told(error)}."

    def _told(self, error: Exception) -> str:
        """Returns the error's text without the password, which a server may repeat among a command's arguments."""
        password = self.server.get_connection_kwargs().get("password")
        return (str(error).replace(password, "***") if password else str(error)).rstrip(". ")


def _is_not_ready(error: Exception) -> bool:
    return isinstance(error, _NOT_READY) or bool(_NOT_READY_REPLY.search(str(error)))
