"""Opens the one transaction in which a run changes a database. Runs take turns at it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, NullPool, create_engine, func, select

WAIT_SECONDS = 600  # For another run, or anything else that holds a lock.

_CONNECT_SECONDS = 15
_LOCK = int.from_bytes(b"wiccap")


@contextmanager
def locked(url: URL) -> Iterator[Connection]:
    """Yields a connection in a transaction, which is rolled back unless the block commits it."""
    is_sqlite = url.get_backend_name() == "sqlite"
    if is_sqlite:
        # Left to itself, the driver would begin no transaction for CREATE or ALTER.
        options = {"isolation_level": None, "timeout": WAIT_SECONDS}
    else:
        usual = {"connect_timeout": str(_CONNECT_SECONDS), "application_name": "wiccap"}
        url, options = url.set(query={**usual, **url.query, "client_encoding": "utf8"}), {}
    engine = create_engine(url, poolclass=NullPool, connect_args=options, hide_parameters=True)
    with engine.connect() as connection:
        if is_sqlite:
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")  # To see the run before.
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
            # A table that grows within the transaction has no statistics, and would be read whole for each batch.
            connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
            connection.exec_driver_sql("SET LOCAL jit = off")
            connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
        yield connection
