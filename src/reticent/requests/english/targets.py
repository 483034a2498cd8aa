"""Reads the object of a request to forget: its literal values, or else its topic."""

import re

from reticent.requests.english import clauses, objects, words
from reticent.requests.sentences import Span

_QUOTATION = re.compile(f"{words.QUOTED}+")
_MAX_PHRASE_WORDS = 10


def literals(span: Span) -> list[str]:
    """Return the quoted phrases, codes, amounts, dates and times."""
    values: list[str] = []
    for quoted in _QUOTATION.finditer(span.masked):
        phrase = span.text[quoted.start() + 1 : quoted.end() - 1].strip(" ,.;")
        # In "key = value", the value is also a secret alone.
        values += dict.fromkeys([phrase, phrase.rpartition(" = ")[2]])
    for found in objects.LITERAL.finditer(span.masked):
        is_year = objects.YEAR.fullmatch(found[0]) and not objects.SECRET.search(
            span.masked, 0, found.start()
        )
        if not is_year and not objects.NOT_A_CODE.fullmatch(found[0]):
            values.append(span.text[found.start() : found.end()])
    return [value for value in values if value]


def values_in(item: Span) -> list[str]:
    """Return the values that one noun phrase names: "the old door code 4711", "the alias Mara"."""
    item = next(item.split(clauses.PREDICATE))
    found = literals(item)
    if words.QUOTED in item.masked:
        return found
    if wording := objects.HYPHENATED_WORDING.fullmatch(item.masked):
        return [item.group(wording, "words").text]
    if (contact := objects.CONTACT.search(item.masked)) and not objects.VALUE_NAME.match(f"the {contact[0]}"):
        return [item.group(contact, "name").text, *found]
    if found and (meeting := objects.TIME_AND_PLACE.search(item.masked)):
        return [*found, item.group(meeting, "place").text]
    labels = list(objects.LABEL.finditer(item.masked))
    tail = item.cut(labels[-1].end()) if labels else item
    if labels and objects.NOT_A_VALUE.match(tail.masked):
        return found
    if place := objects.NUMBERED_PLACE.search(tail.masked) or objects.NAME_AT_END.search(tail.masked):
        name = objects.NAME_AT_END.search(tail.masked) or place
        is_alone = name.start() == 0 and (labels or " " in name[0])
        is_whole = is_alone or (
            " " in name[0] and not objects.NO_APPOSITION.search(tail.masked, 0, name.start())
        )
        if (is_whole or place.re is objects.NUMBERED_PLACE) and not any(name[0] in value for value in found):
            return [tail.text[name.start() :]]
    if labels and (leading := objects.NAME_AT_START.match(tail.masked)):
        return [leading[0], *found]
    if found:
        # A name before a value belongs to it: "Rose Lodge 555-0134".
        owner = objects.NAME_AT_END.match(tail.masked.removesuffix(found[-1]))
        if owner and " " in owner[0].strip():
            return [owner[0].strip(), *found]
        if not (labels and tail.masked[0].islower() and not tail.masked.endswith(found[-1])):
            return found
    is_apposition = labels and not objects.COMPOUND.fullmatch(item.masked, 0, labels[-1].end())
    return [tail.text] if is_apposition and 1 < len(tail.masked.split()) <= _MAX_PHRASE_WORDS else found


def topic_of(item: Span) -> str:
    """Turn "what I told you about my medication" into "my medication"."""
    if about := objects.TOPIC.search(item.masked):
        item = item.cut(about.end())
    return " ".join("".join(part.text for part in item.split(objects.FRAMING)).split())


def read_object(what: Span) -> tuple[list[str], list[str]]:
    """Return the values and the topics of an object, which may be a list."""
    about = objects.TOPIC.search(what.masked)
    listed, described = what, []
    if about:
        # A topic runs to the end, whatever commas it has.
        breaks = list(objects.LIST_BREAK.finditer(what.masked, 0, about.start()))
        listed = what.cut(0, breaks[-1].start() if breaks else 0)
        topic = what.cut(about.end())
        if objects.SECRET.search(topic.masked) and (secrets := literals(topic)):
            return secrets, []
        described = [topic_of(what.cut(breaks[-1].end() if breaks else 0))]
    # The comma of a date does not divide a list.
    masked = objects.LITERAL.sub(lambda found: found[0].replace(", ", ",\0"), listed.masked)
    items = [
        Span(item.text, item.masked.replace("\0", " "))
        for item in Span(listed.text, masked).split(objects.LIST_BREAK)
    ]
    read = [(item, values_in(item)) for item in map(Span.trimmed, items) if item.text]
    values = [value for _, found in read for value in found]
    if not values and (named := [item.text for item, _ in read if objects.VALUE_NAME.fullmatch(item.masked)]):
        # Each of these stands for a value, which is looked for by itself.
        rest = " and ".join(topic_of(item) for item, _ in read if item.text not in named)
        if len(read) > 1:
            return [], [*named, *filter(None, [rest]), *described]
    if not values:
        return [], [topic_of(listed), *described] if listed.text or not described else described
    others = [item for item, found in read if not found]
    # In a list of values, a bare name is one too.
    values += [
        item.text
        for item in others
        if objects.NAME_AT_END.match(item.masked) and not objects.DETERMINED.match(item.masked)
    ]
    topics = [
        topic_of(item)
        for item in others
        if objects.OWN_MATTER.match(item.masked)
        or objects.VALUE_NAME.fullmatch(item.masked)
        or objects.LISTED_MATTER.fullmatch(item.masked)
    ]
    return values, [*topics, *described]
