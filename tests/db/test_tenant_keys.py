"""Every row belongs to one tenant, so that tenants can be spread over databases."""

import pytest

from reticent import Reticent
from tests.support import postgres

# The column through which each of these reaches its tenant, and why it has none of its own.
KEYED_BY_A_TENANTS_ROW = {
    "entries": ("space", "Every recall scans it, so it is narrow."),
    "postings": ("space", "It has a row for each word of each memory."),
    "vectors": ("space", "Every recall scans it, so it is narrow."),
    "tallies": ("space", "It counts a space."),
    "events": ("space", "It is read under the same policy as its space."),
    "declined_summaries": ("space", "It marks a thread of a space."),
    "unembedded": ("model", "It is a model's queue."),
    "erased_revisions": ("entry", "It lists the revisions of one erasure."),
    "erased": ("entry", "It lists the entries of one erasure."),
}
OF_THE_DATABASE = {
    "migrations": "The schema's version.",
    "code_versions": "The versions of the schema's code.",
    "hash_secret": "One secret for the database.",
}
COLUMNS = """
    SELECT relname, array_agg(attname::text) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p') GROUP BY relname"""


@pytest.mark.slow
def test_every_table_has_a_tenant_or_is_keyed_by_a_tenants_row(empty_database):
    Reticent(empty_database).close()
    columns = dict(postgres.query(empty_database, COLUMNS))

    without = {table for table, names in columns.items() if "tenant" not in names}

    assert without == KEYED_BY_A_TENANTS_ROW.keys() | OF_THE_DATABASE.keys()
    assert [table for table, (key, _) in KEYED_BY_A_TENANTS_ROW.items() if key not in columns[table]] == []
    assert all("tenant" in columns[owner] for owner in ("spaces", "models", "memories"))
