"""What the cross-encoder adds to evidence recall, and what it costs."""

from typing import Any

from benchmarks.bench import Server, say
from reticent import Reticent
from reticent.evaluation import measure
from reticent.evaluation.cases import Case

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def run(server: Server, cases: list[Case]) -> dict[str, Any]:
    figures = {}
    for name, reranker in (("without", None), ("with", MODEL)):
        say(f"Asking {name} the reranker")
        with Reticent(server.database("reranking"), tenant=name, reranker=reranker) as store:
            found = measure.evaluate(store, cases, lambda count: None)
        figures[name] = {"recall_at_10": found["recall_at_10"], **found["latency_ms"]}
    return figures
