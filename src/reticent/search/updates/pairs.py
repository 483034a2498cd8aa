"""Compares an earlier statement with a later one: the features of a change, and the rule for a correction."""

import math
import re
from itertools import product
from typing import Any, NamedTuple

from reticent.providers.embedding import SPEAKER_NAME
from reticent.search.updates import english
from reticent.search.updates.meanings import CHANGE, LOOKALIKE, VALUE, Floats
from reticent.search.updates.statements import Statement, Value

# A correction with no explicit "I meant" is at most this many words long, stop words aside.
_SHORT = 6
# From this many words, a text is likely to be about several things.
_LONG = 8
_FIRM_TOPIC = 0.5
# The probability of a topic that a text states outright.
_STATED = 0.9
_SAME_TOPIC, _NEWS, _RELATED = 0.2, 0.4, 0.3
_CHARACTERS_PER_TERM = 10
# What links a pair: a topic such as home or work, a value that differs, or only shared words.
ROUTES = ("topic", "value", "words")
_WORD = re.compile(r"\w+")
_SEPARATOR = re.compile(r"[\W_]")
_NUMERIC = frozenset(("number", "day", "clock", "year", "percent"))


class Meaning(NamedTuple):
    """What the classifiers say about a text's vector. If the embedder has none, every number is 0."""

    topics: dict[str, float]
    # How much it sounds like news of a change, and like a fact about the speaker.
    is_news: float
    is_own: float
    # See `Meanings`. The former needs no vector.
    sorts: list[float]
    subject: Floats


class Said(NamedTuple):
    statement: Statement
    meaning: Meaning
    # Who said it, and the stems of the name that was embedded with it.
    speaker: str | None
    speaker_names: frozenset[str]
    is_askers: bool


class Evidence(NamedTuple):
    route: str
    features: dict[str, float]
    # A weak link may bring a memory along, but never marks one as changed.
    is_weak: bool


def said_by(
    statement: Statement, meaning: Meaning, speaker: str | None, name: str | None, is_askers: bool = True
) -> Said:
    if statement.topics:
        topics = meaning.topics | {topic: max(meaning.topics[topic], _STATED) for topic in statement.topics}
        meaning = meaning._replace(topics=topics, is_own=max(meaning.is_own, _STATED))
    names = name.lower().split() if name and SPEAKER_NAME.fullmatch(name) else ()
    return Said(statement, meaning, speaker, frozenset(map(english.stem, names)), is_askers)


