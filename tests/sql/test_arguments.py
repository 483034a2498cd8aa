"""The public SQL functions take the same arguments as the operations that they mirror."""

import pytest

from reticent.core.principal import ScopeFields
from reticent.documents.operations import ingest
from reticent.forgetting.operations import forget_about
from reticent.memories.drafts import Message
from reticent.memories.reading import list_messages
from reticent.memories.writing import forget, remember, restore
from reticent.profiles.operations import get_profile
from reticent.search.operations import recall
from tests.support import postgres

SQL_NAMES = {
    **{name: f"{name}_id" for name in ("user", "agent", "project", "chat")},
    "limit": "max_results",
    "where": "where_metadata",
}
# Of the log's labels, SQL takes only workflow and request_id.
SCOPE = ScopeFields.model_fields.keys() - {"feature", "trace_id"} | {"service"}

# For each function: its model, the fields that SQL lacks on purpose, and the arguments that only SQL has.
FUNCTIONS = {
    "remember": (remember.request_type, set(), {"embedding", "also_supersedes"}),
    "add_message": (Message, set(), {"embedding"}),
    # SQL reads no files.
    "add_document": (
        ingest.request_type,
        {"path", "progress", "encoding", "rules", "prune"},
        {"chunks", "embeddings"},
    ),
    # SQL has its own fixed ranking, returns flat rows, and always counts a use.
    "recall": (
        recall.request_type,
        {"recency", "policy", "task", "source", "budget", "explain", "neighbours", "use"},
        {"embedding"},
    ),
    "messages": (list_messages.request_type, set(), set()),
    "profile": (get_profile.request_type, {"as_of", "known_at", "projects", "chats"}, set()),
    "forget": (forget.request_type, set(), set()),
    "forget_about": (forget_about.request_type, set(), {"embedding"}),
    "restore": (restore.request_type, set(), set()),
}


@pytest.fixture
def arguments(store, url):
    """The argument names of each function that a login may call."""
    login = store.keys.create_login("tests").login
    functions = """SELECT proname::text, proargnames FROM pg_proc
        WHERE pronamespace = 'reticent'::regnamespace AND proname !~ '^_' AND has_function_privilege(%s, oid, 'EXECUTE')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')"""
    return dict(postgres.query(url, functions, [login]))


def test_every_public_function_is_compared(arguments):
    assert arguments.keys() == FUNCTIONS.keys()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_function_has_the_fields_of_its_request(arguments, function):
    model, left_out, sql_only = FUNCTIONS[function]
    fields = model.model_fields.keys() - left_out | SCOPE
    assert set(arguments[function]) == {SQL_NAMES.get(name, name) for name in fields} | sql_only
