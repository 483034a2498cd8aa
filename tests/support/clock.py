"""A database of its own, whose clock can be put forward."""

from contextlib import contextmanager
from datetime import timedelta

import psycopg

from reticent import Reticent
from tests.support import postgres

_INJECT = """
    CREATE TABLE public.clock AS SELECT interval '0' AS ahead;
    CREATE OR REPLACE FUNCTION reticent._now() RETURNS timestamptz LANGUAGE plpgsql STABLE SECURITY DEFINER
    AS 'BEGIN RETURN statement_timestamp() + (SELECT ahead FROM public.clock); END'
"""


class Clock:
    """It goes on ticking, so that writes keep their order."""

    def __init__(self, url, connection):
        self.url = url
        self._connection = connection

    def now(self):
        return self._connection.execute("SELECT reticent._now()").fetchone()[0]

    def advance(self, **span):
        seconds = timedelta(**span).total_seconds()
        self._connection.execute(
            "UPDATE public.clock SET ahead = ahead + %s * interval '1 second'", [seconds]
        )

    def set(self, moment):
        self.advance(seconds=(moment - self.now()).total_seconds())


@contextmanager
def injected(url):
    Reticent(url).close()
    postgres.query(url, _INJECT)
    with psycopg.connect(url, autocommit=True, options="-c timezone=UTC") as connection:
        yield Clock(url, connection)
