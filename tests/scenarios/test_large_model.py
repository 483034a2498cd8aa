import pytest

from tests.support import texts
from tests.support.embedders import Wrapped


@pytest.mark.slow
def test_new_store_is_set_up_written_and_searched_with_3072_dimensions(open_store, empty_database):
    ana = open_store(empty_database, embedder=Wrapped("large", 3072)).scope(user="ana")
    ana.remember_many(["The invoice is paid", "My puppy hates thunder", "Lunch is at noon"])
    hits = ana.recall("dog")
    assert texts(hits)[0] == "My puppy hates thunder"
    assert not hits.degraded
