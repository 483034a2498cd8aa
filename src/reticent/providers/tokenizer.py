"""Chooses the tokenizer: the built-in one, or a model's own from a file or from Hugging Face."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from reticent.errors import InvalidInput
from reticent.providers.model_files import is_path
from reticent.providers.o200k import O200kBase

log = logging.getLogger("reticent")

_FILE = "tokenizer.json"


class Tokenizer(Protocol):
    """Counts tokens as a language model does."""

    def count(self, text: str, /) -> int:
        """Return how many tokens the text has."""


class FileTokenizer:
    def __init__(self, name: str, path: Path) -> None:
        import tokenizers

        self.name = name
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(path).compile()
        except Exception as error:
            raise InvalidInput(
                f"RETICENT_TOKENIZER is {name!r}, where no {_FILE} loads. Check it."
            ) from error

    def count(self, text: str, /) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids)


def get_tokenizer(tokenizer: str | Tokenizer | None) -> Tokenizer:
    return _load(tokenizer) if isinstance(tokenizer, str) else tokenizer or O200kBase()


@lru_cache(maxsize=4)
def _load(name: str) -> Tokenizer:
    if name == O200kBase.name:
        return O200kBase()
    if is_path(name):
        path = Path(name).expanduser()
        return FileTokenizer(name, path / _FILE if path.is_dir() else path)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, _FILE)
        path = Path(cached if isinstance(cached, str) else hf_hub_download(name, _FILE))
    except Exception as error:  # noqa: BLE001 - the hub's errors are many, and the result names its tokenizer
        log.warning("Cannot get the tokenizer %r (%s), so o200k_base counts.", name, type(error).__name__)
        return O200kBase()
    return FileTokenizer(name, path)
