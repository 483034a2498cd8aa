"""Operations that build a prompt, and have a model answer."""

from typing import TYPE_CHECKING, Any

from reticent.answers.models import Answer, AskRequest, Context, ContextRequest
from reticent.core.call import Call
from reticent.core.operations import ResponseBody, operation
from reticent.search.hits import with_plain_hits

if TYPE_CHECKING:
    from reticent.answers.exchange import AnswerStream

_CONTEXT = ResponseBody(
    Context, lambda context, request: with_plain_hits(context), lambda context, request: context
)


@operation("POST /context", right="read", body=_CONTEXT)
def context(call: Call, request: ContextRequest, runtime: Any) -> Context:
    from reticent.answers.building import Building  # TRANSITIONAL
    from reticent.answers.exchange import build

    return build(call.record, Building(runtime, call.principal, request.query, request)).context


@operation(right="read", writes=True, lane="model", commit="manual", clears_cache=False)
def ask(call: Call, request: AskRequest) -> Answer:
    return _exchange(call, request).complete()[1]


@operation(right="read", logged_as="ask", writes=True, lane="model", commit="manual", clears_cache=False)
def ask_streaming(call: Call, request: AskRequest) -> "AnswerStream":
    from reticent.answers.exchange import AnswerStream  # TRANSITIONAL

    return AnswerStream(_exchange(call, request))


def _exchange(call: Call, request: AskRequest) -> Any:
    from reticent.answers.answering import Answering  # TRANSITIONAL
    from reticent.core.caller import LocalTransport

    exchange = Answering(LocalTransport(call.caller, call.principal))._ask(call.record, request)
    call.caller.finish(call, None)
    return exchange
