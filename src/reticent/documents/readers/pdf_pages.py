"""Makes a PDF page's lines of text as a person sees them: filled in, and without what is struck out."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from reticent.documents.readers import inline
from reticent.documents.readers.pdf_words import Box, Content, Word

# Letters turned into outlines take thousands of strokes, and a border takes few.
_STROKES_OF_A_PICTURE = 500
_MAX_BLACKOUTS = 500
_HIDDEN = 2 | 32
_PUSH_BUTTON, _PASSWORD = 1 << 16, 1 << 13
_BLANK = re.compile(r"_{3,}|\.{4,}")


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """`down` is the baseline's distance from the top of the page. It and `size` are in points."""

    text: str
    down: float
    size: float
    words: list[Word]


@dataclass(frozen=True, slots=True)
class Page:
    """`unread` names the kinds of content on it that are not text."""

    number: int
    height: float
    lines: list[Line]
    pictured: bool
    rules: list[Box] = field(default_factory=list)
    unread: tuple[str, ...] = ()


def build(content: Content, annotations: list[Any], number: int) -> Page:
    """`annotations` are the page's, as pypdf's dictionaries."""
    shown = [one for one in annotations if not int(one.get("/F", 0)) & _HIDDEN and "/Rect" in one]
    is_cropped = _crop(content)
    is_blacked_out = _black_out(content)
    words, rules = _without_struck(content, [box for one in shown for box in _strikes(one, content)])
    letters = Counter(letter for word in words for letter, _ in word.letters)
    if letters["\ufffd"] * 3 > letters.total():
        # Its fonts do not say which letters they draw, so it is no better than a scan.
        return Page(number, content.height, [], pictured=True)
    for annotation in shown:
        if text := _typed_text(annotation):
            _fill_in(words, text, annotation, content)
    for order, word in enumerate(words):
        word.order = order
    unread = {
        "blacked-out words": is_blacked_out,
        "words outside the page's edges": is_cropped,
        "pictures": content.picture_share > 0.1,
        "comments": any(
            one.get("/Contents") and one.get("/Subtype") not in ("/Link", "/Widget", "/FreeText")
            for one in shown
        ),
        "letters that their font does not name": letters["\ufffd"] * 20 > letters.total(),
    }
    # A label that is turned on its side comes after the text, so that it splits no sentence.
    found = [
        line
        for _, group in groupby(sorted(words, key=lambda w: w.turn != content.turn), lambda w: w.turn)
        for line in lines(group)
    ]
    pictured = content.picture_share > 0 or content.segments > _STROKES_OF_A_PICTURE
    return Page(
        number, content.height, found, pictured, rules, tuple(kind for kind in unread if unread[kind])
    )


def lines(words: Iterable[Word]) -> Iterator[Line]:
    """Group consecutive words by their baseline."""
    group: list[Word] = []
    main = None
    for word in words:
        if main and abs(word.down - main.down) > 0.55 * max(word.size, main.size):
            yield _line(group)
            group, main = [], None
        group.append(word)
        main = main if main and (main.size >= word.size) else word
    if group:
        yield _line(group)


def _line(words: list[Word]) -> Line:
    weights: Counter[tuple[float, float]] = Counter()
    text, base = "", max(words[:2], key=lambda word: word.size)
    for word in words:
        rise = (base.down - word.down) / base.size
        is_shifted = (
            word is not base and word.size < 0.9 * base.size and word.left - base.right < 4 * base.size
        )
        position = None
        if rise > 0.2 and (
            is_shifted or (not word.spaced and len(word.letters) < 4 and word.size <= base.size)
        ):
            position = "superscript"
        elif is_shifted and rise < -0.1 and not word.spaced:
            position = "subscript"
        else:
            base = word
            weights[word.down, word.size] += len(word.letters)
        text += " " * word.spaced + inline.shifted(word.text, position)
    down, size = weights.most_common(1)[0][0] if weights else (base.down, base.size)
    return Line(inline.plain(text).strip(), down, size, words)


def _crop(content: Content) -> bool:
    """Remove the words that lie wholly off the page, and return whether there were any."""
    sizes = [
        content.point(*content.bounds[:2], turn) + content.point(*content.bounds[2:], turn)
        for turn in range(4)
    ]
    count = len(content.words)
    content.words = [
        word
        for word in content.words
        if word.right > 0
        and word.left < max(sizes[word.turn][::2])
        and 0 < word.down < max(sizes[word.turn][1::2]) + word.size
    ]
    return len(content.words) < count


def _black_out(content: Content) -> bool:
    """Replace the letters that a black box was painted over, and return whether there were any."""
    found = False
    boxes = [(box, layers) for box, layers in content.blackouts if box.bottom - box.top > 4][:_MAX_BLACKOUTS]
    for word in content.words if boxes else ():
        over = [
            box
            for box, layers in boxes
            if box.top < word.down - 0.55 * word.size
            and box.bottom > word.down - 0.1 * word.size
            and word.turn == content.turn
            and content.layers.get(word.drawn_by, layers) < layers
        ]
        marked = [(any(box.left < one[1] < box.right for box in over), one) for one in word.letters]
        parts = [(is_covered, [one for _, one in run]) for is_covered, run in groupby(marked, itemgetter(0))]
        found |= any(is_covered for is_covered, _ in parts)
        word.letters = [
            one for is_covered, run in parts for one in ([("█", run[0][1])] if is_covered else run)
        ]
    return found


