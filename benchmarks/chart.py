"""Draws docs/benchmarks.svg from the figures of `versus`."""

from typing import Any

_LABELS = {"reticent": "Reticent", "langgraph": "LangGraph", "mem0": "mem0"}
_STYLE = (
    "text{font:14px system-ui,sans-serif;fill:#24292f}.title{font-weight:600}"
    "rect{fill:#9aa5b1}.reticent{fill:#1f7a68}.page{fill:#fff}"
)


def svg(figures: dict[str, Any]) -> str:
    panels = (
        (
            "Evidence recall@10 (higher is better)",
            "{:.2f}",
            {n: f["recall_at_10"] for n, f in figures.items()},
        ),
        (
            "Median recall (lower is better)",
            "{:.1f} ms",
            {n: f["recall"]["median_ms"] for n, f in figures.items()},
        ),
    )
    height = 52 + 30 * len(figures)
    shapes = [f'<rect class="page" width="760" height="{height}" rx="6"/>']
    for column, (title, layout, values) in enumerate(panels):
        left = 16 + 380 * column
        shapes.append(f'<text class="title" x="{left}" y="26">{title}</text>')
        for row, (name, value) in enumerate(values.items()):
            top, width = 42 + 30 * row, round(200 * value / max(values.values()))
            shapes += [
                f'<text x="{left}" y="{top + 15}">{_LABELS[name]}</text>',
                f'<rect class="{name}" x="{left + 86}" y="{top}" width="{width}" height="20" rx="2"/>',
                f'<text x="{left + 92 + width}" y="{top + 15}">{layout.format(value)}</text>',
            ]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" width="760" role="img">'
    return "\n".join([opening, f"<style>{_STYLE}</style>", *shapes, "</svg>\n"])
