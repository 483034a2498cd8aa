"""The data set format of `reticent eval`: JSON Lines, with one case on each line."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from reticent.core import limits
from reticent.core.fields import Id, Label, MessageRole, Prose, QueryText, Time
from reticent.core.validation import validate
from reticent.errors import InvalidInput
from reticent.files import json_lines

Name = Annotated[Id, BeforeValidator(lambda name: str(name) if type(name) is int else name)]


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("is empty. Give the words to look for")
    return value


Value = Annotated[Prose, AfterValidator(_not_blank)]


class _Line(BaseModel):
    """Unknown fields are allowed, because data sets have their own. The report lists them."""

    model_config = ConfigDict(extra="allow")


class Entry(_Line):
    """A message or a note."""

    id: Name
    text: Prose
    session: Name | None = None
    at: Time | None = None
    speaker: Label | None = None
    role: MessageRole | None = None


class Question(_Line):
    text: QueryText
    evidence: list[Name] = []
    values: list[Value] = []
    outdated: list[Value] = []
    deleted: list[Value] = []
    # Nothing stored bears on the question, so only its prompt's size is measured.
    unrelated: bool = False
    # The message after which it is asked. By default, the last one.
    after: Name | None = None
    at: Time | None = None
    type: Name | None = None
    answer: Any = None

    @model_validator(mode="after")
    def _outdated_has_current(self) -> Self:
        if self.outdated and not self.values:
            raise ValueError("has outdated values but no current ones. Give those as values")
        return self

    @property
    def is_labelled(self) -> bool:
        return bool(self.evidence or self.values or self.deleted or self.unrelated)


class Case(_Line):
    case: Name | None = None
    messages: list[Entry] = []
    notes: list[Entry] = []
    questions: list[Question]

    @model_validator(mode="after")
    def _ids_exist(self) -> Self:
        ids = {entry.id for entry in self.entries}
        if len(ids) < len(self.entries):
            raise ValueError("gives two messages or notes the same id")
        positions = {message.id: position for position, message in enumerate(self.messages)}
        for index, question in enumerate(self.questions):
            for missing in set(question.evidence) - ids:
                raise ValueError(
                    f"has no message or note {missing!r}, which questions[{index}] names as evidence"
                )
            if question.after is None:
                continue
            if question.after not in positions:
                raise ValueError(
                    f"has no message {question.after!r}, which questions[{index}] is asked after"
                )
            for id in question.evidence:
                if positions.get(id, 0) > positions[question.after]:
                    raise ValueError(f"asks questions[{index}] before its evidence {id!r} is stored")
        return self

    @property
    def entries(self) -> list[Entry]:
        return self.messages + self.notes

    @property
    def unknown_fields(self) -> set[str]:
        return {name for line in (self, *self.entries, *self.questions) for name in line.model_extra or ()}


def read_cases(path: Path) -> list[Case]:
    try:
        with path.open("rb") as file:
            cases = [
                validate(Case, line, f"{place}: case") for place, line in json_lines.read(file, str(path))
            ]
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not any(question.is_labelled for case in cases for question in case.questions):
        raise InvalidInput(
            f"{path} has no question with evidence or values. docs/reference/evaluation.md gives the format."
        )
    return cases


def calibration_pairs(cases: list[Case]) -> list[tuple[str, str]]:
    """Pair each question with its first evidence, for calibration. If there are too many, sample them evenly."""
    pairs = []
    for case in cases:
        texts = {entry.id: entry.text for entry in case.entries}
        pairs += [
            (question.text, texts[question.evidence[0]]) for question in case.questions if question.evidence
        ]
    return [pair for pair in pairs[:: len(pairs) // limits.CALIBRATION_PAIRS + 1] if pair[1].strip()]
