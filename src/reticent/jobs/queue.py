"""The queue through which workers share jobs: procrastinate's tables, kept in Reticent's schema."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import metadata
from typing import Any

import procrastinate
from procrastinate.schema import SchemaManager
from psycopg import AsyncConnection, sql
from psycopg_pool import AsyncConnectionPool

from reticent.db.database import Connection, run
from reticent.db.pool import Pool


class _Pool(AsyncConnectionPool[AsyncConnection[Any]]):
    """The library names no schema, and a pooler would not keep a path from one transaction to the next."""

    @asynccontextmanager
    async def connection(self, timeout: float | None = None) -> AsyncIterator[AsyncConnection[Any]]:
        async with super().connection(timeout) as connection, connection.transaction():
            await connection.execute("SET LOCAL search_path = reticent, pg_temp")
            yield connection


def opened(database: Pool) -> procrastinate.App:
    database.transact(_install)
    connector = procrastinate.PsycopgConnector(
        pool_factory=_Pool,
        conninfo=database.url(),
        kwargs=database.options,
        min_size=1,
        max_size=1,
        timeout=5,
    )
    return procrastinate.App(connector=connector)


def _install(connection: Connection) -> None:
    release = metadata.version("procrastinate")
    run(connection, "lock_schema")
    if run(connection, "job_queue_release")[0][0] != release:
        run(connection, "clear_job_queue")
        connection.execute(SchemaManager.get_schema())
        connection.execute(sql.SQL("COMMENT ON TABLE procrastinate_jobs IS {}").format(release))
        run(connection, "seal")
