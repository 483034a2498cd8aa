"""Memories: finding, reading, changing and uploading them."""

from fastapi import APIRouter

from reticent.dashboard.pages.memories import adding, finding, forgetting, imports, one

router = APIRouter(include_in_schema=False)
for _part in (finding, one, forgetting, adding, imports):
    router.include_router(_part.router)
