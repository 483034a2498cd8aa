"""Carries out one request. Forgetting and undoing are here, and the other kinds in `audiences` and `standing`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from reticent.errors import NotFound
from reticent.forgetting.forgetter import Forgetter
from reticent.forgetting.models import ForgetAboutReport
from reticent.memories.models import Memory
from reticent.profiles.replacement import content_words
from reticent.requests import audiences, summaries
from reticent.requests.acts import Act, Asked, Changes, Schedule
from reticent.requests.english import clauses, objects
from reticent.requests.english.due_time import due_time
from reticent.requests.standing import StandingRequests, remove_entry

# Fewer words than this beside a request are only its courtesies.
_OTHER_NEWS_WORDS = 2


class _RollBack(Exception):
    """Ends a transaction whose changes are not wanted."""


@dataclass(frozen=True)
class Actions:
    forgetter: Forgetter
    standing: StandingRequests

    def carry_out(self, asked: Asked) -> Act:
        call, request = asked.call, asked.request
        if call.principal.scope_value("user") is None:
            return asked.result("refused", summaries.NO_USER)
        if request.kind != "show_profile":
            call.credential.require("write")
        if asked.is_from_tool:
            # A model's ids must be in the scope's own project.
            for id in set(request.turn_ids) - {turn.id for turn in asked.turns}:
                call.rows("history", id=id)
        return {
            "forget": self._forget,
            "confide": self._confide,
            "remember": self.standing.remember,
            "instruct": self.standing.instruct,
            "withdraw": self.standing.withdraw,
            "undo": _undo,
            "show_profile": self.standing.show_profile,
            "share": audiences.propose_sharing,
            "confirm": audiences.confirm,
        }[request.kind](asked)

    def _forget(self, asked: Asked) -> Act:
        request = asked.request
        if request.is_deferred:
            if request.when and asked.message and (act := self._schedule(asked, asked.message)):
                return act
            # A yes is carried out by reading the stored message again.
            if asked.message and not request.is_interpreted:
                return asked.result("needs_confirmation", summaries.CANNOT_SCHEDULE, summaries.FORGET_NOW)
            return asked.result("refused", summaries.CANNOT_SCHEDULE)
        if request.values:
            return _reported(asked, self._run(asked, values=request.values, ids=request.turn_ids))
        if request.points_to or not request.text:
            return self._forget_pointed(asked)
        asking = _asking_part(asked)
        with suppress(_RollBack), asked.call.database.transaction():
            # A message that also says other things loses only its request, and the rest is judged like any other.
            cut = (
                [self.forgetter.forget(asked.call, "", values=[asking], ids=asked.message_ids, once=True)]
                if asking
                else []
            )
            report = self._run(asked, is_in_request=not asking)
            if report.is_unclear:
                raise _RollBack
            return _reported(asked, report, *cut)
        if report.others_remain:
            return asked.result("nothing", summaries.NOTHING_TO_FORGET, summaries.OTHERS_REMAIN)
        is_about_speaker = request.language != "en" or objects.ABOUT_SPEAKER.search(request.text)
        if asked.message and not asking and is_about_speaker:
            # Otherwise "forget that I have diabetes" would be how memory learns of it.
            asked.call.rows("forget", id=asked.message.id)
            changes = Changes(forgotten=asked.message_ids)
            return asked.result("unclear", summaries.ONLY_REQUEST_FORGOTTEN, changes=changes, limits="reply")
        return asked.result("unclear", summaries.FORGET_WHAT)

    def _schedule(self, asked: Asked, message: Memory) -> Act | None:
        """Return None if the request names no time of the calendar."""
        call, request = asked.call, asked.request
        zone = call.rows("room_timezone")[0][0]
        due = due_time(request.when, message.valid_from.astimezone(ZoneInfo(zone)))
        if due is None:
            return None
        at_once = replace(asked, request=replace(request, is_deferred=False))
        if due <= asked.state.now:
            return self._forget(at_once)
        # No one can be asked later what they meant, so it is tried now.
        with suppress(_RollBack), call.database.transaction():
            trial = self._forget(at_once)
            raise _RollBack
        if not trial.changes.forgotten:
            return trial
        schedule = Schedule(
            due.isoformat(),
            zone,
            call.credential.id,
            list(call.credential.bound),
            call.principal.fields.area,
            list(request.turn_ids),
        )
        summary = summaries.SCHEDULED.format(time=due)
        return asked.result("scheduled", summary, changes=Changes(schedule=schedule), limits="reply")

    def _forget_pointed(self, asked: Asked) -> Act:
        call, request = asked.call, asked.request
        ids = asked.message_ids if request.points_to == "this" else asked.own_turn_ids
        if request.points_to == "conversation" and asked.may_store:
            ids = audiences.own_conversation(asked)
        if not ids:
            return asked.result("unclear", summaries.FORGET_WHAT)
        report = self.forgetter.forget(call, "", ids=ids)
        gone = [memory.id for memory in report.memories]
        # The room may be unable to hear a message that its writer can still forget.
        unheard = []
        for id in (id for id in ids if id not in gone):
            with suppress(NotFound):
                call.rows("forget", id=id)
                unheard.append(id)
        if not (gone or unheard):
            return asked.result("nothing", summaries.NOTHING_TO_FORGET)
        undo = [*filter(None, [report.id]), *unheard]
        return asked.result(
            "done",
            summaries.FORGOTTEN,
            summaries.LAST_HOUR * (request.points_to == "conversation"),
            summaries.CAN_UNDO,
            memories=[*gone, *unheard],
            changes=Changes(forgotten=undo),
            limits="reply",
            restore_id=undo[0],
        )

    def _run(
        self,
        asked: Asked,
        *,
        values: tuple[str, ...] = (),
        ids: tuple[str, ...] = (),
        is_in_request: bool = True,
        dry_run: bool = False,
    ) -> ForgetAboutReport:
        return self.forgetter.forget(
            asked.call,
            asked.request.text,
            values=values,
            kept=asked.request.kept,
            ids=ids,
            request_id=asked.message.id if asked.message and is_in_request else None,
            own_only=True,
            confined=asked.is_from_tool,
            dry_run=dry_run,
            is_english=asked.request.language == "en",
        )

    def _confide(self, asked: Asked) -> Act:
        found = []
        if asked.request.text and asked.call.principal.fields.branch is None:
            found = self._run(asked, dry_run=True).memories
        user = asked.call.rows("profile_user")[0][0]
        own = [m for m in found if m.user == user and m.role in (None, "user") and not m.derived_from]
        return audiences.confide(asked, [memory.id for memory in own])


def _asking_part(asked: Asked) -> str | None:
    """Return the clause that asks to forget the topic, if the message says more than that."""
    text = asked.message.text if asked.message else ""
    parts = clauses.REQUEST_BREAK.split(text)
    words = asked.request.text.casefold().split()
    asking = next((part for part in reversed(parts) if all(word in part.casefold() for word in words)), None)
    if asking is None or len(content_words(text.replace(asking, ""))) < _OTHER_NEWS_WORDS:
        return None
    return str(asking).strip()


def _reported(asked: Asked, report: ForgetAboutReport, *earlier: ForgetAboutReport) -> Act:
    remaining = summaries.OTHERS_REMAIN * report.others_remain
    if report.is_unclear:
        return asked.result("unclear", summaries.FORGET_WHAT)
    # A value may have stood only where the room cannot hear it, so an empty report does not show that nothing changed.
    return asked.result(
        "done",
        summaries.VALUE_REMOVED if report.rewritten or asked.request.values else summaries.FORGOTTEN,
        remaining,
        summaries.KEYWORDS_ONLY * report.degraded,
        summaries.CAN_UNDO,
        memories=[memory.id for memory in report.memories],
        changes=Changes(forgotten=[one.id for one in (*earlier, report) if one.id]),
        limits="reply",
        restore_id=report.id,
    )


def _undo(asked: Asked) -> Act:
    call, state = asked.call, asked.state
    acts = [
        act for act in state.last_acts if act.changes != Changes() and state.gives_meaning_to(asked.request)
    ]
    if not acts:
        return asked.result("nothing", summaries.NOTHING_TO_UNDO)
    for changes in (act.changes for act in reversed(acts)):
        for id in reversed(changes.forgotten):
            call.rows("restore", id=id)
        for id, version in changes.versions.items():
            call.rows("restore_audience", id=id, version=version)
        for id in changes.added_notes:
            call.rows("forget", id=id)
        for id in changes.added_entries:
            remove_entry(call, id)
        if changes.unprofiled:
            call.rows("reset_profile_spans", ids=changes.unprofiled)
    call.database.rows("lift_request_limits", tenant=call.tenant, id=state.last_id)
    return asked.result(
        "done", summaries.UNDONE, memories=[id for act in acts for id in act.outcome.memories]
    )
