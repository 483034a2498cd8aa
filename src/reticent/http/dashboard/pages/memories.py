from reticent.http.dashboard.guard import page_router

router = page_router("memories")