def change_features(earlier: Said, later: Said, cosine: float, same_sitting: bool) -> Evidence | None:
    """Return None unless something links the two statements, and something sets them apart."""
    old, new = earlier.statement, later.statement
    if old.is_empty or new.is_empty:
        return None
    topic, name = max(
        zip(
            map(min, earlier.meaning.topics.values(), later.meaning.topics.values()),
            later.meaning.topics,
            strict=True,
        )
    )
    other_subject = has_other_subject(earlier, later, topic > _SAME_TOPIC and name in ("partner", "manager"))
    # The vectors are those of the whole texts, hypotheticals included.
    topic *= max(1 - 2 * max(old.unreal, new.unreal), 0)
    if (
        topic > _SAME_TOPIC
        and english.LASTING.search(old.lowered)
        and not english.LASTING.search(new.lowered)
    ):
        topic = 0
    if topic > _SAME_TOPIC and old.is_bygone:
        return None
    if old.topics and new.topics and not old.topics & new.topics:
        topic = 0
    people = earlier.speaker_names | later.speaker_names
    shared = (old.words & new.words) - people
    differing = differing_types(old, new)
    differs = bool(differing)
    replaces, ends, now = (cue in new.cues for cue in ("replaces", "ends", "now"))
    has_cue = replaces or ends or now
    negates = ("negates" in old.cues) != ("negates" in new.cues)
    old_values, new_values = old.all_values, new.all_values
    gives_up = bool(new.given_up & (old_values | (old.words - old.given_up)))
    has_sign = has_cue or differs or negates or gives_up or "begins" in new.cues
    cosine = _without_name(cosine, earlier, later)
    old_names, new_names = old.names - new.words - people, new.names - old.words - people
    other_names = bool(old_names and new_names)
    is_news = has_cue or not new.cues.isdisjoint(("begins", "resumes")) or later.meaning.is_news > _NEWS
    # "The flat is in Alfama" and "I resigned" add to news of a move or of a job that was told just before.
    elaborates = same_sitting and earlier.meaning.is_news > _NEWS and not (replaces or now or differs)
    # "My sister Bea is a judge" says nothing about "my sister Ana".
    if old.relatives & old_names and new.relatives & new_names and not replaces:
        return None
    if topic > _SAME_TOPIC and (other_subject or elaborates):
        return None
    # "The Monday class is at 6" and "the Friday class is at 7" are both true.
    if old.naming_days and new.naming_days and not (old.naming_days & new.naming_days or replaces):
        return None
    # A recap that repeats a value, and gives no other in its place, confirms it.
    has_other_number = replaces and not new.values.get("number", set()) <= old_values
    has_ended = ends and "ends" not in old.cues
    if old_values & new_values and not (differs or gives_up or negates or has_ended or has_other_number):
        return None
    if topic > _SAME_TOPIC and not differs and (is_news or (shared and other_names)):
        route, has_cue = "topic", has_cue or "resumes" in new.cues
    elif differs and (shared or (replaces and (cosine > _RELATED or differing != ["number"]))):
        route = "value"
    elif shared and has_sign and (ends or not new_values or not new_values <= old_values):
        route = "words"
    else:
        return None

    overlap = word_overlap(shared, old.words, new.words)
    other_words = bool(old.words - new.words and new.words - old.words)
    features = {
        "constant": 1,
        "cosine": cosine,
        "topic": topic,
        "same_subject": 2 * float(earlier.meaning.subject @ later.meaning.subject),
        "old_as_value": earlier.meaning.sorts[VALUE],
        "old_as_lookalike": earlier.meaning.sorts[LOOKALIKE],
        "new_as_value": later.meaning.sorts[VALUE],
        "new_as_change": later.meaning.sorts[CHANGE],
        "new_as_lookalike": later.meaning.sorts[LOOKALIKE],
        "old_is_news": earlier.meaning.is_news,
        "new_is_news": later.meaning.is_news,
        "old_is_own": earlier.meaning.is_own,
        "new_is_own": later.meaning.is_own,
        "unreal": max(old.unreal, new.unreal),
        "other_speaker": earlier.speaker != later.speaker,
        "old_length": math.log(len(old.words) + 2) - 2,
        "new_length": math.log(len(new.words) + 2) - 2,
        "unconnected": not shared and cosine < _RELATED,
        "both_state_topic": bool(old.topics & new.topics),
        "states_change_of_topic": bool(old.topics & new.topics) and has_cue and not negates,
        "shares_words": bool(shared),
        "overlap": overlap,
        "overlap_without_names": word_overlap(shared - old.names - new.names, old.words, new.words),
        "changed_overlap": word_overlap(shared & new.changed_words, old.words, new.changed_words),
        "now_overlap": now * overlap,
        "negation_overlap": negates * overlap,
        "has_cue": has_cue,
        **{cue: cue in new.cues for cue in english.CUE_WORDS},
        "other_words": other_words and not has_cue,
        "old_passing": "passing" in old.cues,
        "both_passing": "passing" in old.cues and "passing" in new.cues,
        "other_subject": other_subject,
        "same_label": any(old.labels[kind] & new.labels[kind] for kind in differing),
        "value_repeated": bool(old_values & new_values),
        "value_unanswered": bool(old_values) and not (differs or ends),
        "gives_up": gives_up,
        "gives_up_other": bool(new.given_up) and not new.given_up & (old_values | old.words),
        "old_name": bool(old_names),
        "new_name": bool(new_names),
        "other_names": other_names,
        "same_name": bool(shared & (old.names | new.names)) and not (new_names or ends or differs),
        # "I resigned" after "I accepted an offer" is about the job before.
        "ends_what_came_before": ends and not shared and earlier.meaning.is_news > _NEWS,
        "same_other_person": bool(old.others & new.words or new.others & (old.words | earlier.speaker_names)),
    }
    states_value = old.is_first_person or old.names or old.topics
    tells_news = (
        later.meaning.is_news > _NEWS or new.topics or shared or (has_cue and later.meaning.is_own > 0.5)
    )
    is_firm = topic > _FIRM_TOPIC and states_value and tells_news
    if route == "topic":
        return Evidence(route, features, not is_firm)
    names_the_old = not new.given_up.isdisjoint(old_values.union(old.names, *old.subjects.values()))
    is_doubtful = differs and not names_the_old and not _replaces_a_value(old, new, differing, overlap)
    # A topic says what both values are of, unless they are medicines or are in lists that have another in common.
    is_several = name == "medication" or bool(old_values & new_values)
    return Evidence(route, features, is_doubtful and (topic <= _FIRM_TOPIC or is_several))


def _replaces_a_value(old: Statement, new: Statement, differing: list[str], overlap: float) -> bool:
    """Two dates may differ because one is that of the scan, and the other that of the workshop."""
    if "stays" in new.cues and all(old.values[kind] & new.values[kind] for kind in differing):
        return False
    if differing == ["number"] and old.has_money != new.has_money and "replaces" not in new.cues:
        return False
    rivals = [
        ((kind, first), (kind, second))
        for kind in differing
        for first, second in product(old.values[kind] - new.values[kind], new.values[kind] - old.values[kind])
        if kind != "code" or not _have_other_forms(first, second)
    ]
    if any(_is_reissue(*pair) for pair in rivals):
        return True
    # Long texts have some word and some value in common by chance, above all a time of day.
    if min(len(old.words), len(new.words)) >= _LONG and overlap < (0.4 if "clock" in differing else 0.3):
        return False
    if "replaces" in new.cues and english.UNNAMED_SUBJECT.search(new.lowered):
        return True
    return any(_have_one_subject(old, new, *pair) for pair in rivals)


