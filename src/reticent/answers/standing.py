"""The sections that are in every prompt: the asker's instructions and profile, and the pinned notes."""

from collections import Counter
from typing import NamedTuple

from reticent.answers.formatter import Formatter
from reticent.answers.models import Cut, PromptOptions
from reticent.answers.parts import INSTRUCTIONS, PINNED, PROFILE, Part
from reticent.core.call import Call
from reticent.core.escaping import escape_line
from reticent.memories.models import Memory
from reticent.profiles.english import sentence_patterns
from reticent.profiles.glosses.gloss import gloss
from reticent.profiles.models import FACETS, ProfileEntry
from reticent.profiles.profiler import Profiler
from reticent.profiles.replacement import content_words

# How many of the latest statements of each facet are considered. All allergies are.
_CONSIDERED = 50
_PROFILE_TOKENS, _WHOLE_PROFILE_TOKENS = 200, 800
# Allergies and instructions may go past the profile's budget, up to this much for each.
_VITAL_TOKENS = 300
_LEAST_TOKENS = 80
_DATED = ("diet", "health", "home", "work")

_Quoted = tuple[ProfileEntry, list[Memory]]


class StandingParts(NamedTuple):
    """Each list is in the order in which it would be cut."""

    minor: list[Part]
    vital: list[Part]
    cuts: list[Cut]


def standing_parts(
    call: Call, options: PromptOptions, formatter: Formatter, profiler: Profiler, *, is_whole: bool
) -> StandingParts:
    times = {name: time for name in ("as_of", "known_at") if (time := getattr(options, name))}
    found = profiler.read(call, filters=times, projects=options.projects, most=_CONSIDERED, with_pinned=True)
    # A pinned note is shown whole, so its statements are not repeated.
    entries = [
        (entry, quoted)
        for entry, quoted in found.entries.values()
        if entry.facet == "instruction" or quoted[0] not in found.pinned
    ]
    cuts: list[Cut] = []

    def take(chosen: list[_Quoted], budget: int) -> list[Part]:
        kept = []
        for part in (_part(entry, quoted, formatter) for entry, quoted in chosen):
            if (size := part.tokens or 0) <= budget:
                kept.append(part)
                budget -= size
            else:
                cuts.extend(part.cuts())
        return kept

    allergies = take(_novel_first([one for one in entries if one[0].facet == "allergy"]), _VITAL_TOKENS)
    instructions = take([one for one in entries if one[0].facet == "instruction"], _VITAL_TOKENS)
    budget = (
        _WHOLE_PROFILE_TOKENS
        if is_whole or sentence_patterns.ABOUT_SELF.search(gloss(formatter.query).text)
        else _PROFILE_TOKENS
    )
    budget -= sum(part.tokens or 0 for part in (*allergies, *instructions))
    others = [one for one in entries if one[0].facet not in ("allergy", "instruction")]
    minor = take(_in_turns(others), max(budget, _LEAST_TOKENS))
    minor.sort(key=lambda part: [part.text.startswith(facet) for facet in FACETS].index(True))
    shown = {part.text for part in instructions}
    pinned = [
        Part(PINNED, f"- {formatter.line(memory, _with_rationale(memory)).text}", [memory])
        for memory in found.pinned
        if f"- {escape_line(memory.text.rstrip('.! '))}" not in shown
    ]
    return StandingParts(minor[::-1], [*allergies, *instructions, *pinned][::-1], list(dict.fromkeys(cuts)))


def _part(entry: ProfileEntry, quoted: list[Memory], formatter: Formatter) -> Part:
    if entry.facet == "instruction":
        section, text = INSTRUCTIONS, f"- {escape_line(entry.text)}"
    else:
        month = f" ({formatter.day(entry.at):%Y-%m})" if entry.facet in _DATED else ""
        section, text = PROFILE, f"{entry.facet}{month}: {escape_line(entry.text)}"
    return Part(section, text, quoted, tokens=formatter.tokenizer.count(text) + 1)


def _with_rationale(memory: Memory) -> str:
    return f"{memory.text}\nRationale: {memory.rationale}" if memory.rationale else memory.text


def _in_turns(entries: list[_Quoted]) -> list[_Quoted]:
    """The latest of each facet, and then the one before, so that a long facet does not crowd out the others."""
    seen: Counter[str] = Counter()
    places = {}
    for entry, _ in entries:
        # The latest word on a home or a job may only add a detail to the one before.
        turn = seen[entry.facet] // (2 if entry.facet in ("home", "work") else 1)
        places[entry.id] = (turn, FACETS.index(entry.facet))
        seen[entry.facet] += 1
    return sorted(entries, key=lambda one: places[one[0].id])


def _novel_first(entries: list[_Quoted]) -> list[_Quoted]:
    """Keep many wordings of one allergy from crowding out an older one."""
    words = {entry.id: content_words(entry.text) for entry, _ in entries}
    novel: list[_Quoted] = []
    repeats: list[_Quoted] = []
    seen: set[str] = set()
    for one in entries:
        (repeats if seen.issuperset(words[one[0].id]) else novel).append(one)
        seen.update(words[one[0].id])
    return [*novel, *repeats]
