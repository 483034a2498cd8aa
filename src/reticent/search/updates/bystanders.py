"""Puts the asker's own statements above a relative's: "my niece went vegan" does not answer "Am I vegan?"."""

from collections.abc import Callable
from dataclasses import replace

from reticent.search.ordering import Match
from reticent.search.updates import english
from reticent.search.updates.statements import Statement

# Only this many top hits change places.
_REORDERED = 5
# A hit passes a bystander's only with this share of its score, since it then takes that score.
_MIN_SHARE = 0.75


def asks_about_asker(question: Statement) -> bool:
    """The answer to "Who do I live with?" may well be a relative."""
    names_someone = question.names or question.words & english.RELATIVES
    return (
        question.is_first_person
        and not names_someone
        and not english.ASKS_FOR_COMPANY.search(question.lowered)
    )


def is_about_a_bystander(statement: Statement) -> bool:
    involves_speaker = statement.has_speaker_as_subject or english.SPEAKER_AS_OBJECT.search(statement.lowered)
    return bool(statement.others & english.RELATIVES) and not involves_speaker


def with_own_first(matches: list[Match], read: Callable[[Match], Statement | None]) -> list[Match]:
    """Each place keeps its score. `read` returns None for a match that must stay where it is."""
    head = [(match, statement) for match in matches[:_REORDERED] if (statement := read(match))]
    order = [match for match, _ in head]
    for at, (match, statement) in reversed(list(enumerate(head))):
        if is_about_a_bystander(statement):
            own = [
                other.entry
                for other, said in head[at + 1 :]
                if other.score >= _MIN_SHARE * match.score and _may_be_own(said)
            ]
            order[at:] = sorted(order[at:], key=lambda other: other.entry not in own)
    moved = {
        place.entry: replace(match, score=place.score) for (place, _), match in zip(head, order, strict=True)
    }
    return [moved.get(match.entry, match) for match in matches]


def _may_be_own(statement: Statement) -> bool:
    return not is_about_a_bystander(statement) and not statement.is_small_talk
