"""Operations that forget by description. `restore` undoes them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import Field

from reticent.core.call import Call
from reticent.core.fields import Flag, Text
from reticent.core.operations import Replay, operation
from reticent.core.validation import Input
from reticent.forgetting.models import ForgetAboutReport

if TYPE_CHECKING:
    from reticent.forgetting.forgetter import Forgetter


class ForgetAbout(Input):
    text: Text = Field(max_length=2_000, description="A topic, or a value such as a code or a quoted phrase.")
    dry_run: Flag = Field(False, description="Only report what would be forgotten.")


def _without_texts(report: ForgetAboutReport) -> dict[str, Any]:
    return vars(replace(report, memories=[]))


# The texts are gone, so a repeat gets the report without its `memories`.
REPLAY = Replay(lambda call, request, saved: ForgetAboutReport(**saved), _without_texts)


# The report quotes memories, so these need the right to read too.
@operation("POST /forgettings", right="write", also_needs=("read",), lane="bulk", replay=REPLAY)
def forget_about(call: Call, request: ForgetAbout, forgetter: "Forgetter") -> ForgetAboutReport:
    return logged(call, forgetter.forget(call, request.text, dry_run=request.dry_run))


def logged(call: Call, report: ForgetAboutReport) -> ForgetAboutReport:
    (call.record.add_reads if report.dry_run else call.record.add_writes)(report.memories)
    return report
