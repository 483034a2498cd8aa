"""The typed methods of a scope. The same ones run locally and over HTTP, and sync and async."""

# mypy: disable-error-code="empty-body"
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from reticent.answers import operations as answer_ops
from reticent.answers.models import Answer, AskArguments, Context, PromptArguments
from reticent.branches import operations as branch_ops
from reticent.branches.models import Branch, Difference, Merge
from reticent.changes import operations as change_ops
from reticent.changes.models import Event, Events
from reticent.consolidation import reviews as review_ops
from reticent.consolidation.extraction import Fact, extract
from reticent.consolidation.reviews import Review, ReviewStatus
from reticent.core import limits
from reticent.core.client import Client, calls, invoke, method
from reticent.core.fields import Audience, Kind, Status, Timestamp, Visibility
from reticent.core.paging import Page
from reticent.documents import operations as document_ops
from reticent.documents.models import BringBack, Document, IngestReport
from reticent.files.paths import File, Progress
from reticent.forgetting import operations as forgetting_ops
from reticent.forgetting.models import ForgetAboutReport
from reticent.imports import operations as import_ops
from reticent.imports.models import DateOrder, Import, ImportFormat, ImportReport
from reticent.memories import links as link_ops
from reticent.memories import reading, writing
from reticent.memories.filters import FilterArguments
from reticent.memories.links import Link
from reticent.memories.models import ForgetReport, Memory
from reticent.privacy import readers as reader_ops
from reticent.privacy.audit_models import Reading
from reticent.profiles import operations as profile_ops
from reticent.profiles.models import Profile
from reticent.requests import operations as request_ops
from reticent.requests.models import AddedMessages, RequestKind, RequestOutcome
from reticent.requests.tools import request_fields
from reticent.search import operations as search_ops
from reticent.search.hits import Hits

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from reticent.answers.streaming import AnswerStream

Reach = Sequence[str] | Literal["*"] | None


