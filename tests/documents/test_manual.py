"""The example answers questions from the manual itself."""

import runpy

import pytest

from tests.support import ROOT

QUESTIONS = {
    "How do I erase a user?": "running/privacy.md > Erase someone",
    "How do I put a legal hold on someone's data?": "running/privacy.md > Legal holds",
    "How do I export a user's data as CSV?": "running/privacy.md > Exports",
    "How do I check that nobody changed the compliance log?": "running/privacy.md > The compliance log",
    "How do I find out why a memory was not returned?": "running/troubleshooting.md > Why was a memory not returned?",
    "How do I switch to another embedding model?": "running/embedders.md > Moving to another model",
    "How do I use it in a language other than English?": "running/embedders.md > Other languages",
    "How do I use my own PostgreSQL?": "running/database.md > Your own PostgreSQL",
    "How do I create an API key?": "running/security.md > API keys",
    "How do I set rate limits?": "running/security.md > Rate limits",
    "How do I use it with asyncio?": "start/first-steps.md > asyncio",
    "How do I restore a forgotten memory?": "reference/forgetting.md|start/first-steps.md > Correct and forget",
    "How do I merge two users?": "reference/access.md > Managing people > Merging",
    "How do I get metrics into Prometheus?": "running/monitoring.md > Metrics",
    "How do I see what the models cost?": "guides/language-models.md > Track costs",
    "How do I change the prompt template?": "reference/prompts.md > Templates",
    "How do I try an alternative plan in a branch?": "reference/time.md > Branches",
    "How do I redact text before it is stored?": "running/redaction.md > Before text is stored",
    "How do I keep a folder in sync?": "guides/your-data.md > Keep a folder in sync",
    "How do I import a WhatsApp chat?": "reference/imports.md|guides/your-data.md > Import",
}


@pytest.mark.slow
def test_each_question_finds_its_section(store):
    example = runpy.run_path(str(ROOT / "examples/manual/ask.py"))
    manual = example["load"](store)
    right = {
        question: [
            place.removeprefix("docs/").startswith(tuple(section.split("|")))
            for place in example["sections"](manual, question)
        ]
        for question, section in QUESTIONS.items()
    }
    assert [question for question, found in right.items() if not any(found)] == []
    assert sum(found[0] for found in right.values()) >= 15
