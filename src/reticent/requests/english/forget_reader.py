"""Decides whether an English clause that speaks of forgetting or deleting means memory, and what it is about."""

import re

from reticent.requests.english import clauses, cues, erasing, notes, objects, quoting, timing
from reticent.requests.english.progress import Progress
from reticent.requests.english.targets import literals, read_object, topic_of, values_in
from reticent.requests.request import Request
from reticent.requests.sentences import Span, own_sentences


class ForgetReader:
    def __init__(self, progress: Progress) -> None:
        self.progress, self.context, self.sentence = progress, progress.context, progress.sentence

    def requests(self, found: re.Match[str], is_announcement: bool = False) -> list[Request]:
        whole, verb = self.sentence.cut(*found.span("what")), found["verb"]
        what = next(whole.split(objects.OBJECT_END))
        rest = next(self.sentence.group(found, "rest").split(objects.OBJECT_END))
        has_rest = "rest" in found.groupdict()
        if has_rest and (quoting.REPORTED.search(what.masked) or erasing.SUBJECT_BREAK.search(whole.masked)):
            return []
        if (has_rest and what != whole) or (is_announcement and clauses.PREDICATE.search(what.masked)):
            return []
        self.progress.fits_a_pattern = True
        # In "forgetting my lunch is a habit", the verb is the subject.
        if verb.endswith("ing") and not found.start("verb") and clauses.PREDICATE.search(what.masked):
            return []
        end = found.end("verb") if has_rest else found.start("what") + len(what.text)
        source = objects.FROM_MEMORY.search(what.masked)
        if source:
            # "Delete these from memory: A, B and C"
            listed = what.cut(source.end())
            if listed.masked.startswith(":") or not source.start():
                what = listed
            else:
                what, end = what.cut(0, source.start()), found.start("what") + source.end()
        in_memory = bool(source or objects.FROM_MEMORY.match(rest.masked))
        what = what.trimmed()
        if is_announcement and erasing.FROM_HISTORY.match(rest.masked):
            rest = rest.cut(0, 0)
        if not what.text or (not in_memory and self._is_about_something_else(what, rest)):
            return []
        if when := timing.LATER_LAST.search(what.masked) or timing.DAY_LAST.search(what.masked):
            # In "delete that after the call", the object is "that".
            bare = what.cut(0, when.start()).trimmed()
            what = bare if bare.text and objects.POINTER.fullmatch(bare.masked) else what
        values, topics = read_object(what)
        if not values and erasing.ALREADY_DELETED.search(what.masked):
            return []
        if (
            not values
            and self.progress.has_values
            and erasing.REMOVE_VERB.match(verb)
            and (phrase := _bare_phrase(what))
        ):
            values, topics = [phrase], []
        if is_announcement or (verb.lower() == "deleted" and erasing.LOGGING.match(found[0])):
            is_named = objects.LABEL.search(what.masked) or objects.CONTACT.search(what.masked)
            is_secret = is_named and objects.OUTDATED.search(what.masked)
            is_meant = values and (
                in_memory or not is_announcement or (is_secret and erasing.DELETE_VERB.match(verb))
            )
            return self.progress.accept(end, Request("forget", what.text, tuple(values))) if is_meant else []
        if objects.CONVERSATION.search(what.masked):
            return self.progress.accept(end, Request("forget", points_to="conversation"))
        if not values and all(objects.POINTER.fullmatch(topic) for topic in topics):
            request = self._forget_that(what, verb, in_memory or bool(objects.OWN_WORDS.search(what.masked)))
            # In "you do not need my address, so get rid of it", the other clause says what is meant.
            self.progress.fits_a_pattern = not self.progress.start
            return self.progress.accept(end, request) if request else []
        is_explicit = in_memory or objects.OWN_WORDS.search(what.masked) or objects.SECRET.search(what.masked)
        if not is_explicit and erasing.SETS_ASIDE.search(self.sentence.masked, found.start("what")):
            return []
        if not (in_memory or values) and self._moves_on(whole, verb):
            return []
        if not (in_memory or self._is_about_memory(what, verb, values) or self.progress.is_likely("forget")):
            return []
        if not values and (pointed := objects.THAT_VALUE.fullmatch(topics[0])):
            return self.progress.accept(end, self._forget_that_value(pointed[0]))
        if not values and objects.LABEL.search(f"{what.masked} ") and not objects.TOPIC.search(what.masked):
            values = self._value_given_after(found.start("what"))
            topics = [] if values else topics
        # "Everything" is too much to forget without asking.
        requests = [Request("forget", "" if objects.EVERYTHING.fullmatch(one) else one) for one in topics]
        return self.progress.accept(
            end, *([Request("forget", what.text, tuple(values))] if values else []), *requests
        )

    def _moves_on(self, whole: Span, verb: str) -> bool:
        """Whether the sentence dismisses something impersonal in favour of something else."""
        text = self.sentence.masked
        if verb.lower() != "forget" or erasing.REGRET.search(text):
            return False
        if erasing.THREAT.search(whole.masked):
            return True
        if (clause := erasing.MOVES_ON.search(whole.masked)) is None:
            return False
        matter = whole.masked[: clause.start()]
        personal = (objects.OWN_WORDS, objects.ABOUT_SPEAKER, objects.PERSONAL)
        is_personal = notes.PLEASE.search(text) or any(one.search(matter) for one in personal)
        return bool(objects.COMMON_KNOWLEDGE.match(matter)) or not is_personal

    def _value_given_after(self, start: int) -> list[str]:
        given = objects.GIVES_THE_VALUE.search(self.sentence.masked, start)
        if given is None:
            return []
        clause = next(self.sentence.cut(given.end()).split(clauses.CLAUSE_END))
        return [] if erasing.KEPT.search(clause.masked) else literals(clause)[:1]

    def _is_about_something_else(self, what: Span, rest: Span) -> bool:
        if objects.LATER.search(rest.masked) or erasing.ELSEWHERE.match(rest.masked):
            return True
        if objects.OWN_WORDS.search(what.masked):
            return bool(objects.IN_ARTEFACT.search(what.masked))
        head = next(what.split(objects.TOPIC)).masked
        # In "the draft code 1234", the draft is not what is meant.
        noun = max((label.start() for label in objects.LABEL.finditer(f"{head} ")), default=0)
        return bool(objects.FROM_ELSEWHERE.search(head) or objects.ARTEFACT.search(head, noun))

    def _is_about_memory(self, what: Span, verb: str, values: list[str]) -> bool:
        is_forget, is_delete = erasing.FORGET_VERB.match(verb), erasing.DELETE_VERB.match(verb)
        if objects.OWN_WORDS.search(what.masked) or verb.lower() in {"pretend", "act"}:
            return not erasing.DISMISSAL.search(self.sentence.masked)
        is_secret = values and objects.SECRET.search(what.masked)
        if is_forget:
            is_own = (
                (values and not objects.NAME_AT_END.fullmatch(what.masked))
                or notes.PLEASE.search(self.sentence.masked)
                or objects.OWN_MATTER.match(what.masked)
                or objects.ENDS_IN_SECRET.search(what.masked)
            )
            return bool(is_own) and not erasing.DISMISSAL.search(self.sentence.masked)
        is_outdated = values and objects.OUTDATED.search(what.masked)
        if is_delete and is_secret and (is_outdated or objects.CREDENTIAL.search(what.masked)):
            return True
        if values and (
            self.progress.has_forgotten
            or erasing.DELETES_A_CODE.search(self.sentence.masked, self.progress.start + len(verb))
            or any(objects.FROM_MEMORY.search(one.masked) for one in self.progress.before())
        ):
            return True
        if self._is_editing() or (erasing.VAGUE_VERB.match(verb) and not values):
            return False
        if is_secret or objects.OWN_DATA.match(what.masked) or objects.THAT_VALUE.fullmatch(what.masked):
            return True
        if not is_delete:
            return bool(is_outdated and objects.LABEL.search(what.masked))
        is_particular = is_outdated or (values and objects.OWN_OR_EXACT.match(what.masked))
        return bool(self.progress.has_forgotten or is_particular) or any(
            objects.CODE.fullmatch(value) for value in values
        )

    def _is_editing(self) -> bool:
        """Whether the person is working on a draft, list or file, which "remove it" would then mean."""
        texts = [
            *(span.masked for span in self.progress.before()),
            *(turn.text for turn in self.context.earlier[-2:]),
        ]
        return any(erasing.EDITING.search(text) for text in texts)

    def _forget_that(self, what: Span, verb: str, is_explicit: bool) -> Request | None:
        before = self.progress.before()
        regrets = [
            span
            for span in [*before, self.sentence, *self.context.following]
            if erasing.REGRET.search(span.masked)
        ]
        said = [span for span in before if span not in regrets and not clauses.ASIDE.search(span.masked)]
        if what.masked.lower().endswith("asked") and erasing.DISMISSAL.search(self.sentence.masked):
            return None
        if not is_explicit and not regrets:
            is_forget = erasing.FORGET_VERB.match(verb)
            rest = " ".join(span.masked for span in [self.sentence, *self.context.following])
            if erasing.IDIOM.fullmatch(what.masked) and not (said and objects.SECRET.search(said[-1].masked)):
                return None
            if erasing.DISMISSAL.search(rest) or (not is_forget and self._is_editing()):
                return None
            if not (is_forget or erasing.DELETE_VERB.match(verb) or erasing.KEEP_VERB.match(verb)):
                return None
            # After a question or an order, "forget that" only calls it off.
            latest = [span.masked for span in said[-1:]] or [
                turn.text for turn in self.context.own_turns()[:1]
            ]
            if any(clauses.NOT_A_STATEMENT.search(text) for text in latest):
                return None
        for span in reversed(before):
            if span in regrets and (about := objects.TOPIC.search(span.masked)):
                return Request("forget", topic_of(next(span.cut(about.end()).split(objects.OBJECT_END))))
            if span in regrets and (owned := cues.POSSESSION.search(span.masked)):
                return Request("forget", owned[0])
        if said and not objects.OWN_WORDS.search(what.masked):
            subject = next(said[-1].split(clauses.PREDICATE))
            if objects.SECRET.search(said[-1].masked) and (
                values := values_in(subject) or literals(said[-1])
            ):
                return Request("forget", subject.text, tuple(values))
            if not clauses.COMMENT.match(said[-1].masked):
                return Request("forget", points_to="this")
        return self.context.pointing_back(Request("forget"))

    def _forget_that_value(self, description: str) -> Request:
        """Resolve "that number" to the latest one, if its message has no other."""
        own = [
            (None, self.progress.before()),
            *((turn.id, own_sentences(turn.text)) for turn in self.context.own_turns()),
        ]
        for turn_id, sentences in own:
            values = list(dict.fromkeys(value for span in sentences for value in literals(span)))
            if len(values) == 1:
                return Request("forget", description, tuple(values))
            if values and turn_id:
                return Request("forget", points_to="earlier", turn_ids=(turn_id,))
            if values:
                return Request("forget", points_to="this")
        return Request("forget", description.partition(" ")[2])


def _bare_phrase(what: Span) -> str | None:
    found = objects.BARE_PHRASE.fullmatch(what.masked)
    if found is None:
        return None
    phrase = what.group(found, "phrase")
    is_description = objects.DETERMINED.match(phrase.masked) or objects.LABEL.search(f"{phrase.masked} ")
    return None if is_description or objects.TOPIC.search(phrase.masked) else phrase.text
