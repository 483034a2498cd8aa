"""Finds an ONNX model's files, in a folder or on Hugging Face."""

import errno
import hashlib
import json
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs

from reticent.errors import InvalidInput, Unavailable
from reticent.settings import MULTILINGUAL_EMBEDDER

# The quantised file is about twice as fast, with the same recall.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_SAFETENSORS = "model.safetensors"
# The multilingual model's scale and classifiers were fitted to our own quantisation of these weights.
_PREFERRED_WEIGHTS = {MULTILINGUAL_EMBEDDER: (_SAFETENSORS,)}
_TOKENIZER = "tokenizer.json"
_SETTINGS = ("config.json", "sentence_bert_config.json", "1_Pooling/config.json")
_WHAT_IS_NEEDED = "A model needs tokenizer.json, and onnx/model.onnx, model.onnx or model.safetensors."


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    weights: Path
    revision: str | None = None

    @property
    def tokenizer(self) -> Path:
        return self.folder / _TOKENIZER

    def onnx(self) -> Path:
        """Return the file to run, converting the weights on first use if they are not ONNX."""
        if self.weights.name != _SAFETENSORS:
            return self.weights
        source = self.weights.resolve()
        digest = hashlib.sha256(f"{source} {source.stat().st_mtime_ns}".encode(errors="replace")).hexdigest()
        converted = platformdirs.user_cache_path("reticent") / "models" / f"{digest[:24]}.onnx"
        if not converted.exists():
            from reticent.providers import bert

            bert.convert(self.folder, converted)
        return converted

    def settings(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return dict(json.loads(path.read_bytes())) if path.exists() else {}


def is_path(model: str) -> bool:
    try:
        return model.startswith(("/", ".", "~")) or model.endswith(".onnx") or Path(model).exists()
    except OSError:
        return True


def name_of(model: str) -> str:
    """A model on disk is named by a hash of its weights, because its folder may be moved or overwritten."""
    if not is_path(model):
        return model
    with locate(model).weights.open("rb") as file:
        return f"onnx:{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"


def locate(model: str, revision: str | None = None) -> ModelFiles:
    if not is_path(model):
        cached = _from_cache(model, revision) or _download(model, revision)
        # The hub's cache names each folder by its commit.
        return replace(cached, revision=cached.folder.name)
    try:
        path = Path(model).expanduser().absolute()
        files = _from_weights_file(path) if path.is_file() else _from_folder(path)
    except (OSError, RuntimeError):
        files = None
    if files is None:
        raise InvalidInput(f"There is no ONNX model at {model!r}. {_WHAT_IS_NEEDED}")
    return files


def _from_weights_file(weights: Path) -> ModelFiles | None:
    folders = (folder for folder in weights.parents[:2] if (folder / _TOKENIZER).is_file())
    return next((ModelFiles(folder, weights) for folder in folders), None)


def _from_folder(folder: Path, candidates: tuple[str, ...] = _WEIGHTS) -> ModelFiles | None:
    weights = next((folder / name for name in candidates if (folder / name).is_file()), None)
    return ModelFiles(folder, weights) if weights and (folder / _TOKENIZER).is_file() else None


def _from_cache(repository: str, revision: str | None) -> ModelFiles | None:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        tokenizer = try_to_load_from_cache(repository, _TOKENIZER, revision=revision)
    except errors.HFValidationError:
        raise _unknown_model_error(repository) from None
    candidates = _PREFERRED_WEIGHTS.get(repository, ()) + _WEIGHTS
    return _from_folder(Path(tokenizer).parent, candidates) if isinstance(tokenizer, str) else None


def _download(repository: str, revision: str | None) -> ModelFiles:
    from huggingface_hub import hf_hub_download

    available = _list_files(repository, revision)
    weights = next((name for name in _PREFERRED_WEIGHTS.get(repository, _WEIGHTS) if name in available), None)
    if weights is None or _TOKENIZER not in available:
        raise InvalidInput(
            f"{repository!r} has no model that Reticent can run. {_WHAT_IS_NEEDED} Choose one that has."
        )
    print(f"Downloading the model {repository} (first use only) ...", file=sys.stderr)
    try:
        # The weights come last, so a folder that has them is complete.
        for name in (*_SETTINGS, _TOKENIZER, f"{weights}_data", weights):
            if name in available:
                path = Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:
        # The model exists, so no status here means that its name is wrong.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            fix = "Free some space, or set HF_HOME to a folder that has it."
        elif _status(error) in (401, 403):
            fix = "If the model is gated, accept its terms and set HF_TOKEN."
        else:
            fix = "The download broke off, and the next use tries it again."
        raise _download_error(repository, error, fix) from error
    return ModelFiles(path.parents[weights.count("/")], path)


def _list_files(repository: str, revision: str | None) -> list[str]:
    from huggingface_hub import errors, list_repo_files

    try:
        return list_repo_files(repository, revision=revision)
    except Exception as error:
        if isinstance(error, errors.HFValidationError) or _status(error) in (401, 404):
            raise _unknown_model_error(repository) from None
        raise _download_error(repository, error, "The first use needs the network.") from error


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _download_error(repository: str, error: Exception, fix: str) -> Unavailable:
    cause = " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__
    return Unavailable(
        f"Cannot download the model {repository!r}: {cause}. {fix} Or set RETICENT_EMBEDDER to a folder that "
        "holds the model."
    )


def _unknown_model_error(model: str) -> InvalidInput:
    return InvalidInput(
        f"There is no model {model!r}, as a folder or on Hugging Face. Check the name. For a model behind an "
        "OpenAI-compatible endpoint, also set RETICENT_EMBEDDER_URL."
    )
