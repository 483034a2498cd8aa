"""Memories: finding, reading, changing and uploading them."""

from fastapi import APIRouter

from reticent.dashboard.pages.memories import adding, detail, forgetting, imports, listing, readers

router = APIRouter(include_in_schema=False)
for _module in (listing, detail, forgetting, adding, imports, readers):
    router.include_router(_module.router)
