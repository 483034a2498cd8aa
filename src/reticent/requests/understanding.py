"""Recognises what a person asks about their own words, and what the request is about.

A gate rejects most messages by their words. Each of the writer's own sentences is then read as English, and
failing that in the other languages.
"""

from collections.abc import Sequence
from dataclasses import replace

from reticent.requests.english import clauses, confiding, erasing, gate, objects, quoting
from reticent.requests.english.classifier import Embed
from reticent.requests.english.progress import Progress
from reticent.requests.english.reader import Reader
from reticent.requests.english.targets import literals
from reticent.requests.languages import grammar
from reticent.requests.languages.lexicon import lexicons, lexicons_for
from reticent.requests.request import Context, Request, Turn
from reticent.requests.sentences import Span, addressee_of, own_sentences

_MAX_SMALL_TALK = 60


def may_hold_request(text: str) -> bool:
    """A cheap test that rejects most messages. Call it before reading the earlier turns."""
    return gate.may_hold_request(text) or bool(_language_of_yes(text) or lexicons_for(text))


def understand(text: str, earlier: Sequence[Turn] = (), embed: Embed | None = None) -> list[Request]:
    """Return the message's requests, in order. `earlier` ends with the latest turn; six are enough.

    `embed` must be the English default embedder's `texts`, or None. A "confirm" is any plain yes, and an "undo" any
    plain undo: they mean something only if a request is waiting, or was just carried out.
    """
    if language := _language_of_yes(text):
        return [Request("confirm", language=language)]
    if not may_hold_request(text):
        return []
    sentences, requests = own_sentences(text), list[Request]()
    for place, sentence in enumerate(sentences):
        is_joke = any(quoting.RETRACTED.search(one.masked) for one in sentences[place : place + 2])
        if is_joke or quoting.ATTRIBUTED.search(sentence.masked):
            continue
        progress = Progress(Context(sentences, place, earlier, _says_something), embed)
        found = list(Reader(progress).requests()) if gate.may_hold_request(sentence.masked) else []
        # "Delete" and "remove" are also Portuguese, so what the English patterns have rejected stays rejected.
        if not (found or progress.fits_a_pattern):
            found = grammar.read(progress.context)
        if found:
            addressee = addressee_of(sentence) or addressee_of(sentences[0])
            requests += [replace(request, addressee=addressee) for request in found]
    return _merged(requests, sentences)


def _language_of_yes(text: str) -> str | None:
    if len(text) >= _MAX_SMALL_TALK or "?" in text:
        return None
    if confiding.CONFIRMATION.fullmatch(text.strip()):
        return "en"
    return next((lexicon.language for lexicon in lexicons() if lexicon.is_yes(text)), None)


def _merged(requests: list[Request], sentences: list[Span]) -> list[Request]:
    """Join a message's values in one request, and drop what only says the same again."""
    has_values = any(one.values and not one.is_deferred for one in requests)
    # Beside values, "the old code" and "it" describe those values, unless they stand in one list with them.
    requests = [one for one in requests if not (has_values and _describes_a_value(one, requests))]
    deferred = [one for one in requests if one.is_deferred]
    requests = [one for one in requests if not one.is_deferred]
    forgets = [one for one in requests if one.kind == "forget"]
    topics = [one for one in forgets if one.text and not one.values]
    if valued := [one for one in forgets if one.values]:
        values = tuple(dict.fromkeys(value for one in valued for value in one.values))
        forgets = [replace(valued[0], values=values), *topics]
    elif topics:
        forgets = topics
    if forgets:
        kept = _kept(sentences, {value for one in forgets for value in one.values})
        first = next(place for place, one in enumerate(requests) if one.kind == "forget")
        others = [one for one in requests[first:] if one.kind != "forget"]
        requests = [*requests[:first], *(replace(one, kept=kept) for one in forgets), *others]
    return list(dict.fromkeys([*requests, *deferred]))


def _describes_a_value(request: Request, requests: list[Request]) -> bool:
    text = request.text
    if request.kind != "forget" or request.values or text.lower().startswith("my "):
        return False
    is_listed = any(one.values and text in one.text for one in requests)
    return bool(objects.LABEL.search(f"{text} ")) and not is_listed


def _kept(sentences: list[Span], deleted: set[str]) -> tuple[str, ...]:
    values = []
    for sentence in sentences:
        for clause in sentence.split(clauses.CLAUSE_END):
            if erasing.KEPT.search(clause.masked):
                values += literals(clause)
    return tuple(dict.fromkeys(value for value in values if value not in deleted))


def _says_something(text: str) -> bool:
    """Small talk says nothing, and neither does a request that only refers to other messages."""
    if clauses.SMALL_TALK.fullmatch(text.strip()):
        return False
    if len(text) < _MAX_SMALL_TALK and any(lexicon.is_small_talk(text) for lexicon in lexicons()):
        return False
    requests = understand(text)
    refers = (
        one.points_to == "earlier" or one.kind in {"undo", "confirm", "show_profile"} for one in requests
    )
    return not (requests and all(refers))
