"""Terms and traits of texts, from the product's own SQL functions on a throw-away server."""

import atexit
import hashlib
import pickle
import shutil
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path

import psycopg

from benchmarks.fit.vectors import CACHE
from reticent import Reticent
from reticent.db import private

_DEFINITIONS = (files("reticent.search") / "sql" / "terms.sql").read_text()
_TERMS = """
    SELECT (SELECT coalesce(string_agg(int4send(term) || int2send(frequency), ''), '') FROM _terms(content))
    FROM unnest(%s::text[]) WITH ORDINALITY given (content, place) ORDER BY place
"""
_TRAITS = """
    SELECT _text_traits(content, speaker, role, said, 'message')
    FROM unnest(%s::text[], %s::text[], %s::text[], %s::timestamptz[])
        WITH ORDINALITY given (content, speaker, role, said, place) ORDER BY place
"""


def terms_of(texts):
    return _column(_TERMS, [texts])


def traits_of(texts, speakers, roles, times):
    return _column(_TRAITS, [texts, speakers, roles, times])


def _column(statement, arguments):
    path = (
        CACHE / f"{hashlib.sha256(repr((_DEFINITIONS, statement, arguments)).encode()).hexdigest()[:32]}.rows"
    )
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps([row[0] for row in _connection().execute(statement, arguments)]))
    return pickle.loads(path.read_bytes())


@cache
def _connection():
    home = Path(tempfile.mkdtemp(prefix="reticent-fit-"))
    atexit.register(lambda: (private.stop(home), shutil.rmtree(home)))
    url = private.ensure_running(home)
    with Reticent(home=home, database_url=url) as store:
        list(store.scope(user="nobody").memories())
    return psycopg.connect(url, autocommit=True, options="-c search_path=reticent -c jit=off")
