"""What a Word paragraph is, by its own properties and those of its style."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml.etree import _Element as Element

from reticent.documents.readers.inline import list_number

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ON = ("true", "1", "on")

# Word stores its own styles' names in English. Other programs, and older templates, do not.
_HEADING = re.compile(
    r"(?:heading|[üu]?berschrift|titre|t[íi]?tulo|titolo|kop|rubrik|overskrift|otsikko|nagłówek|nadpis"
    r"|başlık|заголовок|見出し|标题|標題|제목) ?([1-9])"  # noqa: RUF001
)
_CONTENTS = re.compile(r"(?:toc|contents|verzeichnis) ?(?:[1-9]|heading)|table of figures")


def value(element: Element | None, *path: str) -> str | None:
    for name in path:
        element = None if element is None else next(element.iterchildren(W + name), None)
    return None if element is None else element.get(W + "val", "true")


def is_on(element: Element | None, *path: str) -> bool:
    return value(element, *path) in ON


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
        self._run_properties: dict[tuple[str | None, str | None, str], str | None] = {}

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

    def run_property(self, run: Element, paragraph: Element, name: str) -> str | None:
        """A run's own setting, or else that of its character style or its paragraph's style."""
        if (own := value(run, "rPr", name)) is not None:
            return own
        key = (value(run, "rPr", "rStyle"), value(paragraph, "pPr", "pStyle"), name)
        if key not in self._run_properties:
            holders = (*self._based_on(key[0]), *self._based_on(key[1]))
            self._run_properties[key] = next(filter(None, (value(one, "rPr", name) for one in holders)), None)
        return self._run_properties[key]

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
            return list_number(counts.get(at, int(value(level, "start") or 1)), value(level, "numFmt") or "")

        label = re.sub(r"%(\d)", format_level, value(levels[depth], "lvlText") or "")
        return label and label + " "

    def _inherited(self, paragraph: Element, *path: str) -> str | None:
        return next(
            filter(None, (value(holder, "pPr", *path) for holder in self._style_chain(paragraph))), None
        )

    def _style_chain(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        yield from self._based_on(value(paragraph, "pPr", "pStyle"))

    def _based_on(self, name: str | None) -> Iterator[Element]:
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def _name(style: Element | None) -> str:
    return (value(style, "name") or "").lower()
