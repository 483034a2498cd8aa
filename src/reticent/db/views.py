"""The database as one request sees it."""

from typing import Any

from reticent.db.database import Database


class View(Database):
    """Shares all with the database behind it. Every pooled statement passes `attempt`, so override that."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def whole(self) -> Database:
        return self._database.whole

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)
