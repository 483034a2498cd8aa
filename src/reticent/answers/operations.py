"""Operations that build a prompt, and have a model answer it."""

from typing import TYPE_CHECKING

from reticent.answers.models import Answer, AskRequest, Context, ContextRequest, StoredQuestion, Turn
from reticent.answers.streaming import AnswerStream
from reticent.core.call import Call
from reticent.core.operations import ResponseBody, operation
from reticent.memories.drafts import DEFAULT_SESSION, Message
from reticent.requests.repeats import where_followed
from reticent.requests.values import without_values
from reticent.search.hits import result_as_dict

if TYPE_CHECKING:
    from reticent.answers.answerer import Answerer
    from reticent.answers.prompt_builder import PromptBuilder
    from reticent.requests.conductor import Conductor

_CONTEXT = ResponseBody(
    Context, lambda context, request: result_as_dict(context), lambda context, request: context
)


@operation("POST /context", right="read", body=_CONTEXT)
def context(call: Call, request: ContextRequest, prompts: "PromptBuilder") -> Context:
    return prompts.build(call, request.query, request).context


@operation(right="read", writes=True, lane="model", commit="manual", clears_cache=False)
def ask(
    call: Call, request: AskRequest, prompts: "PromptBuilder", answerer: "Answerer", conductor: "Conductor"
) -> Answer | AnswerStream:
    answerer.admit(call, will_store=request.store)
    session = request.session or DEFAULT_SESSION
    question = Message(content=request.prompt).draft(session)
    # A request is stored before the model answers, so a retry after the model's failure must find it again.
    ref = {"ref": call.idempotency_key.ref} if call.idempotency_key else {}
    followed = conductor.before_answer(
        call, [question | ref], store=request.store, is_on=request.follow_requests
    )
    with followed.reported_on_failure():
        options = request.model_copy(update={"session": session})
        built = prompts.build(
            call, without_values(request.prompt, followed.values), options, requests=followed.outcomes
        )
        model_request = answerer.request_for(call, built, request.model, request.max_output_tokens)
        unstored = [] if followed.memories else where_followed([question], request.follow_requests)
        turn = Turn(session, unstored, question_id=followed.question_id, forgotten_values=followed.values)
        plan = answerer.plan(
            call, built, model_request, turn if request.store and followed.may_store else None, request.budget
        )
        if request.stream:
            return answerer.stream(call, plan)
        _, answer = answerer.complete(call, plan)
    return answer


@operation(right="read", logged_as="ask", writes=True, lane="model", commit="manual", clears_cache=False)
def answer_stored_question(
    call: Call,
    request: StoredQuestion,
    prompts: "PromptBuilder",
    answerer: "Answerer",
    conductor: "Conductor",
) -> Answer:
    """Like `ask`, for a question that a bot has stored already. Only the answer is added."""
    answerer.admit(call, will_store=True)
    options = request.model_copy(update={"session": DEFAULT_SESSION})
    prompt, values = request.prompt, conductor.forgotten_values(request.prompt, request.requests)
    built = prompts.build(call, without_values(prompt, values), options, requests=request.requests)
    turn = Turn(
        DEFAULT_SESSION, [], question_id=request.question_id, reply_ref=request.ref, forgotten_values=values
    )
    _, answer = answerer.complete(call, answerer.plan(call, built, answerer.request_for(call, built), turn))
    return answer
