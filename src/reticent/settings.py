"""Settings, from arguments, then RETICENT_* variables, then a .env file in the working folder."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from reticent.core.fields import Amount, Id, Label, ModelTier, SensitiveKind, Text, parse_sensitive_kinds
from reticent.core.validation import input_error, unknown_name
from reticent.errors import InvalidInput

TASK_TYPES = {
    "code-review": ["task", "error", "preference"],
    "story-generation": ["interaction", "insight", "preference"],
    "sprint-planning": ["task", "insight"],
    "optimization": ["error", "task", "insight"],
}
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _embedder(value: object) -> object:
    if isinstance(value, Path):
        return str(value.absolute())
    name = value if isinstance(value, str) else getattr(value, "name", None)
    if not (name and isinstance(name, str) and (name is value or callable(getattr(value, "embed", None)))):
        raise ValueError("must be a model's name or path, or an object with `name` and `embed(texts)`")
    return value


def _reranker(value: object) -> object:
    if isinstance(value, Path):
        return str(value.absolute())
    if not (value is None or (value and isinstance(value, str)) or callable(getattr(value, "rerank", None))):
        raise ValueError("must be a model's name or path, or an object with `rerank(query, texts)`")
    return value


def _tokenizer(value: object) -> object:
    if isinstance(value, Path):
        return str(value.absolute())
    if not (value is None or (value and isinstance(value, str)) or callable(getattr(value, "count", None))):
        raise ValueError("must be a model's name, a path, or an object with `count(text)`")
    return value


def _second_source(value: object) -> object:
    if not (value is None or (isinstance(getattr(value, "name", None), str) and hasattr(value, "search"))):
        raise ValueError("must be an object with `name` and `search(query, user=, limit=)`")
    return value


def _split_list(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def _network(value: str) -> str:
    try:
        return value if value == "*" else str(ipaddress.ip_network(value, strict=False))
    except ValueError:
        raise ValueError("must list IP addresses or networks, such as 10.0.0.0/8, or be *") from None


def _hosts(values: list[str]) -> list[str]:
    hosts = [value.lower() for value in values if value]
    if not all(re.fullmatch(r"[a-z0-9.-]+(:[0-9]+)?", host) for host in hosts):
        raise ValueError("must list hosts, such as claude.ai or apps.example.org:8443, or be none")
    return [host for host in hosts if host != "none"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="RETICENT_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
    )

    database_url: SecretStr | None = Field(
        None, description="An existing PostgreSQL. Without it, a private one runs in `home`."
    )
    replica_url: SecretStr | None = Field(None, description="A streaming replica of it, to recall from.")
    auto_migrate: bool = Field(
        True, description="Upgrade the schema when a store is opened. Without it, run `reticent db migrate`."
    )
    home: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("reticent"),
        description="Where the private server keeps its data.",
    )
    resident: bool = Field(
        True, description="Run quick commands and hooks in a background process that stays loaded."
    )
    tenant: Id = Field("default", description="The tenant that the library and the CLI work in.")
    require_user: bool = Field(False, description="Refuse a scope that names no user and no chat.")
    pool_size: int = Field(10, ge=1, description="The most database connections that a process opens.")
    statement_timeout: float = Field(
        60, gt=0, description="Seconds that one SQL statement may take. Maintenance gets at least six hours."
    )
    cache_mb: int = Field(
        128, ge=1, description="The most megabytes of vectors that a process keeps, to recall faster."
    )
    embedder: Annotated[Any, BeforeValidator(_embedder)] = Field(
        DEFAULT_EMBEDDER,
        description="An ONNX model's Hugging Face name or path; with `embedder_url`, that endpoint's model.",
    )
    embedder_url: str | None = Field(None, description="The base URL of an OpenAI-compatible endpoint.")
    embedder_api_key: SecretStr | None = Field(None, description="The key for `embedder_url`.")
    embedder_timeout: float = Field(10, gt=0, description="Seconds to wait for `embedder_url`.")
    embedder_query_prefix: str = Field("", description="Put before each query, for models such as E5.")
    embedder_text_prefix: str = Field("", description="Put before each stored text, for the same models.")
    reranker: Annotated[Any, BeforeValidator(_reranker)] = Field(
        None, description="A cross-encoder's Hugging Face name or path, to reorder the best hits with."
    )
    task_types: dict[Id, list[Label]] = Field(
        TASK_TYPES,
        description="The memory types that each task keeps, as JSON. It replaces the built-in table.",
    )
    recall_timeout: float = Field(
        2, gt=0, description="Seconds that a recall waits for an outside embedder or the second source."
    )
    result_cache: bool = Field(
        False, description="Keep recent results, to answer again and to ride out an outage."
    )
    second_source: Annotated[Any, BeforeValidator(_second_source)] = Field(
        None, description="Another memory system to ask too. It can be given only in Python."
    )
    tokenizer: Annotated[Any, BeforeValidator(_tokenizer)] = Field(
        None,
        description="The language model's tokenizer, by Hugging Face name or path. By default, o200k_base.",
    )
    llm_url: str | None = Field(None, description="The base URL of an OpenAI-compatible chat endpoint.")
    llm_api_key: SecretStr | None = Field(None, description="The key for `llm_url`.")
    llm_model: Label | None = Field(
        None, description="The model for a price class that has none, and the last resort."
    )
    llm_tiers: dict[ModelTier, Annotated[list[Label], BeforeValidator(_split_list)]] = Field(
        {}, description="The models of each price class, in the order in which to try them, as JSON."
    )
    openrouter_zdr: bool = Field(
        True, description="Have OpenRouter use only providers with zero data retention."
    )
    llm_timeout: float = Field(
        60, gt=0, description="Seconds to wait for a model's answer, or for its next words."
    )
    llm_max_output_tokens: Amount = Field(
        1024, description="The longest answer, unless a call says otherwise."
    )
    llm_length_field: Literal["max_tokens", "max_completion_tokens"] | None = Field(
        None, description="The field that limits the answer. By default it follows from `llm_url`."
    )
    llm_reasoning_effort: Label | None = Field(
        None, description="How much the model reasons, such as none, low or high. By default, its own choice."
    )
    extract_facts: bool = Field(
        False, description="Let the model draw facts from new messages, and write summaries."
    )
    extract_instructions: Text | None = Field(None, description="What is worth keeping, in your own words.")
    interpret_requests: bool = Field(
        False, description="Let the model read short messages for requests that the grammar misses."
    )
    redact_stored: Annotated[list[SensitiveKind], NoDecode, BeforeValidator(parse_sensitive_kinds)] = Field(
        [],
        description="Kinds to add to those that the tenant redacts before storing, separated by commas, or `all`.",
    )
    jwt_secret: SecretStr | None = Field(
        None, min_length=32, description="Accept HS256 tokens signed with this."
    )
    jwt_jwks_url: str | None = Field(
        None, pattern="^https?://", description="Accept tokens signed with a key that this URL lists."
    )
    jwt_issuer: str | None = Field(None, description="The `iss` that tokens must have.")
    jwt_audience: str | None = Field(None, description="The `aud` that tokens must have.")
    oauth_client_hosts: Annotated[
        list[str], NoDecode, BeforeValidator(_split_list), AfterValidator(_hosts)
    ] = Field(
        ["claude.ai", "chatgpt.com", "vscode.dev"],
        description="The hosts to fetch OAuth clients' metadata documents from, separated by commas, or `none`.",
    )
    key_rate_limit: Amount | None = Field(
        None, description="Calls a minute for a key that has no limit of its own."
    )
    user_rate_limit: Amount | None = Field(
        None, description="Calls a minute for each user, over all keys and tokens."
    )
    model_rate_limit: int = Field(
        60,
        ge=0,
        lt=2**31,
        description="Calls that use a language model, each hour for each user. 0 is no limit.",
    )
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_split_list)] = Field(
        [], description="Sites whose pages may call the server, separated by commas."
    )
    trusted_proxies: Annotated[
        list[Annotated[str, AfterValidator(_network)]], NoDecode, BeforeValidator(_split_list)
    ] = Field(
        ["127.0.0.1", "::1"],
        description="The addresses or networks whose X-Forwarded-* headers are believed, separated by commas, or `*`.",
    )
    max_requests: int = Field(
        256,
        ge=1,
        description="The most requests that a server holds at once. One tenant may have three quarters.",
    )
    bot_agent: Id | None = Field(None, description="The agent that the chat bots speak and remember as.")
    telegram_token: SecretStr | None = Field(None, description="The Telegram bot's token.")
    telegram_secret: SecretStr | None = Field(
        None, min_length=16, description="The `secret_token` of Telegram's webhook, which is off without it."
    )
    telegram_url: str = Field(
        "https://api.telegram.org", pattern="^https?://", description="The base URL of Telegram's Bot API."
    )
    whatsapp_token: SecretStr | None = Field(None, description="The access token for WhatsApp's Cloud API.")
    whatsapp_number_id: Id | None = Field(None, description="The id of the bot's WhatsApp phone number.")
    whatsapp_secret: SecretStr | None = Field(
        None,
        min_length=16,
        description="The app secret that signs WhatsApp's webhook, which is off without it.",
    )
    whatsapp_verify_token: SecretStr | None = Field(
        None, description="What WhatsApp must send in its handshake."
    )
    whatsapp_url: str = Field(
        "https://graph.facebook.com/v23.0", pattern="^https?://", description="The base URL of the Cloud API."
    )
    slack_token: SecretStr | None = Field(None, description="The Slack app's bot token, `xoxb-…`.")
    slack_app_token: SecretStr | None = Field(
        None, description="Its app-level token, `xapp-…`, for Socket Mode."
    )
    slack_secret: SecretStr | None = Field(
        None, min_length=16, description="The signing secret of Slack's webhook, which is off without it."
    )
    slack_member_role: Literal["employee", "client"] = Field(
        "employee", description="The role that a full member of the Slack workspace starts with."
    )
    slack_url: str = Field(
        "https://slack.com/api", pattern="^https?://", description="The base URL of Slack's Web API."
    )
    serve_jobs: bool = Field(
        True, description="Run scheduled jobs in the server. Without it, run `reticent worker`."
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="What the server and the worker log. At `info`, each call leaves a line."
    )

    @field_validator("extract_facts", "interpret_requests")
    @classmethod
    def _has_a_model(cls, is_on: bool, given: ValidationInfo) -> bool:
        if is_on and given.data.get("llm_url") is None:
            raise ValueError("needs a language model. Set RETICENT_LLM_URL too")
        return is_on

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        """An argument that is None counts as not given."""
        _refuse_unknown(arguments, list(cls.model_fields))
        _refuse_empty_limits(arguments)
        try:
            return cls(**{name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            named = f"The setting {name} (RETICENT_{name.upper()})"
            raise input_error([{**problem, "loc": ()}], named) from None
        except SettingsError as error:
            raise InvalidInput(f"A setting is not valid JSON: {error}.") from None
        except (OSError, UnicodeError) as error:
            raise InvalidInput(f"Cannot read .env: {error}. Save it as UTF-8, or move it away.") from None

    @property
    def names_embedder(self) -> bool:
        """Without one, each tenant gets the built-in model that suits its language."""
        return "embedder" in self.model_fields_set or bool(
            self.embedder_query_prefix or self.embedder_text_prefix
        )

    def with_embedder(self, embedder: object, arguments: dict[str, Any]) -> Self:
        """Return these settings for another model, without the old one's endpoint and prefixes."""
        names = [name for name in type(self).model_fields if name.startswith("embedder_")]
        _refuse_unknown(arguments, names)
        checked = self.of({"embedder": self.embedder if embedder is None else embedder, **arguments})
        base = self if embedder is None else self.with_bare_embedder(checked.embedder)
        given = {name: getattr(checked, name) for name, value in arguments.items() if value is not None}
        return base.model_copy(update={**given, "embedder": checked.embedder})

    def with_bare_embedder(self, embedder: object) -> Self:
        """Like `with_embedder`, for a model that needs no checks. It does not read the environment again."""
        fields = type(self).model_fields
        defaults = {name: field.default for name, field in fields.items() if name.startswith("embedder_")}
        return self.model_copy(update={**defaults, "embedder": embedder})


def _refuse_empty_limits(arguments: dict[str, Any]) -> None:
    """Other empty variables count as unset. For these, an unset shell variable would open access."""
    names = ["tenant", "require_user"]
    if any(
        arguments.get(name) or os.getenv(f"RETICENT_{name.upper()}")
        for name in ("jwt_secret", "jwt_jwks_url")
    ):
        names += ["jwt_issuer", "jwt_audience"]
    for name in names:
        if arguments.get(name) is None and os.getenv(variable := f"RETICENT_{name.upper()}") == "":
            raise InvalidInput(f"The variable {variable} is empty. Give it a value, or unset it.")


def _refuse_unknown(arguments: dict[str, Any], known: list[str]) -> None:
    for name in arguments.keys() - known:
        raise InvalidInput(f"The call {unknown_name('setting', name, known)}")
