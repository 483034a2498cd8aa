"""Plain text for Telegram's rich messages, polls and checklists, from the Bot API or from a desktop export."""

from typing import Any

# The fields that hold words, in reading order. Going by fields keeps the words of block types added later.
_INLINE = ("text", "alternative_text", "expression", "source", "formula", "button")
_BEFORE = ("title", "summary", "author")
_CHILDREN = ("blocks", "block", "items", "buttons")
_AFTER = ("caption", "credit")
# Without these marks, "10³" would read 103, and struck words would read as if they still held.
_MARKS = {"strikethrough": ("~~", "~~"), "superscript": ("^", ""), "subscript": ("_", "")}
# Far deeper than Telegram allows, and well within Python's stack.
_MAX_DEPTH = 100


def rich_text(message: object) -> str:
    """Return a `rich_message` with one line for each block, list item or table row."""
    return "\n".join(_lines(message, 0))


def list_text(value: object) -> str:
    """Return a poll's question or a checklist's title, and then its entries."""
    if not isinstance(value, dict):
        return ""
    entries = value.get("answers") or value.get("options") or value.get("tasks")
    lines = [value.get("question") or value.get("title"), *_as_list(entries)]
    return "\n- ".join(filter(None, (_inline(line, 0) for line in lines)))


def _lines(block: object, depth: int) -> list[str]:
    if depth > _MAX_DEPTH:
        return []
    if isinstance(block, list):
        return [line for child in block for line in _lines(child, depth + 1)]
    if not isinstance(block, dict):
        return [block] if isinstance(block, str) and block.strip() else []
    lines = [*(_inline(block.get(name), depth) for name in _BEFORE), _inline(block, depth)]
    for row in _as_list(block.get("rows") or block.get("cells")):
        cells = _as_list(row.get("cells") if isinstance(row, dict) else row)
        lines.append(" | ".join(_inline(cell, depth) for cell in cells))
    for name in _CHILDREN:
        lines += _lines(block.get(name), depth + 1)
    for name in _AFTER:
        # A medium's caption has no type, and has a credit of its own.
        part = block.get(name)
        is_block = isinstance(part, dict) and "type" not in part
        lines += _lines(part, depth + 1) if is_block else [_inline(part, depth)]
    lines = [line for line in lines if line.strip()]
    if lines and (label := _label(block)):
        lines[0] = f"{label} {lines[0]}"
    return lines


def _label(item: dict[str, Any]) -> str:
    state = item.get("task_state")
    if item.get("has_checkbox") or state in ("checked", "unchecked"):
        return "[x]" if item.get("is_checked") or state == "checked" else "[ ]"
    label = item.get("label") or item.get("num")
    return label if isinstance(label, str) else "-" if state else ""


def _inline(node: object, depth: int) -> str:
    if isinstance(node, str):
        return node
    if depth > _MAX_DEPTH:
        return ""
    if isinstance(node, list):
        return "".join(_inline(child, depth + 1) for child in node)
    if not isinstance(node, dict):
        return ""
    words = "".join(_inline(node.get(name), depth + 1) for name in _INLINE)
    if not words:
        return ""
    address = node.get("url") or node.get("href")
    if isinstance(address, str) and address != words:
        return f"{words} ({address})"
    kind = node.get("type")
    before, after = _MARKS.get(kind, ("", "")) if isinstance(kind, str) else ("", "")
    return f"{before}{words}{after}"


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
