"""The room: what the assistant could say to some people, and what it withholds from them."""

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.diagnostics import rooms
from reticent.diagnostics.room_models import MATCHES

router = page_router("room")


@router.get("")
def room(visit: Visit) -> Response:
    room = visit.run(
        rooms.describe_room,
        **{name: visit.param(name) for name in ("chat", "project", "agent")},
        guests=list(dict.fromkeys(filter(None, visit.request.query_params.getlist("with")))),
        all_projects=True,
        stranger=visit.param("stranger") == "1",
    )
    question = (visit.param("q") or "").strip()
    return visit.render(
        "room/room.html",
        room=room,
        guests=[person.id for person in room.others if person.is_guest],
        question=question,
        preview=visit.run(rooms.preview_room, room=room, question=question) if question else None,
        matches=MATCHES,
    )
