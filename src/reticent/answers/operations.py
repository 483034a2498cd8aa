"""Operations that build a prompt, and have a model answer it."""

from typing import TYPE_CHECKING

from reticent.answers.models import Answer, AskRequest, Context, ContextRequest, StoredQuestion, Turn
from reticent.answers.streaming import AnswerStream
from reticent.core.call import Call
from reticent.core.operations import ResponseBody, operation
from reticent.memories.drafts import DEFAULT_SESSION, Message
from reticent.search.hits import result_as_dict

if TYPE_CHECKING:
    from reticent.answers.answerer import Answerer
    from reticent.answers.prompt_builder import PromptBuilder

_CONTEXT = ResponseBody(
    Context, lambda context, request: result_as_dict(context), lambda context, request: context
)


@operation("POST /context", right="read", body=_CONTEXT)
def context(call: Call, request: ContextRequest, prompts: "PromptBuilder") -> Context:
    return prompts.build(call, request.query, request).context


@operation(right="read", writes=True, lane="model", commit="manual", clears_cache=False)
def ask(
    call: Call, request: AskRequest, prompts: "PromptBuilder", answerer: "Answerer"
) -> Answer | AnswerStream:
    answerer.admit(call, will_store=request.store)
    session = request.session or DEFAULT_SESSION
    built = prompts.build(call, request.prompt, request.model_copy(update={"session": session}))
    model_request = answerer.request_for(call, built, request.model, request.max_output_tokens)
    turn = Turn(session, [Message(content=request.prompt).draft(session)]) if request.store else None
    plan = answerer.plan(call, built, model_request, turn, request.budget)
    if request.stream:
        return answerer.stream(call, plan)
    _, answer = answerer.complete(call, plan)
    return answer


@operation(right="read", logged_as="ask", writes=True, lane="model", commit="manual", clears_cache=False)
def answer_stored_question(
    call: Call, request: StoredQuestion, prompts: "PromptBuilder", answerer: "Answerer"
) -> Answer:
    """Like `ask`, for a question that a bot has stored already. Only the answer is added."""
    answerer.admit(call, will_store=True)
    built = prompts.build(call, request.prompt, request.model_copy(update={"session": DEFAULT_SESSION}))
    turn = Turn(DEFAULT_SESSION, [], question_id=request.question_id, reply_ref=request.ref)
    _, answer = answerer.complete(call, answerer.plan(call, built, answerer.request_for(call, built), turn))
    return answer
