"""Asks before a change to the directory opens memories to someone, or closes them."""

from typing import Any

from reticent.core.client import invoke
from reticent.dashboard.visit import Visit
from reticent.diagnostics.access_previews import preview_change


def confirm_effect(visit: Visit, kind: str, id: str, *sentences: str, **change: Any) -> None:
    """`sentences` say what else the change does. With any of them, the viewer is always asked."""
    effect = invoke(visit.store, preview_change, kind=kind, id=id, **change)
    people_by_change: dict[int, list[str]] = {}
    for user, count in sorted(effect.changes.items(), key=lambda pair: -pair[1]):
        people_by_change.setdefault(count, []).append(user)
    if sentences or people_by_change or effect.warnings:
        visit.confirm("people/effect.html", sentences=sentences, effect=effect, changes=people_by_change)
