"""Compares an earlier statement with a later one: the features of a change, and the rule for a correction."""

import math
from typing import NamedTuple

from reticent.search.updates import english
from reticent.search.updates.statements import Statement

# A correction with no explicit "I meant" is at most this many words long, stop words aside.
_SHORT = 6
_NUMERIC = frozenset(("number", "money", "day", "clock", "year", "percent"))


class Said(NamedTuple):
    statement: Statement
    # Who said it, and the stems by which others name them.
    speaker: str | None
    speaker_names: frozenset[str]


class Likeness(NamedTuple):
    """What the vectors say about a pair. All but `cosine` are 0 without the default embedder."""

    cosine: float
    same_topic: float
    # How much each sounds like news of a change, and the later one like a fact about the speaker.
    old_is_news: float
    new_is_news: float
    new_is_own: float


def said_by(statement: Statement, speaker: str | None, name: str | None) -> Said:
    return Said(statement, speaker, frozenset(map(english.stem, (name or "").lower().split())))


def change_features(earlier: Said, later: Said, likeness: Likeness, same_sitting: bool) -> dict[str, float]:
    old, new = earlier.statement, later.statement
    cosine, topic = likeness.cosine, likeness.same_topic
    shared = old.words & new.words
    overlap = len(shared) / math.sqrt(max(len(old.words), 1) * max(len(new.words), 1))
    changed_overlap = len(old.words & new.changed_words) / math.sqrt(
        max(len(old.words), 1) * max(len(new.changed_words), 1)
    )
    old_values, new_values = old.all_values, new.all_values
    differing = _differing_types(old, new)
    differs = bool(differing)
    old_names, new_names = old.names - new.words, new.names - old.words - earlier.speaker_names
    other_names = bool(old_names and new_names)
    replaces, ends, now = (cue in new.cues for cue in ("replaces", "ends", "now"))
    has_cue = replaces or ends or now
    other_subject = _has_other_subject(earlier, later)
    if other_subject:
        topic = 0
    repeats_name = bool((old.names & new.words) or (new.names & old.words)) and not new_names and not ends
    return {
        "constant": 1,
        "cosine": cosine,
        "same_named_speaker": bool(earlier.speaker_names) and earlier.speaker == later.speaker,
        "topic": topic,
        "topic_and_news": topic * likeness.new_is_news,
        "topic_and_own": topic * likeness.new_is_own,
        "topic_and_cue": topic * has_cue,
        "topic_and_new_name": topic * bool(new_names),
        "topic_and_same_name": topic * repeats_name,
        "topic_after_news": topic * likeness.old_is_news * (not new_names),
        "news": likeness.new_is_news,
        "unconnected": not shared and topic < 0.1,
        "overlap": overlap,
        "changed_overlap": changed_overlap,
        "changes_shared_word": changed_overlap > 0,
        "now_overlap": now * overlap,
        "other_words": bool(old.words - new.words and new.words - old.words) and not (has_cue or topic > 0.1),
        "no_sign": not (has_cue or differs or topic > 0.1),
        **{cue: cue in new.cues for cue in english.CUE_WORDS if cue != "negates"},
        "negation_overlap": (("negates" in old.cues) != ("negates" in new.cues)) * overlap,
        "old_passing": "passing" in old.cues,
        "both_passing": "passing" in old.cues and "passing" in new.cues,
        "both_changes": not old.cues.isdisjoint(("replaces", "ends", "begins"))
        and not (differs or new_names),
        "elaborates": same_sitting and likeness.old_is_news > 0.5 and not (differs or other_names),
        "value_differs": differs,
        "value_differs_overlap": differs * overlap,
        "value_differs_and_cue": differs and has_cue,
        "same_label": any(old.labels[name] & new.labels[name] for name in differing),
        "other_label": differs and not has_cue and bool(old.words - new.words and new.words - old.words),
        "value_repeated": bool(old_values & new_values) and not differs,
        "value_unanswered": bool(old_values) and not new_values and not ends,
        "gives_up": bool(new.given_up & (old_values | (old.words - old.given_up))),
        "gives_up_other": bool(new.given_up) and not new.given_up & (old_values | old.words),
        "other_names": other_names and topic < 0.1,
        "other_names_and_values": other_names and differs,
        "new_name_and_cue": bool(new_names) and has_cue,
        "other_subject": other_subject,
        "same_other_person": bool(
            (old.others & new.words) or (new.others & (old.words | earlier.speaker_names))
        ),
        "length": math.log((len(old.words) + 3) * (len(new.words) + 3) / 36),
    }


def corrects(earlier: Said, later: Said) -> bool:
    """Return whether a message corrects one that was said just before it, as "sorry, the 16th" does."""
    old, new = earlier.statement, later.statement
    is_explicit = bool(english.CORRECTS.search(new.lowered))
    if new.is_empty or old.is_empty or not (is_explicit or english.MAY_CORRECT.search(new.lowered)):
        return False
    if new.given_up & (old.all_values | old.words):
        return True
    if not is_explicit and (len(new.words) > _SHORT or english.APOLOGY.search(new.lowered)):
        return False
    if new.values:
        # A bare number may stand for a price, a day or an hour.
        has_numbers = "number" in (*old.values, *new.values) and all(
            _NUMERIC & one.values.keys() for one in (old, new)
        )
        return bool(_differing_types(old, new)) or (has_numbers and not new.all_values <= old.all_values)
    if earlier.speaker != later.speaker:
        return False
    if new.names - old.words and old.names - new.words:
        return is_explicit or len(new.words) <= _SHORT // 2
    return is_explicit and bool(old.words and new.words - old.words)


def _differing_types(old: Statement, new: Statement) -> list[str]:
    """Return the types of value of which each statement has one that the other lacks."""
    return [
        name
        for name, values in old.values.items()
        if name in new.values and values - new.values[name] and new.values[name] - values
    ]


def _has_other_subject(earlier: Said, later: Said) -> bool:
    """Return whether the two are about different people, as "I live in..." and "my sister moved" are."""
    old, new = earlier.statement, later.statement
    old_people = old.others & (new.words | later.speaker_names)
    if old_people or new.others & (old.words | earlier.speaker_names):
        return False
    if earlier.speaker != later.speaker and (old.is_first_person or new.is_first_person):
        return not old.words & new.words or (old.is_first_person and new.is_first_person)
    if new.others and not new.has_speaker_as_subject:
        return bool(old.others or old.is_first_person)
    return bool(old.others) and not old.has_speaker_as_subject and new.is_first_person
