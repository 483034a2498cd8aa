"""Routes for prompts, answers, templates, prices and costs."""

from collections.abc import Generator

from fastapi import Response

from reticent.answers import operations
from reticent.answers.exchange import AnswerStream
from reticent.answers.models import (
    Answer,
    AskRequest,
    Template,
)
from reticent.core.fields import Flag, Text, Version
from reticent.core.prices import Cost, CostQuery, Price, PriceFields
from reticent.core.validation import Input
from reticent.errors import ReticentError
from reticent.http.events import error_event, event, event_stream
from reticent.http.guard import Store, guarded_router, serves
from reticent.http.shapes import InQuery, Items, PathId, Scoped, as_json
from reticent.search.hits import with_plain_hits

router = guarded_router("answers")


class ScopedAskRequest(Scoped, AskRequest):
    stream: Flag = False


class TemplateText(Input):
    text: Text


class WhichVersion(Input):
    version: Version | None = None


@router.post("/ask", response_model=Answer)
@serves(operations.ask)
def ask(store: Store, body: ScopedAskRequest) -> Response:
    """Have a model answer, and store both turns.

    With `stream`, the answer comes as server-sent events: `{"text"}` for each piece, then an event `answer`.
    """
    answer = body.scope(store).ask(**body.arguments())
    return (
        event_stream(_pieces(answer))
        if isinstance(answer, AnswerStream)
        else as_json(with_plain_hits(answer))
    )


@router.get("/templates")
def list_templates(store: Store) -> Items[Template]:
    return Items(store.templates.list())


@router.get("/templates/{name}")
def get_template(store: Store, name: PathId, query: InQuery[WhichVersion]) -> Template:
    return store.templates.get(name, query.version)


@router.put("/templates/{name}")
def put_template(store: Store, name: PathId, body: TemplateText) -> Template:
    """Add a version, unless the latest has this text."""
    return store.templates.put(name, body.text)


@router.get("/templates/{name}/history")
def template_history(store: Store, name: PathId) -> Items[Template]:
    return Items(store.templates.history(name))


@router.put("/templates/{name}/pin")
def pin_template(store: Store, name: PathId, body: WhichVersion) -> Template:
    """Use this version, whatever is put later. Null goes back to the latest."""
    return store.templates.pin(name, body.version)


@router.post("/templates/{name}/roll-back")
def roll_back_template(store: Store, name: PathId) -> Template:
    return store.templates.roll_back(name)


@router.get("/prices")
def list_prices(store: Store) -> Items[Price]:
    return Items(store.prices.list())


@router.put("/prices/{model}")
def put_price(store: Store, model: PathId, body: PriceFields) -> Price:
    """In USD for a million tokens."""
    return store.prices.put(model, **body.given())


@router.delete("/prices/{model}", status_code=204)
def remove_price(store: Store, model: PathId) -> None:
    store.prices.remove(model)


@router.get("/costs")
def costs(store: Store, query: InQuery[CostQuery]) -> Items[Cost]:
    return Items(store.costs(**query.given()))


def _pieces(stream: AnswerStream) -> Generator[bytes]:
    try:
        with stream:
            for words in stream:
                yield event({"text": words})
        yield event(with_plain_hits(stream.answer), "answer")
    except ReticentError as error:
        yield error_event(error)
