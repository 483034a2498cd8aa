"""Idempotency-Key covers only the queries that db/idempotency.py lists, so none that writes may be missed."""

import re

from fastapi.routing import iter_route_contexts

from reticent.db import idempotency, queries
from reticent.http import admission
from reticent.http import idempotency as routes
from reticent.http.app import create_app
from tests.support import postgres

# The queries that write and need no mark, by the reason.
UNMARKED = {
    "they keep the marks": "mark_key keep_result drop_old_marks",
    "they record each attempt": "log count_call",
    "they share a listed query's transaction, or record each attempt": "attest introduce drop_login",
    "they keep nothing": "preview_erasure leaking_tables",
    "they make vectors": "take_unembedded release_unembedded store_vectors set_scale",
    "they carry an executed erasure on": "unindex_erased begin_purge continue_purge finish_purge",
    "they are steps of jobs and repairs, which are marked at their end": """
        claim_job renew_job release_job end_job expire archive cool add_log_partitions add_summary flag set_opinion
        take_unextracted extracted extraction_failed retry_extraction repair_index repair_orphans repair_usage
        bot_prune""",
    "a webhook's delivery has an id of its own": """
        bot_claim bot_count_try bot_doubt bot_merge_chats bot_name_room bot_offer_code bot_progress bot_sight
        bot_use_code bot_drop_room""",
    "no route that takes the header runs them": """
        add_sign_in end_sign_in use_sign_in_link begin_reembed finish_reembed drop_tenant open_to_gateway
        enable_pgvector seal clear_job_queue attest_restore extend_chains move_heads repeat_log restore_month
        revoke_logins""",
}
_WRITES = re.compile(
    r"\b(INSERT\s+INTO|(?<!FOR )(?<!KEY )UPDATE|DELETE\s+FROM|MERGE\s+INTO"
    r"|TRUNCATE|COPY|CREATE|ALTER|DROP|GRANT|REVOKE|EXECUTE)\b",
    re.IGNORECASE,
)


def writes(sql, functions):
    """Dynamic SQL counts as writing."""
    bare = re.sub(r"--.*|'[^']*'", "", sql)
    return bool(_WRITES.search(bare) or functions & set(re.findall(r"(\w+)\s*\(", bare)))


def writing_functions(url):
    bodies = postgres.query(
        url,
        "SELECT proname::text, coalesce(pg_get_function_sqlbody(oid), prosrc) FROM pg_proc "
        "WHERE pronamespace = 'reticent'::regnamespace",
    )
    found = set()
    while (more := {name for name, body in bodies if writes(body, found)}) != found:
        found = more
    return found


def test_every_query_that_writes_is_marked_or_has_a_reason_not_to_be(url):
    functions = writing_functions(url)
    writing = {name for name, sql in queries._statements().items() if writes(sql.decode(), functions)}
    marked, unmarked = set(idempotency._writes().values()), set(" ".join(UNMARKED.values()).split())
    assert sorted(writing - marked - unmarked) == [], "List these in db/idempotency.py, or in UNMARKED"
    assert marked - writing == set(), "Writes go unnoticed here, or these write nothing"
    assert unmarked <= queries._statements().keys() - marked, "UNMARKED has one that is gone, or is marked"


def test_routes_that_are_treated_apart_exist(store):
    named = {*routes._IN_STEPS, *routes._TOLD_ONCE}
    named |= admission._BULK_ROUTES | admission._BATCH_ROUTES | admission._MODEL_ROUTES
    assert named <= {route.name for route in iter_route_contexts(create_app(store).routes)}
