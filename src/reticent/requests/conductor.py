"""Stores messages and carries out the requests in them, with their speakers' own rights."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from reticent.core.call import Call
from reticent.core.call_record import CallRecord
from reticent.core.validation import adapter
from reticent.errors import (
    Conflict,
    DatabaseDown,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    MemoryOff,
    NotFound,
)
from reticent.forgetting.models import ForgetAboutReport
from reticent.memories.drafts import DEFAULT_SESSION, Draft
from reticent.memories.models import Memory
from reticent.memories.writer import MemoryWriter
from reticent.requests import summaries
from reticent.requests.actions import Actions
from reticent.requests.acts import Act, Asked, Changes, State, dump_acts, load_acts, next_due
from reticent.requests.english.due_time import due_time
from reticent.requests.interpreter import Interpreter
from reticent.requests.models import AddedMessages, Circumstances, Followed, RequestOutcome
from reticent.requests.operations import follow_request
from reticent.requests.recognition import Recogniser, for_assistant, pointing_at_latest, turns_before
from reticent.requests.repeats import removed_repeats, where_followed
from reticent.requests.request import Request
from reticent.requests.values import without_values

_DEPENDENT_KINDS = ("confirm", "undo")
_LOGGED_AS = {"done": "ok", "scheduled": "ok", "refused": "Forbidden"}


_PLAIN = Circumstances()


@dataclass(frozen=True)
class Conductor:
    writer: MemoryWriter
    actions: Actions
    interpreter: Interpreter | None = None

    @property
    def recogniser(self) -> Recogniser:
        return Recogniser(self.writer.embeddings, self.interpreter)

    def forgotten_values(self, text: str, outcomes: Sequence[RequestOutcome]) -> list[str]:
        """Return the values that a message named, if it had something forgotten."""
        if not any((outcome.kind, outcome.status) == ("forget", "done") for outcome in outcomes):
            return []
        return [
            value
            for request in self.recogniser.requests_in(text)
            if request.kind == "forget" and not request.is_deferred
            for value in request.values
        ]

    def add_messages(self, call: Call, drafts: list[Draft]) -> AddedMessages:
        found = self._find(call, drafts, 0, is_on=True)
        state = self._state_if_needed(call, drafts, found, _PLAIN) if found else None
        if state is None:
            stored = self.writer.store(call, where_followed(drafts, True), "messages")
            return AddedMessages(stored, removed_repeats(drafts, stored))
        with self._transaction(call, is_idempotent=True) as (inner, followed):
            self._store_and_follow(inner, drafts, found, state, followed, "messages", _PLAIN)
            replace(call, database=inner.database).save_for_replay({"ids": [m.id for m in followed.memories]})
        return AddedMessages(followed.memories, followed.outcomes)

    def replay(self, call: Call, ids: list[str]) -> AddedMessages:
        memories = [Memory(*row) for row in call.rows("after_requests", ids=ids)]
        if len(memories) < len(ids):
            raise NotFound("What was written is gone.")
        return AddedMessages(call.record.add_writes(memories), _earlier_outcomes(call, ids))

    def before_answer(
        self,
        call: Call,
        drafts: list[Draft],
        *,
        first_new: int = 0,
        store: bool,
        is_on: bool | None = None,
        circumstances: Circumstances = _PLAIN,
    ) -> Followed:
        """If the messages from `first_new` hold requests, store all of them now and carry those out.

        `is_on` overrides the agent's setting. A failure of memory is reported, so that the model can still answer.
        """
        if is_on is False or not (found := self._find(call, drafts, first_new, is_on=is_on)):
            return Followed()
        try:
            state = self._state_if_needed(call, drafts, found, circumstances)
            if state is None or not (is_on or state.is_on):
                return Followed()
            with self._transaction(call) as (inner, followed):
                if store:
                    self._store_and_follow(inner, drafts, found, state, followed, None, circumstances)
                else:
                    # The turns before this one are not stored either, so "that" points to nothing.
                    for index, requests in found.items():
                        asked = Asked(inner, requests[0], drafts[index]["session"], state, may_store=False)
                        self._carry_out(asked, for_assistant(inner, state, requests), followed)
        except (DatabaseDown, MemoryOff) as error:
            summary = summaries.MEMORY_OFF if isinstance(error, MemoryOff) else summaries.MEMORY_DOWN
            outcomes = [
                RequestOutcome(one.kind, "refused", summaries.translated(summary, one.language))
                for some in found.values()
                for one in some
                if one.kind not in _DEPENDENT_KINDS
            ]
            return Followed(outcomes=outcomes, may_store=False)
        return followed

    def follow_stored(
        self, call: Call, id: str, text: str, *, is_edit: bool, circumstances: Circumstances
    ) -> list[RequestOutcome]:
        """Carry out the requests of a message that a bot has just stored, if its agent follows requests."""
        # What a bot only overhears is not sent to a model.
        if not (found := self.recogniser.find(call, text, is_on=False if circumstances.kinds else None)):
            return []
        with self._transaction(call) as (inner, followed):
            for message in (Memory(*row) for row in inner.rows("after_requests", ids=[id])):
                if State.read(inner, message.user, message.session or "").is_on:
                    self._follow(
                        inner, message, text, found, followed, circumstances, is_written=is_edit, may_act=True
                    )
        return followed.outcomes

    def carry_out(self, call: Call, request: Request, session: str) -> RequestOutcome:
        """Carry out a request that a program or its model has recognised."""
        with self._transaction(call, is_idempotent=True) as (inner, followed):
            turns = turns_before(inner, None, session, None)
            request = pointing_at_latest(request, turns)
            asked = Asked(inner, request, session, State.read(inner, None, session), turns=turns)
            self._carry_out(asked, [request], followed)
            replace(call, database=inner.database).save_for_replay(_storable(followed.outcomes[0]))
        return followed.outcomes[0]

    def follow_due(self, call: Call, id: str) -> None:
        """Carry out those of a message's scheduled requests that are due. Raise Forbidden if one is refused."""
        with self._transaction(call) as (inner, followed):
            # An undo may have come first.
            for (stored,) in inner.database.rows("lock_due_request", tenant=call.tenant, id=id):
                message = Memory(*inner.rows("after_requests", ids=[id])[0])
                session = message.session or ""
                state = State.read(inner, message.user, session, id)
                acts, requests = [], list[Request]()
                for act in load_acts(stored):
                    schedule = act.changes.schedule
                    if schedule is None or (due := datetime.fromisoformat(schedule.at)) > state.now:
                        acts.append(act)
                        continue
                    said_at = message.valid_from.astimezone(ZoneInfo(schedule.timezone))
                    requests += [
                        replace(one, turn_ids=tuple(schedule.turn_ids)) if one.points_to == "earlier" else one
                        for one in self.recogniser.deferred_in(inner, message)
                        if (named := due_time(one.when, said_at)) and named.timestamp() == due.timestamp()
                    ]
                for request in dict.fromkeys(requests):
                    acts.append(self._attempt(Asked(inner, request, session, state, message), followed))
                    if acts[-1].outcome.status == "refused":
                        raise Forbidden(acts[-1].outcome.summary)
                inner.database.rows(
                    "update_requests", tenant=call.tenant, id=id, acts=dump_acts(acts), due_at=next_due(acts)
                )

    def record_forgetting(self, call: Call, report: ForgetAboutReport) -> None:
        """Make a forgetting that did not come through here the user's last request, for an undo."""
        ids = [memory.id for memory in report.memories]
        outcome = RequestOutcome("forget", "done" if report.id else "unclear", report.summary(), ids)
        _record(
            call, DEFAULT_SESSION, None, [Act(outcome, Changes(forgotten=[report.id] if report.id else []))]
        )

    def _find(
        self, call: Call, drafts: list[Draft], first: int, *, is_on: bool | None
    ) -> dict[int, list[Request]]:
        return {
            index: requests
            for index, draft in enumerate(drafts)
            if index >= first
            and _is_own_speech(draft)
            and (requests := self.recogniser.find(call, draft["text"], is_on=is_on))
        }

    def _state_if_needed(
        self, call: Call, drafts: list[Draft], found: dict[int, list[Request]], circumstances: Circumstances
    ) -> State | None:
        """Return None if the only requests are a yes or an undo that follows nothing."""
        for index, requests in found.items():
            draft = drafts[index]
            state = State.read(call, draft.get("user"), draft["session"], history=circumstances.history)
            if any(map(state.gives_meaning_to, requests)):
                return state
        return None

    @contextmanager
    def _transaction(self, call: Call, *, is_idempotent: bool = False) -> Iterator[tuple[Call, Followed]]:
        """No one can read a secret between its being stored and its being limited, and a failure changes nothing."""
        followed = Followed()
        with call.database.transaction() as database:
            if is_idempotent and call.idempotency_key is not None:
                call.idempotency_key.claim(database)
            yield replace(call, database=database, idempotency_key=None), followed
            # The compliance log's lock is held until the commit, so it is taken last.
            for speaker, outcome in followed.unlogged:
                if outcome.status == "done" and outcome.kind != "show_profile":
                    by = call.credential.to_sql() | {"user": speaker.principal.scope_value("user")}
                    facts = {"memory_ids": ",".join(outcome.memories) or None, "reference": outcome.message}
                    database.rows("attest", by=by, action=speaker.record.operation, facts=facts)
        for speaker, _ in followed.unlogged:
            # This also empties the result cache.
            call.caller.finish(replace(speaker, database=call.database), None)
        if any(outcome.kind in ("forget", "undo") for _, outcome in followed.unlogged):
            self.writer.embeddings.embed_pending(call.tenant)
        if self.writer.extracts_facts and followed.memories:
            self.writer.jobs.start(call.tenant, "extract")

    def _store_and_follow(
        self,
        call: Call,
        drafts: list[Draft],
        found: dict[int, list[Request]],
        state: State,
        followed: Followed,
        batch_name: str | None,
        circumstances: Circumstances,
    ) -> None:
        """Store the batch in runs that end at a request, so that none acts on a later message."""
        memories: list[Memory] = []
        values: list[str] = []
        for end in sorted({*(index + 1 for index in found), len(drafts)}):
            run = _replies_without(drafts[len(memories) : end], values)
            stored = self.writer.store(call, where_followed(run, True), batch_name, first_index=len(memories))
            memories += stored
            # A request that is sent again has lost its own values, and reports that itself.
            others = len(run) - (end - 1 in found and stored[-1].recorded_at < state.now)
            followed.outcomes += removed_repeats(run[:others], stored[:others])
            message, known = memories[-1], len(followed.values)
            # Version 0 is a forgotten message that was delivered again.
            if end - 1 in found and message.version:
                is_new = message.recorded_at >= state.now
                text = drafts[end - 1]["text"]
                self._follow(
                    call,
                    message,
                    text,
                    found[end - 1],
                    followed,
                    circumstances,
                    is_written=is_new,
                    may_act=is_new,
                )
            values = followed.values[known:]
        rows = call.rows("after_requests", ids=[memory.id for memory in memories if memory.version])
        latest = {memory.id: memory for memory in (Memory(*row) for row in rows)}
        followed.memories = [latest.get(memory.id, memory) for memory in memories]

    def _follow(
        self,
        call: Call,
        message: Memory,
        text: str,
        found: list[Request],
        followed: Followed,
        circumstances: Circumstances,
        *,
        is_written: bool,
        may_act: bool,
    ) -> None:
        call.database.rows("lock_request", message=message.id)
        session = message.session or ""
        visible = circumstances.visible_texts
        turns = turns_before(call, message.user, session, message.id)
        turns = [turn for turn in turns if visible is None or turn.text in visible]
        state = State.read(call, message.user, session, message.id, circumstances.history)
        speaker = replace(call, principal=call.principal.with_fields(user=message.user))
        requests = for_assistant(
            speaker, state, self.recogniser.with_targets(text, turns, found, circumstances)
        )
        if earlier := _earlier_outcomes(call, [message.id]):
            followed.outcomes += earlier
            for request in requests:
                if request.kind == "forget" and request.values and not request.is_deferred:
                    followed.values += request.values
                    # An edit may have stored the value again.
                    if without_values(message.text, request.values) != message.text and is_written:
                        self._attempt(Asked(speaker, request, session, state, message, turns), followed)
        elif may_act and requests:
            self._carry_out(Asked(speaker, requests[0], session, state, message, turns), requests, followed)

    def _carry_out(self, asked: Asked, requests: list[Request], followed: Followed) -> None:
        requests = [one for request in requests for one in self.recogniser.confirmed(asked, request)]
        # Forgetting comes first. It may take the message, and a note made from that would then go unreported.
        # Confiding comes last, because the room may then be unable to read the message that a note is made from.
        ordered = sorted(requests, key=lambda request: (request.kind != "forget", request.kind == "confide"))
        acts = [self._attempt(replace(asked, request=request), followed) for request in ordered]
        followed.outcomes += [act.outcome for act in acts]
        if acts and "write" in asked.call.credential.rights:
            _record(asked.call, asked.session, asked.message.id if asked.message else None, acts)

    def _attempt(self, asked: Asked, followed: Followed) -> Act:
        """A refusal changes nothing and is reported. It does not keep the message from being stored."""
        request = asked.request
        record = CallRecord(f"request.{request.kind}", asked.call.caller.interface)
        call = replace(asked.call, operation=follow_request, record=record, is_finished=False)
        asked = replace(asked, call=call)
        try:
            with call.database.transaction():
                act = self.actions.carry_out(asked)
        except MemoryOff:
            act = asked.result("refused", summaries.MEMORY_OFF)
        except (Conflict, Forbidden, InvalidInput, LimitExceeded, NotFound):
            act = asked.result("refused", summaries.NOT_ALLOWED)
        if request.kind == "forget" and act.outcome.status == "done":
            followed.values += request.values
        record.memory_ids = list(dict.fromkeys([*record.memory_ids, *act.outcome.memories]))
        record.outcome = _LOGGED_AS.get(act.outcome.status, "skipped")
        followed.unlogged.append((call, act.outcome))
        return act


