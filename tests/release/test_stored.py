"""Each release leaves a backup in stored/, which every later one must restore, migrate and read whole."""

import gzip
import json
import zipfile
from pathlib import Path

import pytest

from reticent import Reticent
from reticent.backups import commands
from tests.release import everything
from tests.support import clock, postgres, texts

STORED = sorted(Path(__file__).with_name("stored").glob("*.backup"))
each_release = pytest.mark.parametrize("file", STORED, ids=lambda file: file.stem)


def without_forgotten(seen):
    """A forgotten memory is purged after 30 days, and its events with it."""
    for scope in [
        scope for tenant in seen.values() for name, scope in tenant.items() if name.startswith("scope")
    ]:
        gone = {event["memory_id"] for event in scope["changes"] if event["change"] == "forgotten"}
        scope["changes"] = [event for event in scope["changes"] if event["memory_id"] not in gone]
    return seen


def test_a_release_is_stored():
    assert STORED


@pytest.mark.slow
@each_release
@pytest.mark.parametrize("years", [0, 10])
def test_stored_database_reads_as_it_did(file, url, years):
    recorded = json.loads(gzip.decompress(file.with_suffix(".json.gz").read_bytes()))
    with postgres.hosted_database(url) as restored:
        commands.restore(file, file.with_suffix(".jsonl"), database_url=restored)
        with clock.injected(restored) as injected:
            injected.advance(days=365 * years)
        seen, expected = everything.read(restored), recorded["seen"]
        if years:
            seen, expected = without_forgotten(seen), without_forgotten(expected)
        assert everything.as_known(seen, expected) == expected
        for tenant, head in recorded["heads"].items():
            with Reticent(restored, tenant=tenant) as store:
                store.jobs.run("expire")  # Or what was forgotten long ago would count as drift.
                assert (store.audit.verify(head).problems, store.debug.drift(full=True).findings) == ([], [])
        with Reticent(restored) as store:
            ana = store.authenticate(recorded["key"]).scope(project="villa")
            assert "The roofers come on 3 May" in texts(ana.recall("When do the builders arrive?"))
            assert "The roofers come on 2 May" in texts(ana.recall("roofers", as_of="2025-01-15"))
            assert "margin" not in str(texts(store.scope(user="ana", chat="owners").recall("margin")))
            assert ana.remember("The roofers were early").id in {memory.id for memory in ana.memories()}
            assert store.privacy.receipt(store.privacy.erase(user="dana", immediately=True).id).complete


@each_release
def test_stored_database_is_small_and_uses_the_features(file):
    with zipfile.ZipFile(file) as zipped:
        memories = zipped.read("tables/memories.tsv").decode()
        tables = json.loads(zipped.read("manifest.json"))["tables"]
    assert {"memories", "vectors", "events", "links", "branches", "reviews", "erased", "bot_rooms"} <= {
        name for name, contents in tables.items() if contents["rows"]
    }
    assert all(f"\t{kind}\t" in memories for kind in ("note", "message", "chunk", "summary"))
    assert file.stat().st_size < 300_000
