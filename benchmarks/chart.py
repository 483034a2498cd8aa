"""Draws docs/benchmarks.svg from the figures of `versus`."""

from collections.abc import Callable
from typing import Any

from benchmarks.peers import SYSTEMS

_WIDTH, _LABEL_WIDTH, _PANEL_WIDTH, _LONGEST_BAR = 860, 184, 218, 136
_STYLE = (
    "text{font:14px system-ui,sans-serif;fill:#24292f}.title{font-weight:600}.note{font-size:12px;fill:#57606a}"
    "rect{fill:#9aa5b1}.reticent{fill:#1f7a68}.page{fill:#fff}"
)
# Each panel's title, the note below it, the format of its values, and how to read one from a system's figures.
_PANELS: tuple[tuple[str, str, str, Callable[[dict[str, Any]], float]], ...] = (
    (
        "Evidence in the prompt",
        "within {tokens:,.0f} tokens on average",
        "{:.2f}",
        lambda f: f["evidence_in_prompt"],
    ),
    ("Evidence in the top ten", "higher is better", "{:.2f}", lambda f: f["recall_at_10"]),
    ("Median time of a recall", "lower is better", "{:,.1f} ms", lambda f: f["recall"]["median_ms"]),
)


def svg(figures: dict[str, Any]) -> str:
    height = 66 + 30 * len(figures)
    tops = {name: 58 + 30 * row for row, name in enumerate(figures)}
    shapes = [f'<rect class="page" width="{_WIDTH}" height="{height}" rx="6"/>']
    shapes += [f'<text x="16" y="{top + 15}">{SYSTEMS[name].label}</text>' for name, top in tops.items()]
    for column, (title, note, layout, read) in enumerate(_PANELS):
        left = _LABEL_WIDTH + _PANEL_WIDTH * column
        note = note.format(tokens=figures["reticent"]["prompt_tokens"])
        shapes += [
            f'<text class="title" x="{left}" y="26">{title}</text>',
            f'<text class="note" x="{left}" y="44">{note}</text>',
        ]
        largest = max(map(read, figures.values())) or 1
        for name, top in tops.items():
            value = read(figures[name])
            width = max(1, round(_LONGEST_BAR * value / largest))
            style = ' class="reticent"' if name == "reticent" else ""
            shapes += [
                f'<rect{style} x="{left}" y="{top}" width="{width}" height="20" rx="2"/>',
                f'<text x="{left + 6 + width}" y="{top + 15}">{layout.format(value)}</text>',
            ]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" role="img">'
    return "\n".join([opening, f"<style>{_STYLE}</style>", *shapes, "</svg>\n"])
