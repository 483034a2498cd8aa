"""The example answers questions from the manual itself."""

import runpy

import pytest

from tests.support import ROOT

QUESTIONS = {
    "How do I erase a user?": "privacy.md > Erase someone",
    "How do I put a legal hold on someone's data?": "privacy.md > Legal holds",
    "How do I export a user's data as CSV?": "privacy.md > Exports",
    "How do I check that nobody changed the compliance log?": "privacy.md > The compliance log",
    "How do I find out why a memory was not returned?": "debugging.md > Why was it not returned?",
    "How do I switch to another embedding model?": "embedders.md > Moving to another model",
    "How do I use it in a language other than English?": "embedders.md > Other languages",
    "How do I use my own PostgreSQL?": "database.md > Your own PostgreSQL",
    "How do I create an API key?": "security.md > API keys",
    "How do I set rate limits?": "security.md > Rate limits",
    "How do I use it with asyncio?": "library.md > asyncio",
    "How do I restore a forgotten memory?": "library.md > Forgetting|forgetting.md > Undoing",
    "How do I merge two users?": "administration.md > Aliases, merging and moving",
    "How do I get metrics into Prometheus?": "monitoring.md > Metrics",
    "How do I see what the models cost?": "models.md > Costs",
    "How do I change the prompt template?": "prompts.md > Templates",
    "How do I try an alternative plan in a branch?": "time.md > Branches",
    "How do I redact text before it is stored?": "redaction.md > Before text is stored",
    "How do I keep a folder in sync?": "documents.md > Keep a folder in sync",
    "How do I import a WhatsApp chat?": "imports.md",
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
