"""What one hook of a session leaves for the next. It holds ids and hashes, and no text."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

_KEPT_SECONDS = 30 * 24 * 3600
# The agent shortens a scheduled prompt when it lists it.
_COMPARED_CHARACTERS = 200


class SessionState(BaseModel):
    began_at: float = Field(default_factory=time.time)
    # The memories that the agent was shown at the start, and for the last prompt. Its answer derives from them.
    shown_at_start: list[str] = []
    shown_for_prompt: list[str] = []
    # Those that were shown and are gone. No answer is stored until they are restored.
    lost: list[str] = []
    may_store_answer: bool = True
    scheduled_prompts: list[str] = []

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            return cls(may_store_answer=False)

    def write(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        file.write_text(self.model_dump_json())


def digest(text: str) -> str:
    return hashlib.sha256(text.strip()[:_COMPARED_CHARACTERS].encode()).hexdigest()[:32]


def remove_old(folder: Path) -> None:
    for file in folder.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()
