"""What the agent, the user, the chat and the template contribute to a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass

from reticent.core.call import Call
from reticent.core.fields import ModelTier

DEFAULT_TEMPLATE = "default"


@dataclass(frozen=True)
class PromptSettings:
    """The result of the SQL function _prompt_settings. The defaults apply while the database is down."""

    user: str | None = None
    is_alone: bool = False
    has_memory: bool = True
    agent_name: str | None = None
    agent_prompt: str | None = None
    model: str | None = None
    model_tier: ModelTier = "standard"
    chat_purpose: str | None = None
    user_goal: str | None = None
    template_version: int = 0
    template_text: str | None = None
    timezone: str | None = None
    # The ids of the chat's first participants, and how many it has in all.
    participants: Sequence[str] = ()
    participant_count: int = 0
    has_strangers: bool = False


def read_prompt_settings(call: Call, template: str) -> PromptSettings:
    return PromptSettings(*call.rows("prompt_settings", template=template)[0])
