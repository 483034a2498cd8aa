"""What a Word paragraph is, by its own properties and those of its style."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml.etree import _Element as Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

# Word stores its own styles' names in English. Other programs, and older templates, do not.
_HEADING = re.compile(
    r"(?:heading|[üu]?berschrift|titre|t[íi]?tulo|titolo|kop|rubrik|overskrift|otsikko|nagłówek|nadpis"
    r"|başlık|заголовок|見出し|标题|標題|제목) ?([1-9])"  # noqa: RUF001
)
_CONTENTS = re.compile(r"(?:toc|contents|verzeichnis) ?(?:[1-9]|heading)|table of figures")
_ROMAN = ((100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i"))


def value(element: Element | None, *path: str) -> str | None:
    found = None if element is None else element.find("/".join(W + name for name in path))
    return None if found is None else found.get(W + "val", "true")


def is_on(element: Element | None, *path: str) -> bool:
    return value(element, *path) in ("true", "1", "on")


class Styles:
    def __init__(self, styles: Element, numbering: Element | None) -> None:
        self._styles = {style.get(W + "styleId"): style for style in styles.iter(W + "style")}
        self._lists: dict[str | None, Element] = {}
        self._shapes: dict[str | None, Element] = {}
        if numbering is not None:
            self._lists = {item.get(W + "numId"): item for item in numbering.iter(W + "num")}
            self._shapes = {item.get(W + "abstractNumId"): item for item in numbering.iter(W + "abstractNum")}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str | None, int]] = set()

    def heading_level(self, paragraph: Element) -> int | None:
        for holder in self._style_chain(paragraph):
            if level := value(holder, "pPr", "outlineLvl"):
                # 9 means body text.
                return int(level) + 1 if int(level) < 9 else None
            if named := _HEADING.fullmatch(_name(holder)):
                return int(named[1])
            if _name(holder) == "title":
                return 1
        return None

    def is_contents(self, paragraph: Element) -> bool:
        return bool(_CONTENTS.fullmatch(_name(self._styles.get(value(paragraph, "pPr", "pStyle")))))

    def label(self, paragraph: Element) -> str:
        """Count a list's item, and return its bullet or number: a contract cites its clauses by them."""
        list_id = self._inherited(paragraph, "numPr", "numId")
        depth = int(self._inherited(paragraph, "numPr", "ilvl") or 0)
        if (own := self._lists.get(list_id)) is None:
            return ""
        shape_id = value(own, "abstractNumId")
        holders = (holder for holder in (self._shapes.get(shape_id), own) if holder is not None)
        levels = {int(lvl.get(W + "ilvl", 0)): lvl for holder in holders for lvl in holder.iter(W + "lvl")}
        if value(levels.get(depth), "numFmt") in (None, "bullet"):
            return "- "
        counts = self._counts[shape_id]
        counts[depth] = counts[depth] + 1 if depth in counts else int(value(levels[depth], "start") or 1)
        restart = value(own.find(f"{W}lvlOverride[@{W}ilvl='{depth}']"), "startOverride")
        if restart and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counts[depth] = int(restart)
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]

        def format_level(place: re.Match[str]) -> str:
            level = levels.get(at := int(place[1]) - 1)
            return _format_number(
                counts.get(at, int(value(level, "start") or 1)), value(level, "numFmt") or ""
            )

        label = re.sub(r"%(\d)", format_level, value(levels[depth], "lvlText") or "")
        return label and label + " "

    def _inherited(self, paragraph: Element, *path: str) -> str | None:
        return next(
            filter(None, (value(holder, "pPr", *path) for holder in self._style_chain(paragraph))), None
        )

    def _style_chain(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name, seen = value(paragraph, "pPr", "pStyle"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _name(style: Element | None) -> str:
    return (value(style, "name") or "").lower()


def _format_number(number: int, form: str) -> str:
    text = str(number)
    if form.endswith("Letter") and 0 < number < 400:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < number < 400:
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