def _strikes(annotation: Any, content: Content) -> Iterator[Box]:
    if annotation.get("/Subtype") != "/StrikeOut":
        return
    corners = [
        float(value) for value in annotation["/QuadPoints" if "/QuadPoints" in annotation else "/Rect"]
    ]
    for start in range(0, len(corners) - 3, 8):
        across, up = corners[start : start + 8 : 2], corners[start + 1 : start + 8 : 2]
        yield content.box(min(across), min(up), max(across), max(up))


def _without_struck(content: Content, marked: list[Box]) -> tuple[list[Word], list[Box]]:
    """Return the words that remain, and the rules that strike nothing."""
    upright = sorted(
        (word for word in content.words if word.turn == content.turn), key=lambda word: word.down
    )
    downs = [word.down for word in upright]
    struck: dict[Word, list[Box]] = {}
    rules = []
    for rule in (*content.rules, *marked):
        level, length = (rule.top + rule.bottom) / 2, rule.right - rule.left
        low, high = (0, 0.7) if rule in marked else (0.15, 0.48)
        crossed = [
            word
            for word in upright[bisect_left(downs, level) : bisect_left(downs, level + 24)]
            if low < (word.down - level) / word.size < high
            and word.left < rule.right
            and word.right > rule.left
        ]
        # A chart's or a table's line runs on past any text that it crosses.
        covered = sum(
            min(word.right + word.size / 3, rule.right) - max(word.left, rule.left) for word in crossed
        )
        if crossed and (rule in marked or (covered > 0.75 * length and length > rule.bottom - rule.top)):
            for word in crossed:
                struck.setdefault(word, []).append(rule)
        elif rule not in marked:
            rules.append(rule)
    words, spaced = [], False
    for word in content.words:
        boxes = struck.get(word, ())
        letters = [one for one in word.letters if not any(box.left < one[1] < box.right for box in boxes)]
        if letters:
            words.append(
                replace(word, letters=letters, spaced=word.spaced or spaced) if boxes or spaced else word
            )
        spaced = not letters
    return words, rules


def _inherited(widget: Any, key: str) -> Any:
    for _ in range(20):
        if key in widget or "/Parent" not in widget:
            break
        widget = widget["/Parent"]
    return widget[key] if key in widget else None  # noqa: SIM401 (pypdf's get does not follow references)


def _typed_text(annotation: Any) -> str:
    if annotation.get("/Subtype") == "/FreeText":
        return " ".join(str(_inherited(annotation, "/Contents") or "").split())
    kind, value = _inherited(annotation, "/FT"), _inherited(annotation, "/V")
    if annotation.get("/Subtype") != "/Widget" or int(_inherited(annotation, "/Ff") or 0) & (
        _PUSH_BUTTON | _PASSWORD
    ):
        return ""
    if kind == "/Btn":
        return inline.checkbox(annotation.get("/AS", value) not in (None, "/Off", "Off", "", "/"))
    # A list stores a code for what it shows.
    options = (option.get_object() for option in _inherited(annotation, "/Opt") or ())
    shown = {option[0]: option[-1] for option in options if isinstance(option, list) and option}
    values = (
        shown.get(one, one) for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)
    )
    return " ".join(", ".join(map(str, values)).split())


def _fill_in(words: list[Word], text: str, annotation: Any, content: Content) -> None:
    """Put a field's value next to its printed label. With no such label, the field's own name is used."""
    box = content.box(*map(float, annotation["/Rect"]))
    level = [word for word in words if box.top < word.down - 0.3 * word.size < box.bottom]
    for blank in level:
        if _BLANK.search(blank.text) and blank.left < box.right and blank.right > box.left:
            blank.letters = [one for one in blank.letters if one[0] not in "_."]
            blank.right = max((at + blank.size / 4 for _, at in blank.letters), default=blank.left)
    words[:] = [word for word in words if word.letters]
    before = [word for word in level if word.letters and word.left < box.left and box.left - word.right < 200]
    after = [word for word in level if word.letters and -2 < word.left - box.right < 2 * word.size]
    above = [w for w in words if -w.size < box.top - w.down < w.size and box.left - 9 < w.left < box.right]
    is_box = _inherited(annotation, "/FT") == "/Btn"
    if is_box and after:
        label = min(after, key=lambda word: word.left)
        at, label.spaced = words.index(label), True
    elif beside := [
        word for word in before if not above or word.text.endswith(":") or box.left - word.right < 9
    ]:
        label = max(before if not above else beside, key=lambda word: (round(-word.down / 4), word.right))
        at = words.index(label) + 1
    elif above:
        label = max(above, key=lambda word: (round(word.down), word.right))
        at, box = words.index(label) + 1, box._replace(left=label.right + 2)
        label.letters += [(":", label.right)] * (not label.text.endswith((":", "?")))
    else:
        name = annotation.get("/Subtype") == "/Widget" and (
            _inherited(annotation, "/TU") or _inherited(annotation, "/T")
        )
        text = f"{name}: {text}" if name else text
        label = Word([], box.left, box.left, box.bottom - 3, 10)
        at = next((index for index, word in enumerate(words) if word.down > box.bottom), len(words))
    right = min(box.right, box.left + len(text) * label.size / 2)
    words.insert(
        at,
        Word(
            [(text, box.left)], box.left, max(right, box.left + 1), label.down, label.size, turn=content.turn
        ),
    )
