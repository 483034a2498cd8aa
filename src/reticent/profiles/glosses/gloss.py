"""Replaces the words that signal a fact or a change with English ones. Names, numbers and other words stay.

"Por fin nos mudamos a Gijón" becomes "we finally moved to Gijón". It is read by rules, and never shown or stored.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from reticent.profiles.glosses.glossary import HAN, WORD, Glossary, folded, glossary_for

_CODE = rf"[^\W{HAN}]"
# A German ordinal, then a number, code or address, then a word, and then any other character but a hyphen in a word.
_TOKEN = re.compile(
    rf"\d\d?\.(?= [JFMASOND])|(?=[-.a-zA-Z_]{{0,40}}[\d@])[$€£]?{_CODE}+(?:[-.,:/@]{_CODE}+)*"
    rf"|{WORD}|\n|(?!\b-\b)[^\s¡]"
)
_HAN = re.compile(f"[{HAN}]")
_PUNCTUATION = dict(zip("¿，、。！？：；„“”«»「」", ',,,.!?:;"""""""', strict=True))  # noqa: RUF001
_CASE_ENDING = re.compile(r"(?<=\w{3})(?:[аеиоуыэюяйь]{1,3}|[оеая][мвх]и?)$")
_SUBJECTS, _AUXILIARIES = ("I", "we"), ("am", "are", "have")
# English has these next to the subject. They are moved there from up to `_REACH` words away.
_ADVERBS = frozenset(("not", "no longer", "now", "just", "finally", "still", "also", "used to"))
_REACH = 3
# Russian and Chinese have no "am" before these.
_PREDICATES = frozenset(
    (
        "a",
        "an",
        "in",
        "vegetarian",
        "vegan",
        "allergic",
        "married",
        "divorced",
        "pregnant",
        "retired",
        "doctor",
    )
)
_CLAUSE_STARTS = frozenset(("and", "but", "because", "so", "that", "if", "when"))
_ASKING = frozenset(("what", "where", "who", "how", "why", "can"))
_BEFORE_NAME = frozenset(("in", "at", "to", "called"))
_RELATIONS = re.compile(
    "wife|husband|(?:girl|boy)?friend|daughter|son|children|mother|father|parents|sister|brother|colleague"
    "|neighbour|cousin|boss|dog|cat"
)


class _Piece(NamedTuple):
    text: str
    # Where it is in the original.
    start: int
    end: int
    is_english: bool = False
    # Whether it follows the piece before it without a space.
    is_attached: bool = False


@dataclass(frozen=True)
class Gloss:
    original: str
    text: str
    # For each piece, its start and end in the gloss, and those in the original. None if the text is the original.
    alignment: list[tuple[int, int, int, int]] | None = None

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        pieces = self.alignment or []
        inside = pieces[
            bisect_right(pieces, start, key=itemgetter(1)) : bisect_left(pieces, end, key=itemgetter(0))
        ]
        if not inside:
            return start, end
        return min(piece[2] for piece in inside), max(piece[3] for piece in inside)


def gloss(text: str) -> Gloss:
    """English, and any language without a table, is returned as it is."""
    glossary = glossary_for(text)
    if glossary is None:
        return Gloss(text, text)
    pieces = _with_names(_joined_han(_look_up(text, glossary)), glossary.name == "german")
    parts, alignment, length = [], [], 0
    for piece in (piece for clause in _clauses(pieces) for piece in _in_english_order(clause)):
        parts.append(piece.text if piece.is_attached or not length else f" {piece.text}")
        length += len(parts[-1])
        alignment.append((length - len(piece.text), length, piece.start, piece.end))
    return Gloss(text, "".join(parts), alignment)


def _look_up(text: str, glossary: Glossary) -> list[_Piece]:
    tokens = list(_TOKEN.finditer(text))
    words = [folded(token[0]) for token in tokens]
    pieces: list[_Piece] = []
    taken: set[int] = set()
    for at, token in enumerate(tokens):
        if at in taken:
            continue
        start, end = token.span()
        before = text[start - 1 : start]
        follows_sign = before == "\n" or (before.isascii() and before.strip() != "" and before in '"`<>*($')
        if not token[0][-1].isalnum() and not token[0][0].isalnum():
            if token[0] == "¿" and not (pieces and pieces[-1].text[0].isalnum()):
                continue
            sign = _PUNCTUATION.get(token[0], token[0])
            pieces.append(_Piece(sign, start, end, is_attached=before != " " or sign in "?!:,"))
        elif found := glossary.look_up(words, at):
            taken.update(found.places)
            end = tokens[found.places[-1]].end()
            english = [found.english] if found.english in _ADVERBS else found.english.split()
            english = [*found.head.split(), *english]
            pieces += [
                _Piece(word, start, end, True, follows_sign and not place)
                for place, word in enumerate(english)
            ]
            if not english and pieces and pieces[-1].text[0].isalnum():
                pieces[-1] = pieces[-1]._replace(end=max(end, pieces[-1].end))
        else:
            pieces.append(_Piece(_CASE_ENDING.sub("", token[0].rstrip(".")), start, end, False, follows_sign))
    return pieces


def _joined_han(pieces: list[_Piece]) -> list[_Piece]:
    """Chinese has no spaces. The characters between known words are a name after "in", and otherwise pairs."""
    joined: list[_Piece] = []
    for is_han, group in groupby(pieces, lambda piece: bool(_HAN.match(piece.text))):
        run = list(group)
        before = [piece.text for piece in joined[-2:]]
        if not is_han:
            joined += run
        elif before and (before[-1] in _BEFORE_NAME or before == ["name", "is"]):
            joined.append(_Piece("Xx" + "".join(piece.text for piece in run), run[0].start, run[-1].end))
        else:
            pairs = zip(run, run[1:] or run, strict=False)
            joined += [
                _Piece(one.text + other.text * (one != other), one.start, other.end) for one, other in pairs
            ]
    return joined


def _with_names(pieces: list[_Piece], capitalises_nouns: bool) -> list[_Piece]:
    """The rules know a name by a capital from A to Z, and a relative by "my"."""
    result: list[_Piece] = []
    for piece in pieces:
        text, before = piece.text, result[-1].text if result else "."
        if piece.is_english and _RELATIONS.fullmatch(text):
            if before in _SUBJECTS:
                result[-1] = result[-1]._replace(text="my")
            elif before in ".!?,\n":
                result.append(piece._replace(text="my"))
        elif capitalises_nouns and before in ("the", "a", "my", "our", "new") and text not in _SUBJECTS:
            text = text.lower()
        elif text[0].isupper() and not text[0].isascii():
            text = text.lower() if before in ".!?\n" else f"X{text.lower()}"
        elif text == "in" and before == "moved":
            text = "to"
        elif text in ("a", "an") and before == "a":
            result.pop()
        result.append(piece._replace(text=text))
    return result


def _clauses(pieces: list[_Piece]) -> list[list[_Piece]]:
    clauses: list[list[_Piece]] = [[]]
    for piece in pieces:
        clauses[-1].append(piece)
        if piece.text in _CLAUSE_STARTS or not piece.text[0].isalnum():
            clauses.append([])
    return clauses


def _in_english_order(clause: list[_Piece]) -> list[_Piece]:
    """Turn "not I eat I" into "I do not eat": a verb's gloss has the subject, which the text may state as well."""
    first = next((at for at, piece in enumerate(clause) if piece.text in _SUBJECTS), None)
    if first is None:
        return clause
    subject, near = clause[first], range(max(first - _REACH, 0), min(first + _REACH + 2, len(clause)))
    adverbs = [at for at in near if clause[at].text in _ADVERBS]
    repeats = [at for at in near if clause[at].text in _SUBJECTS]
    subject = subject._replace(end=max(clause[at].end for at in repeats))
    rest = [piece for at, piece in enumerate(clause) if at > first and at not in adverbs + repeats]
    lead = [piece for at, piece in enumerate(clause[:first]) if at not in adverbs]
    if rest and rest[0].text in _PREDICATES:
        rest.insert(0, subject._replace(text="am" if subject.text == "I" else "are", is_attached=False))
    verbs = rest[:1] if rest and rest[0].text in _AUXILIARIES else []
    moved = [clause[at] for at in adverbs]
    if not verbs:
        moved = [piece._replace(text="do not") if piece.text == "not" else piece for piece in moved]
    if any(piece.text == "used to" for piece in moved):
        moved, verbs = [piece for piece in moved if piece.text == "used to"], []
    # A question may have the word order of a statement, and only its mark tells them apart.
    if not lead and clause[-1].text == "?" and _ASKING.isdisjoint(piece.text for piece in rest):
        lead = [subject._replace(text="do")]
        subject = subject._replace(is_attached=False)
    return [*lead, subject, *verbs, *moved, *rest[len(verbs) :]]
