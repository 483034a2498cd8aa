"""Finds a request in an English sentence that no pattern parses."""

from dataclasses import replace
from typing import cast

from reticent.requests.english import clauses, cues, erasing, objects, words
from reticent.requests.english.classifier import classify
from reticent.requests.english.progress import Progress
from reticent.requests.english.targets import topic_of
from reticent.requests.models import RequestKind
from reticent.requests.request import Request

# The probability that the classifier must give.
_WITHOUT_PATTERN = 0.8
# A request seldom stands in the middle of a longer text.
_WITHIN_PROSE = 0.99
_MAX_UNPARSED = 130
# A list or a file in the sentence does not rule these out.
_ABOUT_ANYTHING = ("withdraw", "instruct")


def read_loosely(progress: Progress) -> list[Request]:
    text = progress.sentence.masked
    if len(text) > _MAX_UNPARSED or words.QUOTED in text:
        return []
    if cues.NO_REQUEST.match(clauses.FILLER.sub("", text, count=1)):
        return []
    kinds = cues.kinds_cued_in(text)
    if objects.ARTEFACT.search(text):
        kinds = [kind for kind in kinds if kind in _ABOUT_ANYTHING]
    if cues.NOT_FORGETTING.search(text) or erasing.STAYS_DELETED.search(text):
        kinds = [kind for kind in kinds if kind != "forget"]
    if cues.NOT_CONFIDING.search(text):
        kinds = [kind for kind in kinds if kind != "confide"]
    if not kinds:
        return []
    kind, chance = classify(text, kinds, progress.embed)
    context = progress.context
    is_prose = len(context.previous) + len(context.following) > 1
    if chance < (_WITHIN_PROSE if is_prose else _WITHOUT_PATTERN):
        return []
    whole = progress.sentence.trimmed()
    if kind == "forget":
        # Without a parse, only a plainly marked topic is safe to act on. Otherwise the person is asked.
        if about := objects.TOPIC.search(whole.masked):
            topic = next(whole.cut(about.end()).split(objects.OBJECT_END))
            is_clause = about[0].lower().endswith("that ") or not about.start()
            return [Request("forget", topic_of(topic if is_clause else next(topic.split(cues.TOPIC_END))))]
        owned = cues.POSSESSION.search(whole.masked)
        if not owned and cues.LAST_MESSAGE.search(text):
            return [progress.context.pointing_back(Request("forget"))]
        return [Request("forget", cues.TOPIC_END.split(owned[0])[0] if owned else "")]
    if kind in {"confide", "share"}:
        request = Request(cast("RequestKind", kind), names=tuple(cues.PERSON.findall(whole.masked)))
        if (
            progress.context.previous
            or progress.context.following
            or clauses.CLAUSE_START.search(whole.masked)
        ):
            return [replace(request, points_to="this")]
        return [progress.context.pointing_back(request)]
    return [Request(cast("RequestKind", kind), "" if kind in {"undo", "show_profile"} else whole.text)]
