"""SQL recall ranks with fixed weights of its own, so it is measured against the library's."""

from statistics import fmean

import pytest

from reticent.evaluation.cases import read_cases
from reticent.evaluation.measure import load
from reticent.store import application_of
from tests.support import shared


@pytest.mark.slow
def test_sql_recall_is_within_five_points_of_the_librarys(store, sql):
    library, direct = [], []
    for number, case in enumerate(read_cases(shared("bench/locomo.jsonl.gz"))):
        user = f"case-{number}"
        loaded = load(store.scope(user=user), case)
        for question in [question for question in case.questions if question.evidence]:
            hits = store.scope(user=user).recall(question.text, now=question.at)
            embedding = str(application_of(store).embeddings.model.queries([question.text])[0].tolist())
            rows = sql("recall", query=question.text, user_id=user, embedding=embedding, now=question.at)
            evidence = set(question.evidence)
            for shares, ids in (
                (library, [hit.memory.id for hit in hits]),
                (direct, [str(row["id"]) for row in rows]),
            ):
                shares.append(
                    len(evidence & {entry.id for id in ids for entry in loaded[id]}) / len(evidence)
                )
    print(f"library {fmean(library):.3f}, SQL {fmean(direct):.3f}, {len(direct)} questions")
    assert fmean(library) > 0.75
    assert fmean(direct) > fmean(library) - 0.05
