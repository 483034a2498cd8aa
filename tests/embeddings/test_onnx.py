import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from reticent import Conflict, InvalidInput
from reticent.providers import model_files
from reticent.providers.onnx import OnnxEmbedder
from reticent.settings import DEFAULT_EMBEDDER
from tests.support import interfaces, texts


@pytest.fixture
def folder(tmp_path):
    files = model_files.locate(DEFAULT_EMBEDDER)
    (model := tmp_path / "my model").mkdir()
    shutil.copy(files.weights, model / "model.onnx")
    shutil.copy(files.tokenizer, model)
    return model


@pytest.mark.slow
def test_model_in_a_folder_is_known_by_its_content(open_store, folder):
    open_store(embedder=folder).scope().remember_many(["The invoice is paid", "My puppy hates thunder"])
    moved = folder.rename(folder.with_name("moved"))

    hits = open_store(embedder=str(moved / "model.onnx")).scope().recall("dog afraid of storms")

    assert texts(hits)[0] == "My puppy hates thunder"
    (moved / "model.onnx").write_bytes(b"another model")
    with pytest.raises(Conflict, match="reembed"):
        open_store(embedder=moved)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode": "cls"}, lambda tokens: tokens[0]),
        ({"pooling_mode_lasttoken": True}, lambda tokens: tokens[-1]),
        ({"pooling_mode": ["max", "mean"]}, lambda tokens: [*tokens.max(axis=0), *tokens.mean(axis=0)]),
    ],
)
def test_models_own_pooling_is_used(folder, config, pool):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(config))
    embedder = OnnxEmbedder(str(folder))
    model = embedder.load()
    tokens = model.tokenizer.encode("tea", padding=None).ids
    assert np.allclose(embedder.embed(["tea"])[0], pool(model.run(tokens)))


def test_unknown_pooling_is_refused(folder):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": "attention"}))
    with pytest.raises(InvalidInput, match="pooling 'attention'"):
        OnnxEmbedder(str(folder)).load()


def test_another_process_loads_the_revision_that_made_the_vectors(open_store, monkeypatch):
    open_store().scope().remember("tea")
    files, asked = model_files.locate(DEFAULT_EMBEDDER), []
    monkeypatch.setattr(model_files, "locate", lambda model, revision: asked.append(revision) or files)

    open_store().scope().recall("tea")

    assert asked == [files.folder.name]


def test_vector_does_not_depend_on_its_batch_and_reads_past_the_models_window():
    embedder = OnnxEmbedder(DEFAULT_EMBEDDER)
    batch = embedder.embed(
        ["tea", "a much longer text about something else", "! " * 600 + "dog", "! " * 600 + "tax"]
    )
    assert np.array_equal(batch[0], embedder.embed(["tea"])[0])
    assert not np.array_equal(batch[2], batch[3])


def test_texts_tokenised_ahead_get_the_same_vectors():
    embedder, some = OnnxEmbedder(DEFAULT_EMBEDDER), ["tea", "! " * 600 + "dog"]
    assert np.array_equal(
        embedder.embed_tokens([embedder.tokenize(text) for text in some]), embedder.embed(some)
    )


def test_query_that_the_tokenizer_fails_on_is_recalled_by_keywords(open_store, monkeypatch, caplog):
    scope = open_store().scope()
    scope.remember("Ana drinks oolong")

    def fail(self, text):
        raise ValueError(text)

    monkeypatch.setattr(OnnxEmbedder, "tokenize", fail)
    hits = scope.recall("oolong")

    assert (texts(hits), hits.degraded) == (["Ana drinks oolong"], "keywords")
    assert "It raised ValueError" in caplog.text
    assert "oolong" not in caplog.text


def test_damaged_model_is_refused_before_anything_is_stored(open_store, folder):
    (folder / "model.onnx").write_bytes(b"cut off")
    scope = open_store(embedder=folder).scope()
    with pytest.raises(InvalidInput, match="does not load"):
        scope.remember("tea")
    assert list(scope.memories()) == []


def test_name_that_is_no_model_is_refused(open_store):
    with pytest.raises(InvalidInput, match="There is no model"):
        open_store(embedder="not a/model/name").scope().remember("tea")


@pytest.mark.slow
def test_offline_the_cached_model_works_and_a_missing_one_degrades(url, tenant, tmp_path):
    def recall(**env):
        env = {
            **os.environ,
            "HF_HUB_OFFLINE": "1",
            "RETICENT_DATABASE_URL": url,
            "RETICENT_TENANT": tenant,
            **env,
        }
        done = subprocess.run(
            [*interfaces.RETICENT, "recall", "tea", "--json"], env=env, capture_output=True, text=True
        )
        return json.loads(done.stdout)["degraded"], done.stderr

    assert recall()[0] is False
    degraded, said = recall(HF_HUB_CACHE=str(tmp_path))
    assert degraded == "keywords"
    assert "Cannot download the model" in said
