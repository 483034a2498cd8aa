"""The job that carries out requests to forget at a later time."""

from collections.abc import Callable
from dataclasses import replace

from reticent.core.call import Call
from reticent.core.call_record import CallRecord
from reticent.core.caller import Caller
from reticent.core.credentials import USUAL_RIGHTS, Credential
from reticent.db.database import Database
from reticent.errors import Forbidden, MemoryOff, NotFound
from reticent.jobs.models import Counts
from reticent.jobs.runs import ALWAYS, JobDefinition, JobRun
from reticent.requests.acts import load_acts
from reticent.requests.conductor import Conductor
from reticent.requests.operations import follow_request


def forget_job(conductor: Conductor, owner: Callable[[str], Caller]) -> JobDefinition:
    """`owner` returns a caller for an interface. Each request gets the bindings of the credential that made it."""

    def forget(run: JobRun) -> Counts:
        due = run.rows("requests_due", due_by=None)
        for id, acts, user, agent, project, chat in () if run.is_dry else due:
            run.heartbeat()
            schedule = next(act.changes.schedule for act in load_acts(acts) if act.changes.schedule)
            scope = {"user": user, "agent": agent, "project": project}
            bound = {part: scope[part] for part in schedule.bound}
            credential = Credential(run.tenant, schedule.credential, USUAL_RIGHTS, bound)
            caller = replace(owner("job"), credential=credential)
            # Someone who has left the chat can still forget their own words.
            for room in dict.fromkeys([chat, None]):
                principal = caller.principal(**scope, area=schedule.area, chat=room)
                record = CallRecord("request.forget", caller.interface)
                try:
                    conductor.follow_due(Call(caller, follow_request, principal, record, run.database), id)
                    break
                except (Forbidden, MemoryOff, NotFound):
                    continue
            else:
                run.rows("postpone_request", id=id)
        return {"requests": len(due)}

    def tenants_waiting(database: Database) -> list[str]:
        return [tenant for (tenant,) in database.rows("tenants_with_requests_due")]

    return JobDefinition("forget", ALWAYS, forget, tenants_waiting, purge_due_query="requests_due")