def _is_own_speech(draft: Draft) -> bool:
    return (
        draft["role"] == "user"
        and "forwarded_from" not in draft.get("metadata", ())
        and not (draft.get("derived_from") or draft.get("tool_call_id"))
    )


def _record(call: Call, session: str, message: str | None, acts: list[Act]) -> None:
    limits = next(
        (one for one in ("conversation", "next", "reply") if any(act.limits == one for act in acts)), None
    )
    call.rows(
        "record_requests",
        session=session,
        message=message,
        acts=dump_acts(acts),
        limits=limits,
        due_at=next_due(acts),
    )


def _earlier_outcomes(call: Call, ids: list[str]) -> list[RequestOutcome]:
    rows = call.database.rows("requests_of_messages", tenant=call.tenant, ids=ids)
    return [replace(act.outcome, is_repeat=True) for _, acts in rows for act in load_acts(acts)]


def _storable(outcome: RequestOutcome) -> object:
    return adapter(RequestOutcome).dump_python(replace(outcome, profile=None, is_repeat=True))


def _replies_without(drafts: list[Draft], values: Sequence[str]) -> list[Draft]:
    """Keep the replies to a request from storing the forgotten values again."""
    end = next((index for index, draft in enumerate(drafts) if draft["role"] == "user"), len(drafts))
    return [draft | {"text": without_values(draft["text"], values)} for draft in drafts[:end]] + drafts[end:]
