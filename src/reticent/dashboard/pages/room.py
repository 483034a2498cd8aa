"""The room: what the assistant could say to some people, and what it keeps from them."""

from fastapi import Response

from reticent.dashboard.guard import Visit, page_router
from reticent.diagnostics import rooms
from reticent.diagnostics.room_models import RoomRequest

router = page_router("room")


@router.get("")
def room(visit: Visit) -> Response:
    wanted = RoomRequest.of(
        {
            "user": visit.user,
            **{name: visit.param(name) for name in ("chat", "project", "agent")},
            "guests": list(dict.fromkeys(filter(None, visit.request.query_params.getlist("with")))),
            "stranger": visit.param("stranger") == "1",
        }
    )
    gathered, question = rooms.gathered(visit.store, wanted), (visit.param("q") or "").strip()
    return visit.render(
        "room/room.html",
        room=gathered,
        guests=[person.id for person in gathered.others if person.is_guest],
        question=question,
        preview=rooms.preview(visit.store, gathered, question) if question else None,
        matches=rooms.MATCHES,
    )
