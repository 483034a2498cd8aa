"""Finds what a text states about its writer, as spans. The database chooses the current ones (sql/profile.sql)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

from reticent.embeddings.families import Family, family_of
from reticent.profiles import classifier
from reticent.profiles.classifier import Floats, Weights
from reticent.profiles.clauses import Clause, find_clauses
from reticent.profiles.english import change_patterns, facet_patterns, sentence_patterns
from reticent.profiles.glosses.gloss import Gloss, gloss
from reticent.profiles.models import FACETS, Facet
from reticent.profiles.places import is_move_to_no_place
from reticent.profiles.replacement import content_words, keys_and_ends
from reticent.providers.embedding import EmbeddingModel

# The word model's probability above which a clause is worth embedding. It knows less of other languages.
_SCREEN, _FOREIGN_SCREEN = 0.1, 0.03
_THRESHOLD = 0.5
# A missed allergy costs more than a wrong one, and a wrong instruction more than a missed one.
_THRESHOLDS = {"allergy": 0.4, "instruction": 0.55}
_HINTED_THRESHOLD = 0.1
_INDIRECT_THRESHOLD = 0.3
# Beyond its first paragraph, a message that is longer than this may be pasted text.
_TYPED_CHARACTERS = 400
_MAX_CORRECTION = 80
_MAX_LEAD_IN = 160


class Span(TypedDict):
    """Character offsets, what the statement is about, and the keys that it ends if they are this many days older."""

    start: int
    end: int
    keys: list[str]
    ends: dict[str, int]


# By facet. A `correction` amends the message before it, and a `retraction` only ends other statements.
Spans = dict[str, list[Span]]


@dataclass(frozen=True)
class Utterance:
    text: str
    may_instruct: bool = True
    # For a note: the names by which it may speak of its owner.
    owner_names: Sequence[str] | None = None
    # The facet that a note's type or key suggests.
    hint: Facet | None = None
    # Whether the text is a gloss. The list of places has only their English names.
    is_glossed: bool = False


class _Statement(NamedTuple):
    facet: Facet
    clause: Clause


def find_spans(
    utterances: Sequence[Utterance], model: EmbeddingModel | None, weights: Weights
) -> list[Spans]:
    """The model is called at most once, for the clauses that look like statements."""
    family = family_of(model.name) if model else None
    glosses = [gloss(one.text) for one in utterances]
    clauses, to_embed = [], {}
    for one, glossed in zip(utterances, glosses, strict=True):
        clauses.append(list(find_clauses(glossed.text, one.owner_names)))
        for clause in filter(_may_state, clauses[-1]):
            to_embed[clause.text] = text_to_embed(clause, glossed, family)
    scores = {text: classifier.classify_by_words(text, weights) for text in to_embed}
    likely = [
        text
        for text, score in scores.items()
        if score.max() > (_SCREEN if to_embed[text] == text else _FOREIGN_SCREEN)
    ]
    if model and family and likely:
        for text, vector in zip(likely, model.texts([to_embed[text] for text in likely]), strict=True):
            scores[text] = (
                scores[text] + 2 * classifier.classify_with_vector(text, vector, family, weights)
            ) / 3
    return [
        _in_original(
            _spans(replace(one, text=glossed.text, is_glossed=glossed.alignment is not None), found, scores),
            glossed,
        )
        for one, glossed, found in zip(utterances, glosses, clauses, strict=True)
    ]


def text_to_embed(clause: Clause, glossed: Gloss, family: Family | None) -> str:
    if family != "multilingual" or glossed.alignment is None:
        return clause.text
    return glossed.original[slice(*glossed.original_span(clause.start, clause.end))]


def whole_text_span(facet: Facet, text: str) -> Spans:
    return {facet: [_span(facet, Clause(0, len(text), gloss(text).text, False))]}


def _in_original(spans: Spans, glossed: Gloss) -> Spans:
    if glossed.alignment is not None:
        for facet, found in spans.items():
            for span in found:
                span["start"], span["end"] = glossed.original_span(span["start"], span["end"])
                if facet == "allergy":
                    # Two allergies must not become one because their glosses agree.
                    span["keys"] = keys_and_ends("allergy", glossed.original[span["start"] : span["end"]])[0]
    return spans


def _may_state(clause: Clause) -> bool:
    return not clause.is_question or bool(sentence_patterns.REQUEST.match(clause.text))


def _spans(utterance: Utterance, clauses: list[Clause], scores: dict[str, Floats]) -> Spans:
    spans: Spans = {}
    text = utterance.text
    for before, clause in zip([None, *clauses], clauses, strict=False):
        if sentence_patterns.FORGET_REQUEST.search(clause.text):
            ends = {f"word:{word}": 0 for word in content_words(clause.text)}
            spans.setdefault("retraction", []).append(
                Span(start=clause.start, end=clause.end, keys=[], ends=ends)
            )
            continue
        for facet, part in _statements(utterance, clause, scores.get(clause.text)):
            if (
                facet == "allergy"
                and before
                and facet not in spans
                and facet_patterns.BARE_ALLERGY.search(part.text)
            ):
                start = before.start if part.start - before.start <= _MAX_LEAD_IN else part.start
                spans[facet] = [_span(facet, Clause(start, part.end, text[start : part.end], False))]
                continue
            spans.setdefault(facet, []).append(_span(facet, part))
    if (
        utterance.owner_names is None
        and len(text) <= _MAX_CORRECTION
        and sentence_patterns.CORRECTION.match(text)
    ):
        spans["correction"] = [Span(start=0, end=len(text), keys=[], ends={})]
    return spans


def _statements(utterance: Utterance, clause: Clause, score: Floats | None) -> Iterator[_Statement]:
    facet = _facet(utterance, clause, score)
    if facet == "home" and not (utterance.is_glossed or utterance.hint) and is_move_to_no_place(clause.text):
        facet = None
    if facet == "instruction" and not _may_instruct(utterance, clause):
        facet = "preference" if not utterance.may_instruct and utterance.owner_names is not None else None
    # "My wife Anna" says who she is, whatever the clause goes on to say or ask.
    named = list(facet_patterns.NAMED_RELATION.finditer(utterance.text, clause.start, clause.end))
    if facet == "people" and (
        change_patterns.BREAKUP.search(clause.text) or change_patterns.LOSS.search(clause.text)
    ):
        named = []
    for found in named:
        yield _Statement("people", Clause(found.start(), found.end(), found[0], False))
    if facet is not None and not (named and facet == "people"):
        yield _Statement(facet, clause)


def _facet(utterance: Utterance, clause: Clause, score: Floats | None) -> Facet | None:
    text, hint = clause.text, utterance.hint
    if allergy := facet_patterns.OWN_ALLERGY.search(text):
        if facet_patterns.FIGURATIVE_ALLERGY.search(text):
            return None
        # A question can take an allergy for granted: "Is pesto safe with my nut allergy?"
        is_asserted = allergy[0].lower().startswith("my") or not clause.is_question
        if is_asserted and not facet_patterns.GRAMMAR["modal"].search(text[: allergy.start()][-20:]):
            return "allergy"
    if score is None or facet_patterns.NOT_SO_NOW.match(text):
        return None
    best = FACETS[int(score.argmax())]
    if (clause.is_question and best != "instruction") or (
        facet_patterns.SOMEONE_ELSE.match(text) and best != "people"
    ):
        return None
    if score.max() > _THRESHOLDS.get(best, _THRESHOLD) and _has_cue(best, text):
        # The classifier may take "I can't eat gluten, I'm coeliac" for a diet, which a later diet could replace.
        return "allergy" if best in ("diet", "health") and facet_patterns.ALLERGY.search(text) else best
    if (
        best in facet_patterns.INDIRECT_NEWS
        and score.max() > _INDIRECT_THRESHOLD
        and facet_patterns.INDIRECT_NEWS[best].search(text)
        and _has_cue(best, text)
    ):
        return best
    for facet in FACETS:
        if (
            facet in facet_patterns.PLAIN_STATEMENTS
            and facet_patterns.PLAIN_STATEMENTS[facet].search(text)
            and _has_cue(facet, text)
        ):
            return facet
    if hint in ("allergy", "instruction"):
        return hint
    if hint is not None and (
        sentence_patterns.FIRST_PERSON.match(text) or score[FACETS.index(hint)] > _HINTED_THRESHOLD
    ):
        return hint
    return None


def _has_cue(facet: Facet, text: str) -> bool:
    """Most of a chat is none of these facets, so a rare mistake of the classifier would be a common entry."""
    if facet in facet_patterns.LOOKALIKES and facet_patterns.LOOKALIKES[facet].search(text):
        return False
    if facet in ("home", "work") and sentence_patterns.TASK.match(text):
        return False
    if facet in facet_patterns.INDIRECT_NEWS and facet_patterns.INDIRECT_NEWS[facet].search(text):
        return True
    return facet not in facet_patterns.REQUIRED_CUES or bool(facet_patterns.REQUIRED_CUES[facet].search(text))


def _may_instruct(utterance: Utterance, clause: Clause) -> bool:
    is_typed = len(utterance.text) <= _TYPED_CHARACTERS or "\n" not in utterance.text[: clause.start]
    return utterance.may_instruct and is_typed


def _span(facet: Facet, clause: Clause) -> Span:
    keys, ends = keys_and_ends(facet, clause.text)
    return Span(start=clause.start, end=clause.end, keys=keys, ends=ends)