class ScopeMethods(Client):
    """All but the methods that return an iterator, which differ between `Scope` and `AsyncScope`."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._transport})"

    @calls(writing.remember)
    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        visibility: Visibility | None = None,
        audience: Audience | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        source: str | None = None,
        confidence: float | None = None,
        valid_from: Timestamp | None = None,
        valid_until: Timestamp | None = None,
        expires_at: Timestamp | None = None,
        derived_from: Sequence[str] | None = None,
        key: str | None = None,
        supersedes: str | Sequence[str] | None = None,
        status: Status | None = None,
        rationale: str | None = None,
        options: Sequence[str] | None = None,
        pinned: bool | None = None,
    ) -> Memory:
        """Store a note. If an equal one is already in its place, return that.

        Notes with one `key` succeed each other by `valid_from`. `status`, `rationale` and `options` make it a
        decision. A `pinned` note is in every prompt whose room may hear it.
        """

    @calls(writing.remember_many)
    def remember_many(self, notes: Iterable[str | Mapping[str, Any]]) -> list[Memory]:
        """Store all of these or none: strings, or dicts of `remember`'s arguments."""

    @calls(request_ops.add_messages)
    def add_messages(
        self,
        messages: Iterable[object],
        *,
        session: str | None = None,
        visibility: Visibility | None = None,
        audience: Audience | None = None,
        tags: Sequence[str] | None = None,
        follow_requests: bool = False,
    ) -> AddedMessages:
        """Store all of these or none, in order.

        Each is a dict with `content`, and optionally `role`, `user`, `speaker`, `at`, `ref`, `metadata`,
        `tool_calls`, `tool_call_id`, `derived_from`, and a `session`, `visibility` or `audience` of its own. Its
        `tags` are added to the call's. A message of the OpenAI, Anthropic or LangChain SDK is taken as it is.

        With `follow_requests`, what users ask in them, such as "forget that", is carried out, and the result's
        `requests` says what was done.
        """

    @calls(request_ops.follow_request)
    def follow_request(
        self,
        kind: RequestKind,
        text: str | None = None,
        *,
        values: Sequence[str] | None = None,
        ids: Sequence[str] | None = None,
        names: Sequence[str] | None = None,
        session: str | None = None,
    ) -> RequestOutcome:
        """Carry out a request of the scope's user that you have recognised yourself, as if they had said it."""

    @method
    def call_tool(
        self, name: str, arguments: str | Mapping[str, Any] | None = None, *, session: str | None = None
    ) -> RequestOutcome:
        """Run a model's call of one of `request_tools()`. The arguments may be a dict or its JSON."""
        return invoke(self, request_ops.follow_request, **request_fields(name, arguments), session=session)

    @calls(writing.set_session_ttl)
    def set_session_ttl(self, session: str | None, ttl: timedelta | float | None) -> int:
        """Let a session expire once it has had no message for this long, or this many seconds.

        The count starts now, so nothing goes at once. None takes the limit away. Returns how many memories it has.
        """

    @calls(writing.revise)
    def revise(
        self,
        id: str,
        text: str | None = None,
        *,
        valid_from: Timestamp | None = None,
        visibility: Visibility | None = None,
        audience: Audience | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        status: Status | None = None,
        rationale: str | None = None,
        options: Sequence[str] | None = None,
        pinned: bool | None = None,
        detach: bool = False,
        expected_version: int | None = None,
    ) -> Memory:
        """Make a new version, true from now or from `valid_from`. What is left out stays as it is.

        If the memory is not at `expected_version`, that is a Conflict. `detach` frees a derived memory from its
        sources, so that it may be read where they may not.
        """

    @calls(writing.revert)
    def revert(self, id: str, *, version: int | None = None) -> Memory:
        """Undo the last revision, or go back to this version. It comes back whole, as a new one."""

    @calls(writing.rate)
    def rate(self, id: str, stars: float) -> Memory:
        """Say how useful a memory was, from 1 to 5, which moves its confidence."""

    @calls(writing.forget)
    def forget(self, id: str) -> ForgetReport:
        """Hide a memory, the notes and summaries derived from it, and the answers that replied to it or show it.

        Returns what went with it. It can be restored for 30 days.
        """

    @calls(forgetting_ops.forget_about)
    def forget_about(self, text: str, *, dry_run: bool = False) -> ForgetAboutReport:
        """Forget the messages and notes on a topic, or remove a literal value wherever it stands.

        For 30 days, `restore(report.id)` undoes it all.
        """

    @calls(writing.restore)
    def restore(self, id: str) -> None:
        """Undo `forget` or `forget_about`, or bring back an expired memory within its grace."""

    @calls(search_ops.recall)
    def recall(
        self,
        query: "str | Sequence[float] | NDArray[Any]",
        *,
        limit: int = 10,
        min_score: float | None = None,
        now: Timestamp | None = None,
        use: bool = False,
        explain: bool = False,
        neighbours: int = 0,
        recency: float = 0,
        policy: str | None = None,
        task: str | None = None,
        source: str | None = None,
        budget: float | None = None,
        **filters: Unpack[FilterArguments],
    ) -> Hits:
        """Return the memories that best answer the query, among those that everyone present may hear.

        The query is text, or a vector from the store's model. `task`, `source` and `budget` are for the policy.
        """

    @calls(reading.get_memory)
    def get(
        self,
        id: str,
        *,
        projects: Reach = None,
        chats: Reach = None,
        as_of: Timestamp | None = None,
        known_at: Timestamp | None = None,
    ) -> Memory:
        """Return a memory. One that the scope may not read is NotFound, as an unknown id is."""

    @calls(reading.list_memories)
    def page(
        self, *, limit: int = 50, cursor: str | None = None, **filters: Unpack[FilterArguments]
    ) -> Page[Memory]:
        """Return part of what `memories` would. Give a page's `next` as the cursor for the one after."""

    @calls(reading.list_messages)
    def messages(self, session: str | None = None, *, limit: int = 50) -> list[Memory]:
        """Return the latest messages of a session, oldest first."""

    @calls(reading.history)
    def history(self, id: str, *, projects: Reach = None, chats: Reach = None) -> list[Memory]:
        """Return the versions of a memory that the room may read, in the order in which they were recorded."""

    @calls(reader_ops.list_readers)
    def readers(
        self,
        id: str | None = None,
        *,
        since: Timestamp | None = None,
        until: Timestamp | None = None,
        limit: int = 50,
    ) -> list[Reading]:
        """Return who read the user's own memories, or just this one, newest first."""

    @calls(answer_ops.context)
    def context(self, query: str, **options: Unpack[PromptArguments]) -> Context:
        """Return a prompt for the query, with what the room may hear, within `max_tokens`.

        `session` names the conversation whose recent messages go in. Recall's other arguments choose the memories.
        """

    @calls(profile_ops.get_profile)
    def profile(
        self,
        *,
        projects: Reach = None,
        chats: Reach = None,
        as_of: Timestamp | None = None,
        known_at: Timestamp | None = None,
    ) -> Profile:
        """Return the asker's current facts, preferences and standing instructions, as far as the room may hear them."""

    @calls(profile_ops.correct_profile)
    def correct_profile(self, id: str, text: str | None = None) -> None:
        """Reword an entry of the profile, or without a text remove it. The message that it came from stays."""

    @calls(extract)
    def extract(self, texts: Sequence[str], *, instructions: str | None = None) -> list[Fact]:
        """Return the facts that extraction would draw from these messages. Nothing is stored."""

    @calls(link_ops.link)
    def link(
        self,
        id: str,
        name: str,
        to: str | None = None,
        *,
        url: str | None = None,
        read_at: Timestamp | None = None,
    ) -> Link:
        """Say that a memory `depends_on`, `cites` or `contradicts` another, or a URL. Any other name will do too."""

    @calls(link_ops.unlink)
    def unlink(self, id: str, name: str, to: str | None = None, *, url: str | None = None) -> None:
        """Undo `link`."""

    @calls(link_ops.list_links)
    def links(self, id: str, *, projects: Reach = None, chats: Reach = None) -> list[Link]:
        """Return the links from and to a memory whose both ends the room may read."""

    @calls(link_ops.list_dependents)
    def dependents(
        self, id: str, *, name: str = "depends_on", projects: Reach = None, chats: Reach = None
    ) -> list[Memory]:
        """Return what depends on a memory, at any remove, nearest first."""

    @calls(branch_ops.create_branch)
    def create_branch(self, name: str) -> Branch:
        """Fork the scope's project as it is now. Work in the branch with `store.scope(..., branch=name)`."""

    @calls(branch_ops.list_branches)
    def branches(self) -> list[Branch]:
        """Return the project's branches, oldest first."""

    @calls(branch_ops.compare_branch)
    def compare_branch(self, name: str) -> list[Difference]:
        """Return what a branch has added, modified and forgotten, beside what the project has now."""

    @calls(branch_ops.merge_branch)
    def merge_branch(
        self, name: str, *, keep: Mapping[str, Literal["branch", "main"]] | None = None
    ) -> Merge:
        """Bring a branch's changes into the project, and close it.

        Where both changed a memory, nothing is merged until `keep` says, for that id, which side stays.
        """

    @calls(branch_ops.drop_branch)
    def drop_branch(self, name: str) -> None:
        """Close a branch, and forget what it added."""

    @calls(review_ops.list_reviews)
    def reviews(
        self, *, status: ReviewStatus = "open", limit: int = 50, cursor: str | None = None
    ) -> Page[Review]:
        """Return a page of the reviews whose memories the room may all read, in any project, oldest first."""

    @calls(review_ops.approve)
    def approve(self, id: str, *, keep: str | None = None, text: str | None = None) -> Memory | None:
        """Accept a merge; or `keep` one of two notes, which ends the other; or make a pattern a note of the team's.

        That note is returned. `text` words it, since its sources may say more than all staff should hear.
        """

    @calls(review_ops.reject)
    def reject(self, id: str) -> None:
        """Undo a merge or an approval, keep both of two notes, or turn a pattern down. `approve` undoes this."""

    @calls(document_ops.ingest)
    def ingest(
        self,
        path: File,
        *,
        name: str | None = None,
        visibility: Visibility | None = None,
        audience: Audience | None = None,
        tags: Sequence[str] | None = None,
        type: str | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        rules: Sequence[Mapping[str, Any]] | None = None,
        prune: bool = False,
        replace: bool = False,
        encoding: str | None = None,
        bring_back: BringBack | None = None,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Store a document, or each one in a folder. `path` may also be a file that is open for reading bytes.

        One file that cannot be read is an error. In a folder it is reported as `failed`, and the rest goes on.
        A colleague's team or public document of the same name is a Conflict, and so is your own for another
        audience, unless `replace` is set.
        Chunks that were forgotten or erased stay out, unless `bring_back` asks for them.
        """

    @calls(document_ops.list_documents)
    def documents(
        self,
        *,
        tags: Sequence[str] | None = None,
        projects: Reach = None,
        chats: Reach = None,
        as_of: Timestamp | None = None,
        known_at: Timestamp | None = None,
    ) -> list[Document]:
        """Return the documents that the room may read, by name."""

    @calls(document_ops.read_document)
    def read_document(
        self,
        name: str,
        *,
        projects: Reach = None,
        chats: Reach = None,
        as_of: Timestamp | None = None,
        known_at: Timestamp | None = None,
    ) -> str:
        """Return a document's text, under Markdown headings. `memories(document=name)` has its chunks."""

    @calls(document_ops.forget_document)
    def forget_document(self, name: str) -> None:
        """Forget every version of a document, in the scope's own project. It can be restored for 30 days."""

    @calls(document_ops.restore_document)
    def restore_document(self, name: str) -> None:
        """Undo `forget_document`."""

    @calls(import_ops.import_file)
    def import_file(
        self,
        path: File,
        *,
        name: str | None = None,
        format: ImportFormat | None = None,  # noqa: A002 - as the flag is called
        visibility: Visibility | None = None,
        audience: Audience | None = None,
        tags: Sequence[str] | None = None,
        users: Mapping[str, str] | None = None,
        columns: Mapping[str, str] | None = None,
        timezone: str | None = None,
        date_order: DateOrder | None = None,
        encoding: str | None = None,
        bring_back: BringBack | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Store what is new in an export of chats or memories. `name` stands in for the file's own.

        `users` maps speakers, owners or n8n's sessions to users, and `columns` a field to a table's column.
        """

    @calls(import_ops.list_imports)
    def imports(self) -> list[Import]:
        """Return the imports with memories that this scope may forget, newest first."""

    @calls(import_ops.narrow_import)
    def narrow_import(
        self,
        id: str,
        *,
        visibility: Visibility | None = None,
        audience: Audience | None = None,
        tags: Sequence[str] | None = None,
    ) -> int:
        """Narrow an import's memories to this visibility or audience, and add these tags. Return how many changed."""

    @calls(import_ops.forget_import)
    def forget_import(self, id: str) -> int:
        """Forget all of an import's memories, and return how many. They can be restored for 30 days."""

    @calls(import_ops.restore_import)
    def restore_import(self, id: str) -> int:
        """Undo `forget_import`, and return how many memories came back."""

    @method
    def changes(
        self,
        since: Timestamp,
        until: Timestamp | None = None,
        *,
        query: str | None = None,
        kinds: Sequence[Kind] | None = None,
        projects: Reach = None,
        chats: Reach = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Events:
        """Return what was recorded in this period, oldest first: all of it, or what is about the `query`."""
        wanted: dict[str, Any] = {"since": since, "until": until, "query": query, "kinds": kinds}
        wanted |= {"projects": projects, "chats": chats}
        size = limits.RESULTS if limit is None else limit
        events = Events(next=cursor)
        while True:
            page = invoke(self, change_ops.list_changes, limit=size, cursor=events.next, **wanted)
            events.extend(page.items)
            events.next = page.next
            if limit is not None or page.next is None:
                return events


class Scope(ScopeMethods):
    """Who is asking, and where. Get one from `store.scope`. It holds no state, and threads may share it."""

    def memories(self, **filters: Unpack[FilterArguments]) -> Iterator[Memory]:
        """Go through all that pass the filters, oldest first."""
        # The first page is read now, so that this call raises any error in its arguments.
        return self._from_page(self.page(limit=limits.RESULTS, cursor=None, **filters), filters)

    def follow(
        self,
        *,
        since: Timestamp | None = None,
        query: str | None = None,
        kinds: Sequence[Kind] | None = None,
        projects: Reach = None,
        chats: Reach = None,
        cursor: str | None = None,
    ) -> Iterator[Event]:
        """Yield events as they happen, without end: from now, from `since`, or after the event with this `cursor`."""
        wanted = {"since": since, "query": query, "kinds": kinds, "cursor": cursor}
        return iter(invoke(self, change_ops.follow, projects=projects, chats=chats, **wanted))

    @overload
    def ask(
        self, prompt: str, *, stream: Literal[False] = False, **options: Unpack[AskArguments]
    ) -> Answer: ...

    @overload
    def ask(
        self, prompt: str, *, stream: Literal[True], **options: Unpack[AskArguments]
    ) -> "AnswerStream": ...

    def ask(
        self, prompt: str, *, stream: bool = False, **options: Unpack[AskArguments]
    ) -> "Answer | AnswerStream":
        """Build the prompt as `context` does, have a model answer within `budget`, and store both turns."""
        return invoke(self, answer_ops.ask, prompt=prompt, stream=stream, **options)

    def _from_page(self, page: Page[Memory], filters: FilterArguments) -> Iterator[Memory]:
        yield from page.items
        while page.next is not None:
            page = self.page(limit=limits.RESULTS, cursor=page.next, **filters)
            yield from page.items
