"""Ingests Reticent's own manual, and answers a question with the section that covers it."""

import sys
from pathlib import Path

from reticent import Reticent, Scope

MANUAL = Path(__file__).parents[2] / "docs"


def load(store: Reticent) -> Scope:
    store.projects.put("manual")
    manual = store.scope(project="manual")
    # The generated pages and the index only list things.
    lists = [f"reference/{name}.md" for name in ("cli", "python", "routes", "mcp-tools", "settings")]
    rules = [{"path": path, "skip": True} for path in (*lists, "README.md", "*.svg", "*.png")]
    manual.ingest(MANUAL, visibility="public", rules=rules, prune=True)
    return manual


def sections(manual: Scope, question: str) -> dict[str, str]:
    """Return the three best sections, each with its best passage."""
    found: dict[str, str] = {}
    for hit in manual.recall(question, kinds=["chunk"], limit=20):
        chunk = hit.memory
        place = " > ".join([str(chunk.document), *chunk.metadata["headings"][1:]])
        found.setdefault(place, chunk.text.partition("\n")[2])
    return dict(list(found.items())[:3])


if __name__ == "__main__":
    with Reticent() as store:
        for place, passage in sections(
            load(store), " ".join(sys.argv[1:]) or "How do I erase a user?"
        ).items():
            print(f"{place}\n{passage}\n")
