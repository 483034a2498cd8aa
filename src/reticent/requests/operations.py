"""Operations that store messages, and carry out what people ask about their own words."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, WrapValidator

from reticent.core.call import Call
from reticent.core.fields import Flag, Id, Label, Prose, QueryText, Sources
from reticent.core.http_forms import Batch
from reticent.core.idempotency import stored_result
from reticent.core.operations import Replay, ResponseBody, operation
from reticent.core.validation import Input
from reticent.forgetting import operations as forgetting
from reticent.forgetting.models import ForgetAboutReport
from reticent.memories.drafts import DEFAULT_SESSION, Message, Readers, apply_readers, message_drafts
from reticent.memories.models import Memory
from reticent.memories.replays import WRITTEN_VERSIONS
from reticent.memories.sdk_messages import validate_messages
from reticent.requests.models import AddedMessages, Circumstances, RequestKind, RequestOutcome
from reticent.requests.repeats import removed_repeats, where_followed

if TYPE_CHECKING:
    from reticent.forgetting.forgetter import Forgetter
    from reticent.memories.writer import MemoryWriter
    from reticent.requests.conductor import Conductor


class Messages(Readers):
    messages: Annotated[list[Message], WrapValidator(validate_messages), Batch] = Field(
        description="The messages, oldest first. Those of the OpenAI, Anthropic and LangChain SDKs are taken too."
    )
    session: Id | None = Field(None, description="The session's name.")
    follow_requests: Flag = Field(
        False, description='Carry out what users ask in them, such as "forget that" or "between us".'
    )


class RecognisedRequest(Input):
    kind: RequestKind = Field(description="What the user asks for.")
    text: QueryText | None = Field(None, description="The topic, or the text of the note or instruction.")
    values: list[Label] | None = Field(None, max_length=20, description="Literal values to forget.")
    ids: Sources | None = Field(
        None, description="The memories meant. With no text or value either, it is the user's last message."
    )
    names: list[Label] | None = Field(
        None, max_length=20, description="Who must not hear it, or whom to share it with."
    )
    session: Id | None = Field(None, description="The conversation's session.")


class StoredMessage(Input):
    id: str = Field(description="The message's memory.")
    text: Prose = Field(description="Its text, without mentions of the bot.")
    quoted_id: str | None = Field(None, description="The memory of the message that it replies to.")
    kinds: list[RequestKind] | None = Field(None, description="Follow only these kinds of request.")
    is_edit: Flag = Field(False, description="Whether the message was edited.")


@dataclass(frozen=True)
class MessageList:
    items: list[Memory]
    requests: list[RequestOutcome] = field(default_factory=list)


_MESSAGE_LIST = ResponseBody(
    MessageList,
    encode=lambda added, request: (
        {"items": added} | ({"requests": added.requests} if request.follow_requests else {})
    ),
    decode=lambda body, request: AddedMessages(body.items, body.requests),
)


def _replay_messages(
    call: Call, request: Messages, saved: Any, writer: "MemoryWriter", conductor: "Conductor"
) -> AddedMessages:
    if isinstance(saved, dict):
        return conductor.replay(call, saved["ids"])
    return AddedMessages(WRITTEN_VERSIONS.load(call, request, saved))


@operation(
    "POST /messages",
    right="write",
    status=201,
    lane="batch",
    commit="manual",
    replay=Replay(_replay_messages, takes_services=True),
    clears_cache=False,
    body=_MESSAGE_LIST,
)
def add_messages(
    call: Call, request: Messages, writer: "MemoryWriter", conductor: "Conductor"
) -> AddedMessages:
    drafts = message_drafts(request.messages, request.session or DEFAULT_SESSION, call.principal)
    apply_readers(drafts, request)
    if request.follow_requests:
        return conductor.add_messages(call, drafts)
    stored = writer.store(call, drafts, "messages")
    return AddedMessages(stored, removed_repeats(drafts, stored))


@operation(right="write", logged_as="add_messages", lane="batch", commit="manual", clears_cache=False)
def add_heard_messages(call: Call, request: Messages, writer: "MemoryWriter") -> list[Memory]:
    """For a bot, which follows requests afterwards. A forgotten value must be gone before the text is embedded."""
    drafts = message_drafts(request.messages, DEFAULT_SESSION, call.principal)
    return writer.store(call, where_followed(drafts, None), "messages")


@operation("POST /requests", right="write", commit="manual", replay=stored_result(RequestOutcome))
def follow_request(call: Call, request: RecognisedRequest, conductor: "Conductor") -> RequestOutcome:
    # It loads NumPy, which the remote client does without.
    from reticent.requests.request import Request

    is_pointing = request.ids or not (request.text or request.values)
    asked = Request(
        request.kind,
        request.text or "",
        tuple(request.values or ()),
        "earlier" if is_pointing else None,
        tuple(request.ids or ()),
        tuple(request.names or ()),
    )
    return conductor.carry_out(call, asked, request.session or DEFAULT_SESSION)


@operation(right="write", logged="never", commit="manual", clears_cache=False)
def follow_stored_message(call: Call, request: StoredMessage, conductor: "Conductor") -> list[RequestOutcome]:
    """For a bot, which stores a message and settles its audience before it reads the requests in it."""
    circumstances = Circumstances(quoted_id=request.quoted_id, kinds=request.kinds)
    return conductor.follow_stored(
        call, request.id, request.text, is_edit=request.is_edit, circumstances=circumstances
    )


@operation(right="write", also_needs=("read",), logged_as="forget_about", replay=forgetting.REPLAY)
def forget_about_as_tool(
    call: Call, request: forgetting.ForgetAbout, forgetter: "Forgetter", conductor: "Conductor"
) -> ForgetAboutReport:
    """For MCP. It stays in the scope's own project and chat, and counts as the user's last request."""
    report = forgetter.forget(call, request.text, confined=True, dry_run=request.dry_run)
    if not request.dry_run:
        conductor.record_forgetting(call, report)
    return forgetting.logged(call, report)