def _have_other_forms(first: str, second: str) -> bool:
    """Generated identifiers with unequal numbers of parts are of different kinds. A password may have any form."""
    fewer, more = sorted(len(_SEPARATOR.split(code)) for code in (first, second))
    return 2 < fewer < more


def _is_reissue(first: Value, second: Value) -> bool:
    """A key keeps its prefix when it is rotated, as sk_live_7f3a does. Tickets such as OPS-12 share a shorter one."""
    old_parts, new_parts = (_SEPARATOR.split(text) for _, text in (first, second))
    return first[0] == "code" and old_parts[:2] == new_parts[:2] and "".join(old_parts[:2]).isalpha()


def _have_one_subject(old: Statement, new: Statement, first: Value, second: Value) -> bool:
    # A long recap has its project's name beside every value.
    is_recap = "replaces" not in new.cues and min(len(old.words), len(new.words)) >= _LONG
    names = old.names & new.names if is_recap else set()
    old_subject, new_subject = old.subjects[first] - names, new.subjects[second] - names
    return not old_subject or not new_subject or bool(old_subject & new_subject)


def word_overlap(shared: set[str], first: set[str], second: set[str]) -> float:
    return len(shared) / math.sqrt(max(len(first), 1) * max(len(second), 1))


def _without_name(cosine: float, earlier: Said, later: Said) -> float:
    """A speaker's name is embedded with each of their texts, and makes short ones alike."""
    if not earlier.speaker_names or earlier.speaker != later.speaker:
        return cosine
    first, second = (
        name_share(len(one.statement.lowered) / _CHARACTERS_PER_TERM) for one in (earlier, later)
    )
    return float((cosine - first * second) / math.sqrt((1 - first**2) * (1 - second**2)))


def name_share(terms: Any) -> Any:
    """Return about how large the cosine of a text is with the name before it. It takes numbers or arrays."""
    return 1.7 / (terms + 5) ** 0.5


def sounds_like_correction(lowered: str) -> bool:
    return bool(english.CORRECTS.search(lowered) or english.MAY_CORRECT.search(lowered))


def corrects(earlier: Said, later: Said) -> bool:
    """Return whether a message corrects one that was said just before it, as "sorry, the 16th" does."""
    old, new = earlier.statement, later.statement
    is_explicit = bool(english.CORRECTS.search(new.lowered))
    if new.is_empty or old.is_empty or not sounds_like_correction(new.lowered):
        return False
    if new.given_up & (old.all_values | old.words):
        return True
    if not is_explicit and (len(new.words) > _SHORT or english.NO_CORRECTION.search(new.lowered)):
        return False
    if new.values:
        # A bare number may stand for a price, a day or an hour.
        has_numbers = "number" in (*old.values, *new.values) and all(
            _NUMERIC & one.values.keys() for one in (old, new)
        )
        return bool(differing_types(old, new)) or (has_numbers and not new.all_values <= old.all_values)
    if earlier.speaker != later.speaker:
        return False
    old_words, new_words = (set(_WORD.findall(one.lowered)) for one in (old, new))
    if any(group & old_words and group & (new_words - old_words) for group in english.ALTERNATIVES):
        return True
    if new.names - old.words and old.names - new.words:
        return is_explicit or len(new.words) <= _SHORT // 2
    return False


def is_about(question: Statement, said: Said) -> bool:
    """Return whether a statement is about the question's subject: the asker, or someone whom it names."""
    statement = said.statement
    if statement.is_empty or statement.unreal > 0.5:
        return False
    others = (
        (statement.others - english.PARTNERS_AND_MANAGERS) if not statement.has_speaker_as_subject else set()
    )
    if people := question.names | (question.words & english.RELATIVES):
        if people & said.speaker_names:
            return not others
        # The person is often only "she" in news about a relative.
        is_unnamed = not (statement.is_first_person or others - {""}) and english.SOMEONE_ELSE.search(
            statement.lowered
        )
        return bool(people & statement.words or (people <= english.RELATIVES and is_unnamed))
    return question.is_first_person and said.is_askers and not others


def differing_types(old: Statement, new: Statement) -> list[str]:
    """Return the types of value of which each statement has one that the other lacks."""
    return [
        name
        for name, values in old.values.items()
        if name in new.values and values - new.values[name] and new.values[name] - values
    ]


def has_other_subject(earlier: Said, later: Said, is_relationship: bool) -> bool:
    """Return whether the two are about different people, as "I live in..." and "my sister moved" are."""
    old, new = earlier.statement, later.statement
    if is_relationship and earlier.speaker == later.speaker:
        # A partner or a manager is then the value, and not the subject.
        return bool((old.others ^ new.others) & english.RELATIVES)
    old_people = old.others & (new.words | later.speaker_names)
    if old_people or new.others & (old.words | earlier.speaker_names):
        return False
    if earlier.speaker != later.speaker and (old.is_first_person or new.is_first_person):
        return not old.words & new.words or (old.is_first_person and new.is_first_person)
    if new.others and not new.has_speaker_as_subject:
        return bool(old.others or old.is_first_person) and not ("" in new.others and old.others)
    return bool(old.others) and not old.has_speaker_as_subject and "" not in new.others
