"""Each labelled case in several shapes: as it is, as notes, as documents, mixed, and inside a large scope."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.fit.indexing import terms_of
from benchmarks.fit.vectors import EMBEDDING, MULTILINGUAL
from benchmarks.fit.worlds import Asked, World, asked
from reticent.evaluation.cases import Entry, read_cases
from reticent.search.candidates import TERMS, Flag
from reticent.search.ranking.layout import BURSTS, KINDS, Layout
from reticent.search.ranking.signals import Signals

FOLDS = 5
_RECAST_SHARE = 0.3
_SESSIONS = 10
_JOINED = 13
_LOOKUPS, _SHORT_ANSWER_TERMS = 16, 15
_LOOKUP_FORMS = (
    "{}",
    "what about the {}?",
    "who is my {}",
    "What did I say about {}?",
    "tell me about my {}",
    "where is the {}",
    "What do you know about {}?",
    "when was the {}?",
)
# A recast case keeps one in this many of its questions, and a large set a sample of its off-topic ones.
_RECAST_STEP = 4
_MOST_OFF_TOPIC = 40
_NOTE_SCOPES, _NOTE_SCOPE_SIZES = 405, (1, 2, 3, 5, 8, 12, 20, 35, 50)


@dataclass(frozen=True)
class Trial:
    data: str
    shape: str
    fold: int
    world: World
    questions: list[Asked]
    # Memories that are surely no answer to each question. Only model-written notes have them.
    unrelated: list[set[int]] | None = None


def read_trials(paths, multilingual_paths=()):
    random = np.random.default_rng(0)
    trials, speakers = [], {}
    for path in paths:
        for number, case in enumerate(read_cases(path)):
            entries = [entry for entry in case.entries if entry.text.strip()]
            shapes = list(_shapes(case, entries, random))
            questions = _questions(case, entries, EMBEDDING)
            is_bursts = KINDS.index(BURSTS) in Layout(shapes[0][1].without_question()).kinds
            for offset, (shape, world) in enumerate(shapes):
                # Its answers mean nothing without the messages around them.
                if is_bursts and shape.endswith(("notes", "chunks")) and not shape.startswith("some"):
                    continue
                own = questions[(offset + number) % _RECAST_STEP :: _RECAST_STEP] if offset else questions
                trials.append(Trial(_name(path), shape, number % FOLDS, world, own))
            for shape, world in shapes[:3]:
                count = _LOOKUPS if shape == "plain" else _LOOKUPS // _RECAST_STEP
                lookups = _lookups(entries, min(count, 2 * len(questions)), random)
                trials.append(Trial("lookups", f"lookup in {shape}", number % FOLDS, world, lookups))
            speakers[shapes[0][1]] = sorted({entry.speaker for entry in entries} - {None})
    plain = [trial for trial in trials if trial.shape == "plain"]
    # Only questions that are asked at the end can move to another scope.
    movable = [
        replace(t, questions=own)
        for t in plain
        if (own := [q for q in t.questions if q.stored is None and not q.holders])
    ]
    for fold in range(FOLDS):
        trials += _large([trial for trial in movable if trial.fold == fold][:_JOINED], speakers)
    for trial in movable:
        trials += [_uncued(trial), *_with_short_answers(trial), *_sessions(trial, speakers, random)]
    silent = [
        _off_topic(trial, speakers.get(trial.world, []), random)
        for trial in trials
        if trial.shape in ("plain", "notes", "chunks", "large", "one session")
    ]
    silent += [_borrowed(trial, plain, speakers, random) for trial in plain]
    return [*trials, *silent, *_written_notes(plain, random), *_in_other_languages(multilingual_paths)]


def _name(path):
    return path.name.split(".")[0]


def _in_other_languages(paths):
    """Notes, and the same as one document. Translations of a case are in one fold, so folds go by question."""
    for path in paths:
        for case in read_cases(path):
            nothing = [None] * len(case.entries)
            notes = World.of(case.entries, nothing, nothing, MULTILINGUAL)
            chunks = notes.recast(np.ones(len(nothing), bool), "chunk")
            chunks.features["thread"] = 1
            for fold, own in enumerate(np.array_split(_questions(case, case.entries, MULTILINGUAL), FOLDS)):
                yield Trial(_name(path), "plain", fold, notes, list(own))
                yield Trial(_name(path), "chunks", fold, chunks, list(own[::_RECAST_STEP]))


def _questions(case, entries, model):
    place = {entry.id: at for at, entry in enumerate(entries)}
    labelled = [q for q in case.questions if q.values or place.keys() & q.evidence]
    texts = [_bare_words(entry.text) for entry in entries] if any(q.values for q in labelled) else []
    questions = []
    for q, own in zip(
        labelled, asked([q.text for q in labelled], [q.at for q in labelled], model), strict=True
    ):
        stored = None if q.after is None else place[q.after] + 1
        holders = [
            tuple(at for at, text in enumerate(texts[:stored]) if value in text)
            for value in map(_bare_words, [] if q.evidence else q.values)
        ]
        evidence = {place[id] for id in place.keys() & q.evidence} | {
            places[-1] for places in holders if places
        }
        labels = {"evidence": tuple(sorted(evidence)), "holders": tuple(holders), "type": q.type or "all"}
        questions += [replace(own, stored=stored, **labels)] if evidence else []
    return questions


def _bare_words(text):
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", text.casefold())))


def _shapes(case, entries, random):
    notes, nobody = {note.id for note in case.notes}, [None] * len(entries)
    sessions = [None if entry.id in notes else entry.session or "default" for entry in entries]
    speakers = [entry.speaker for entry in entries]
    plain = World.of(entries, sessions, speakers)
    yield "plain", plain
    bare = World.of(entries, sessions, nobody) if any(speakers) else plain
    everything = np.ones(len(entries), bool)
    yield "notes", bare.recast(everything, "note")
    yield "chunks", bare.recast(everything, "chunk")
    # A note that was taken from a chat says whom it is about.
    texts = [f"{entry.speaker}: {entry.text}" if entry.speaker else entry.text for entry in entries]
    named = [np.frombuffer(terms, TERMS) for terms in terms_of(texts)]
    threads = plain.features["thread"]
    # In many documents a chunk has little to do with the next.
    shuffled = bare.recast(everything, "chunk")
    shuffled.features["thread"] = random.permutation(threads)
    shuffled.features["arrived"] = random.permutation(len(threads))
    yield "shuffled chunks", shuffled
    for kind in ("note", "chunk"):
        chosen = (random.random(threads.max() + 1) < _RECAST_SHARE)[threads]
        yield f"some {kind}s", plain.recast(chosen, kind, named)


def _large(trials, speakers):
    """All the cases of one fold in one scope."""
    if len(trials) < 2:
        return []
    world = World.joined([trial.world for trial in trials])
    speakers[world] = sorted({name for trial in trials for name in speakers[trial.world]})
    questions, start = {}, 0
    for trial in trials:
        moved = [replace(q, evidence=tuple(start + at for at in q.evidence)) for q in trial.questions[::2]]
        questions.setdefault(trial.data, []).extend(moved)
        start += len(trial.world.features)
    return [Trial(data, "large", trials[0].fold, world, own) for data, own in questions.items()]


def _uncued(trial):
    """The questions that an assistant answered, as if they did not say "you told me"."""
    by_assistant = trial.world.features["flags"] >> Flag.ASSISTANT & 1
    questions = [
        replace(q, query=replace(q.query, asks=q.query.asks - {"you", "i"} | cue))
        for q in trial.questions
        if by_assistant[list(q.evidence)].all()
        for cue in (set(), {"i"})
    ]
    return replace(trial, shape="assistant's, uncued", questions=questions)


def _with_short_answers(trial):
    """A chat with long answers as if they were short. Few labelled chats have short ones."""
    world = trial.world
    by_assistant = (world.features["flags"] >> Flag.ASSISTANT & 1).astype(bool)
    if (world.features["length"][by_assistant] > 4 * _SHORT_ANSWER_TERMS).any():
        terms = [
            t[:_SHORT_ANSWER_TERMS] if cut else t
            for t, cut in zip(world.each_terms, by_assistant, strict=True)
        ]
        cut = World(
            world.features.copy(),
            terms,
            [own[:1] if c else own for own, c in zip(world.each_vectors, by_assistant, strict=True)],
        )
        questions = [q for q in trial.questions if not by_assistant[list(q.evidence)].any()]
        yield replace(trial, shape="short answers", world=cut, questions=questions)


def _lookups(entries, count, random):
    """Questions that name one rare word. People ask many of these, and the labelled sets have few."""
    places = defaultdict(list)
    for at, entry in enumerate(entries):
        for word in set(re.findall(r"[a-z]{5,}", entry.text.lower())):
            places[word[:5]].append((at, word))
    rare = sorted(
        own
        for own in places.values()
        if len(own) <= 2 and not re.search("(ly|ed|ing)$", own[0][1]) and len(entries[own[0][0]].text) < 600
    )
    chosen = [rare[at] for at in random.permutation(len(rare))[:count]]
    texts = [_LOOKUP_FORMS[random.integers(len(_LOOKUP_FORMS))].format(own[0][1]) for own in chosen]
    return [
        replace(q, evidence=(own[0][0],), holders=(tuple(at for at, _ in own),))
        for q, own in zip(asked(texts) if texts else (), chosen, strict=True)
    ]


def _sessions(trial, speakers, random):
    """Scopes that hold one session, with the questions that it answers."""
    threads = trial.world.features["thread"]
    for thread in random.permutation(np.unique([threads[q.evidence[0]] for q in trial.questions]))[
        :_SESSIONS
    ]:
        places = np.flatnonzero(threads == thread)
        questions = [
            replace(q, evidence=tuple(places.searchsorted(q.evidence).tolist()))
            for q in trial.questions
            if (threads[list(q.evidence)] == thread).all()
        ]
        if questions:
            world = trial.world.only(places)
            speakers[world] = speakers[trial.world]
            yield Trial(trial.data, "one session", trial.fold, world, questions)


def _borrowed(trial, plain, speakers, random):
    """Other cases' questions, put to this case's speakers, where it lacks a third of their subject."""
    texts = []
    for other in plain:
        for question in other.questions if other is not trial else ():
            text = question.text
            for theirs, ours in zip(speakers[other.world], cycle(speakers[trial.world])):
                text = text.replace(theirs, ours)
            texts.append(text)
    most, questions = _off_topic_count(trial), []
    for question in asked([texts[at] for at in random.permutation(len(texts))[: 4 * most]]) if texts else ():
        if Signals(question.query, trial.world.candidates(question, "words")).words.unknown > 0.33:
            questions.append(question)
    return replace(trial, shape="off topic, borrowed", questions=questions[:most])


def _off_topic_count(trial):
    return min(max(3, len(trial.questions)), _MOST_OFF_TOPIC)


def blocks_of(name):
    text = (Path(__file__).parent / name).read_text()
    blocks = [
        [line.split(" | ") for line in block.splitlines() if line[0] != "#"] for block in text.split("\n\n")
    ]
    return [block for block in blocks if block]


def _off_topic(trial, speakers, random):
    subjects, templates = zip(*blocks_of("subjects.txt")[0], strict=True)
    questions = []
    for name in [None, *speakers[:2]]:
        worded = asked([t.format(who=name or "I", whose=f"{name}'s" if name else "my") for t in templates])
        pairs = zip(worded, asked(list(subjects)), strict=True)
        questions += [q for q, subject in pairs if trial.world.vocabulary.isdisjoint(subject.terms)]
    kept = random.permutation(len(questions))[: _off_topic_count(trial)]
    return replace(trial, shape=f"off topic, {trial.shape}", questions=[questions[at] for at in kept])


def _about_kim(query):
    named = re.sub(r"\b(?:I|me|we|the user)\b", "Kim", re.sub(r"\b(?:my|our)\b", "Kim's", query))
    return named if named != query else f"According to Kim, {query}"


def _written_notes(plain, random):
    """Small scopes of notes, and the same notes inside chats. Each block is asked about in one fold."""
    lines = [(block, line) for block, own in enumerate(blocks_of("notes.txt")) for line in own]
    blocks = np.array([block for block, _ in lines])
    nothing = [None] * len(lines)
    entries = [Entry(id="note", text=line[0], role="user") for _, line in lines]
    notes = World.of(entries, nothing, nothing)
    messages = World.of(entries, ["session"] * len(lines), ["kim"] * len(lines))
    texts = [query for _, line in lines for query in line[1:]]
    unnamed, named = asked(texts), asked([_about_kim(text) for text in texts])
    for number in range(_NOTE_SCOPES):
        fold, size = number % FOLDS, _NOTE_SCOPE_SIZES[number % len(_NOTE_SCOPE_SIZES)]
        own = random.permutation(np.flatnonzero(blocks % FOLDS == fold))
        absent = blocks == blocks[own[-1]]
        first = next(note for note in own if not absent[note])
        places = [
            first,
            *(note for note in random.permutation(len(lines)) if note != first and not absent[note]),
        ]
        places = places[:size]
        shape, source = ("few notes", notes) if random.random() < 0.6 else ("few messages", messages)
        world = source.only(places)
        queries = named if source is messages and random.random() < 0.6 else unnamed
        about = [(at, note) for at, note in enumerate(places) if blocks[note] % FOLDS == fold][:2]
        questions = [
            replace(q, evidence=(at,)) for at, note in about for q in queries[3 * note : 3 * note + 3]
        ]
        unrelated = [set(np.flatnonzero(blocks[places] != blocks[places[q.evidence[0]]])) for q in questions]
        yield Trial("written", shape, fold, world, questions, unrelated)
        off = [queries[3 * note + random.integers(3)] for note in np.flatnonzero(absent)]
        yield Trial("written", f"off topic, {shape}", fold, world, off)
    queries = unnamed
    for trial in plain[: 2 * FOLDS]:
        own = np.flatnonzero(blocks % FOLDS == trial.fold)
        questions = [
            replace(q, evidence=(at,)) for at, n in enumerate(own) for q in queries[3 * n : 3 * n + 3]
        ]
        yield Trial(
            "written", "notes in a chat", trial.fold, World.joined([notes.only(own), trial.world]), questions
        )
