"""What `reticent db` does to a whole database, without opening a store."""

from contextlib import closing

from reticent.db import private
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.errors import InvalidInput
from reticent.resident import client as resident
from reticent.settings import Settings


def database_url() -> str:
    settings = Settings.of({})
    with closing(Pool.of(settings)) as pool:
        if settings.auto_migrate:
            runner.ensure_current(pool, auto_migrate=True)
        return pool.url()


def migrate_to(target: int | None) -> tuple[int, int]:
    with closing(Pool.of(Settings.of({}))) as pool:
        return runner.migrate(pool, target)


def stop_private_server() -> bool:
    settings = Settings.of({})
    # It goes first, because a command that it runs would start the server again.
    stopped = resident.stop(settings.home)
    stopped |= private.stop(settings.home)
    if not stopped and settings.database_url is not None:
        raise InvalidInput("RETICENT_DATABASE_URL is set, and Reticent stops only its own private server.")
    return stopped
