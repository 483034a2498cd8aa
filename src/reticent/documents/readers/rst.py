"""reStructuredText, with Sphinx's directives and roles read for their text."""

import re
import sys
import textwrap
from collections.abc import Iterator

from docutils import nodes
from docutils.core import publish_doctree

from reticent.documents.readers import inline
from reticent.documents.readers.blocks import Block, Heading, Omission, Passage, Title
from reticent.documents.readers.grids import Cell, place, table
from reticent.errors import InvalidInput
from reticent.files.source import Source

_SETTINGS = {
    # A docutils.conf in the working folder could otherwise turn file insertion back on.
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": sys.maxsize,
    # What docutils cannot parse stays in the tree, inside its messages.
    "report_level": 1,
    "halt_level": 5,
    "warning_stream": False,
}
_DIRECTIVE = re.compile(r"\s*\.\. ([\w:.+-]+?) ?::(?!\S)(.*)")
_ROLE = re.compile(r":[\w:.+-]+:`[~!]?(.*?)(?:\s+<[^<>]*>)?`", re.DOTALL)
_INSERTING = ("include", "literalinclude", "raw")
_VERBATIM = (
    "code",
    "code-block",
    "sourcecode",
    "doctest",
    "testcode",
    "testoutput",
    "math",
    "ipython",
    "mermaid",
)
_INVISIBLE = (nodes.comment, nodes.substitution_definition, nodes.target, nodes.pending)


def blocks(source: Source) -> Iterator[Block]:
    with source.text() as stream:
        document = _parse(stream.read())
    if document.get("title"):
        yield Title(document["title"])
    yield from _children(document, 0)


def _parse(text: str) -> nodes.document:
    try:
        document: nodes.document = publish_doctree(text, settings_overrides=_SETTINGS)
    except (AssertionError, AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise InvalidInput("The reStructuredText cannot be parsed. Fix it, or save it as .txt.") from error
    return document


def _children(parent: nodes.Element, level: int) -> Iterator[Block]:
    for node in parent.children:
        if isinstance(node, _INVISIBLE) or not isinstance(node, nodes.Element):
            continue
        if isinstance(node, nodes.system_message):
            yield from _unparsed(node, level)
        elif isinstance(node, nodes.section):
            if "system-messages" not in node["classes"]:
                yield from _children(node, level + 1)
        elif isinstance(node, nodes.title) and isinstance(parent, nodes.section):
            yield Heading(level, _text(node))
        elif isinstance(node, nodes.tgroup):
            yield from _table(node)
        elif isinstance(node, nodes.TextElement | nodes.image):
            yield Passage(_text(node))
        elif isinstance(node, nodes.field | nodes.definition_list_item | nodes.option_list_item):
            yield from _with_prefix(f"{_text(node[0])}: ", nodes.container("", *node.children[1:]), level)
        else:
            yield from _with_prefix(_marker(node, parent), node, level)


def _marker(node: nodes.Element, parent: nodes.Element) -> str:
    if isinstance(parent, nodes.enumerated_list):
        return f"{parent.get('start', 1) + parent.index(node)}. "
    if isinstance(node, nodes.Admonition) and not isinstance(node, nodes.admonition):
        return f"{node.tagname.capitalize()}: "
    return "- " if isinstance(node, nodes.list_item) else ""


def _with_prefix(lead: str, node: nodes.Element, level: int) -> Iterator[Block]:
    for block in _children(node, level):
        if lead and isinstance(block, Passage):
            yield Passage(lead + block.text)
        else:
            yield from (Passage(lead), block) if lead else (block,)
        lead = ""
    if lead:
        yield Passage(lead)


def _unparsed(message: nodes.system_message, level: int) -> Iterator[Block]:
    for literal in message.findall(nodes.literal_block):
        first, _, rest = literal.astext().partition("\n")
        if not (directive := _DIRECTIVE.match(first)):
            # A mere warning quotes text that is in the tree as well.
            if message["level"] > 2:
                yield Passage(literal.astext())
            continue
        name, argument, body = directive[1].lower(), directive[2].strip(), textwrap.dedent(rest)
        if name in _INSERTING or (name == "csv-table" and re.search(r"(?m)^:(file|url):", body)):
            yield Omission(f"A '{name}' directive was left out: other files and raw markup are not read.")
        elif name in _VERBATIM:
            yield Passage(body)
        else:
            yield Passage(f"{name}: {_ROLE.sub(_role_text, argument)}" if argument else f"{name}:")
            yield from _children(_parse(body), level)


def _table(group: nodes.tgroup) -> Iterator[Block]:
    rows = [
        [
            Cell(
                _text(e),
                isinstance(part, nodes.thead),
                False,
                e.get("morecols", 0) + 1,
                e.get("morerows", 0) + 1,
            )
            for e in row.children
            if isinstance(e, nodes.entry)
        ]
        for part in group.children
        for row in part.children
    ]
    return table(place(rows), expects_header=False)


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.problematic):
        return _ROLE.sub(_role_text, node.astext())
    if isinstance(node, nodes.system_message):
        return " ".join(block.text for block in _unparsed(node, 0) if isinstance(block, Passage))
    if isinstance(node, nodes.Text | nodes.image):
        return node.astext()
    gap = "" if isinstance(node, nodes.TextElement | nodes.option) else " "
    parts = (_text(child) for child in node.children if not isinstance(child, nodes.comment))
    text = gap.join(parts)
    if isinstance(node, nodes.option_argument):
        return f"{node.get('delimiter', ' ')}{text}"
    if isinstance(node, nodes.superscript | nodes.subscript):
        return inline.shifted(text, node.tagname)
    if isinstance(node, nodes.footnote_reference | nodes.citation_reference):
        return f"[{text}]"
    text = inline.plain(text)
    return text.replace("\n", " ") if isinstance(node, nodes.paragraph) else text


def _role_text(role: re.Match[str]) -> str:
    return role[1]
