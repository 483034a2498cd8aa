"""Routes that list, narrow and forget whole imports. The upload is in `files`."""

from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import InQuery, Items, PathId, Scoped
from reticent.model.imports import Import, Narrowing

router = guarded_router("documents")


class NarrowImportRequest(Scoped, Narrowing):
    pass


@router.get("/imports")
def list_imports(store: Store, query: InQuery[Scoped]) -> Items[Import]:
    return Items(query.scope(store).imports())


@router.post("/imports/{id}/narrow")
def narrow_import(store: Store, id: PathId, body: NarrowImportRequest) -> dict[str, int]:
    """Give an import's memories at most this `visibility`, and add these `tags`."""
    return {"memories": body.scope(store).narrow_import(id, **body.arguments())}


@router.delete("/imports/{id}")
def forget_import(store: Store, id: PathId, query: InQuery[Scoped]) -> dict[str, int]:
    return {"memories": query.scope(store).forget_import(id)}


@router.post("/imports/{id}/restore")
def restore_import(store: Store, id: PathId, body: Scoped) -> dict[str, int]:
    return {"memories": body.scope(store).restore_import(id)}
