"""Finds a request in an English sentence that no pattern parses."""

from dataclasses import replace
from typing import cast

from reticent.requests.english import clauses, confiding, cues, erasing, objects, words
from reticent.requests.english.classifier import classify
from reticent.requests.english.progress import Progress
from reticent.requests.english.targets import topic_of
from reticent.requests.models import RequestKind
from reticent.requests.request import Request

_WITHOUT_PATTERN = 0.8
_MAX_UNPARSED = 160


def read_loosely(progress: Progress) -> list[Request]:
    text = progress.sentence.masked
    if len(text) > _MAX_UNPARSED or words.QUOTED in text:
        return []
    kinds = [kind for kind, cue in cues.CUES.items() if cue.search(text)]
    if not kinds or erasing.STAYS_DELETED.search(text):
        return []
    if cues.NO_REQUEST.match(clauses.FILLER.sub("", text, count=1)) or objects.ARTEFACT.search(text):
        return []
    kind, chance = classify(text, kinds, progress.embed)
    if chance < _WITHOUT_PATTERN:
        return []
    whole = progress.sentence.trimmed()
    if kind == "forget":
        # Without a parse, only a plainly marked topic is safe to act on. Otherwise the person is asked.
        if about := objects.TOPIC.search(whole.masked):
            topic = next(whole.cut(about.end()).split(objects.OBJECT_END))
            is_clause = about[0].lower().endswith("that ") or not about.start()
            return [Request("forget", topic_of(topic if is_clause else next(topic.split(cues.TOPIC_END))))]
        owned = cues.POSSESSION.search(whole.masked)
        return [Request("forget", cues.TOPIC_END.split(owned[0])[0] if owned else "")]
    if kind in {"confide", "share"}:
        request = Request(cast("RequestKind", kind), names=tuple(confiding.NAME.findall(whole.masked)))
        if (
            progress.context.previous
            or progress.context.following
            or clauses.CLAUSE_START.search(whole.masked)
        ):
            return [replace(request, points_to="this")]
        return [progress.context.pointing_back(request)]
    return [Request(cast("RequestKind", kind), "" if kind in {"undo", "show_profile"} else whole.text)]
