"""Decides what a statement is about (its keys), and which earlier statements it replaces (the keys that it ends)."""

import re

from reticent.profiles.classifier import words_of
from reticent.profiles.english import change_patterns, facet_patterns
from reticent.profiles.english.words import STOP_WORDS
from reticent.profiles.models import Facet

# "I quit my job" soon after "I accepted an offer" is about the old job.
_NOTICE_DAYS = 90

_Rule = tuple[list[str], list[str]]


def keys_and_ends(facet: Facet, text: str) -> tuple[list[str], dict[str, int]]:
    """The first key is the same for statements that repeat each other."""
    words = content_words(text)
    plain = [word for word in words_of(text) if word not in STOP_WORDS or word in ("no", "not", "never")]
    same = f"{facet}:={' '.join(sorted(set(plain)))}"
    if facet == "allergy":
        # Only its source or its owner removes an allergy. A retraction is shown beside it.
        return [same], {}
    keys, ended = _rule(facet, text, words)
    ends = {f"{facet}:{key}": 0 for key in ended}
    if facet == "work" and change_patterns.JOB_ENDED.search(text) and "new job" not in ended:
        ends["work:new job"] = _NOTICE_DAYS
    return [same, *(f"{facet}:{key}" for key in keys), *(f"word:{word}" for word in words)], ends


def content_words(text: str) -> list[str]:
    words = words_of(
        change_patterns.LIKING.sub(
            " ", change_patterns.GENERIC.sub(" ", change_patterns.CHANGE.sub(" ", text))
        )
    )
    return sorted({word.removesuffix("'s").removesuffix("s") for word in words if word not in STOP_WORDS})


def _rule(facet: Facet, text: str, words: list[str]) -> _Rule:
    if facet == "name":
        return _name(text)
    if facet == "home":
        return _home(text)
    if facet == "work":
        return _work(text)
    if facet == "people":
        return _people(text, words)
    subjects = [
        name for name, pattern in change_patterns.SUBJECTS.get(facet, {}).items() if pattern.search(text)
    ]
    if favourite := change_patterns.FAVOURITE.search(text):
        subjects.append(f"favourite {words_of(favourite[1])}")
    subjects = subjects or [f"about {' '.join(words)}"]
    # An instruction's words are too common to say what it is about.
    is_change = facet != "instruction" and change_patterns.CHANGE.search(text)
    return [*subjects, *words], [*subjects, *(words if is_change else ())]


def _name(text: str) -> _Rule:
    for key, pattern in (
        ("pronouns", change_patterns.PRONOUNS),
        ("surname", change_patterns.SURNAME),
        ("called", change_patterns.NICKNAME),
    ):
        if pattern.search(text):
            return [key], [key]
    return ["name"], ["name"]


def _home(text: str) -> _Rule:
    if change_patterns.FUTURE_MOVE.search(text):
        return ["plan"], ["plan"]
    if change_patterns.ADDRESS.search(text):
        return ["address"], ["address"]
    if change_patterns.MOVE.search(text) or facet_patterns.INDIRECT_NEWS["home"].search(text):
        return ["place"], ["place", "plan", "address", "detail"]
    if change_patterns.RESIDENCE.search(text):
        return ["place"], ["place"]
    # "The flat is in Graça" adds to "we moved to Lisbon".
    return ["detail"], ["detail"]


def _work(text: str) -> _Rule:
    earlier = ["employer", "role", "status"]
    if change_patterns.NEW_JOB.search(text) or facet_patterns.INDIRECT_NEWS["work"].search(text):
        return ["new job"], [*earlier, "new job"]
    if change_patterns.PROMOTION.search(text):
        return ["role"], ["role"]
    if change_patterns.JOB_ENDED.search(text):
        return ["status"], earlier
    if change_patterns.STUDY.search(text):
        return ["study"], ["study"]
    has_employer = change_patterns.EMPLOYER.search(text)
    key = "employer" if has_employer else "role"
    if change_patterns.CHANGE.search(text) or (has_employer and change_patterns.OCCUPATION.search(text)):
        return [key], [*earlier, "new job"]
    return [key], [key, "status", *(["new job"] if has_employer else ())]


def _people(text: str, words: list[str]) -> _Rule:
    names = [
        f"named {name.lower()}" for name in re.findall(r"\b[A-Z][a-zà-ž]+", text) if name.lower() in words
    ]
    if change_patterns.BREAKUP.search(text):
        return ["partner"], ["partner", "named partner", *names]
    if change_patterns.LOSS.search(text):
        return ["loss"], names
    if change_patterns.PARTNER.search(text):
        return (["named partner", *names], ["named partner"]) if names else (["partner"], [])
    return names, []
