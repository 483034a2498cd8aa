"""A real llama.cpp server with a tiny model. Both are fetched into the user's cache folder on first use."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import filelock
import numpy as np
import platformdirs

from tests.support import interfaces

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FOLDER = platformdirs.user_cache_path("reticent") / "components"


@contextmanager
def serving():
    """Yield the base URL."""
    _FOLDER.mkdir(parents=True, exist_ok=True)
    program, weights = _FOLDER / "llama/bin/llama-server", _FOLDER / "smol.gguf"
    with filelock.FileLock(_FOLDER / "llama.lock"):
        if not (program.exists() and weights.exists()):
            subprocess.run([sys.executable, "-m", __name__], check=True, cwd=Path(__file__).parents[2])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 4096 -t 1 --jinja --offline".split()
    with interfaces.running([program, "-m", weights, *options], r"listening on http"):
        yield f"http://127.0.0.1:{port}/v1"


async def _install():
    import rattler

    records = await rattler.solve(
        ["conda-forge"], ["llama.cpp * cpu*"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, _FOLDER / "llama", show_progress=False)


def _convert():
    import gguf
    import ml_dtypes  # noqa: F401 - it teaches numpy bfloat16
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    config, tokens, chat = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    vocabulary = sorted(tokens["model"]["vocab"], key=tokens["model"]["vocab"].get)
    special = {token["content"] for token in tokens["added_tokens"] if token["special"]}
    writer = gguf.GGUFWriter(_FOLDER / "smol.partial", "llama")
    for name, value in {
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "head_count": heads["q_proj"],
        "head_count_kv": heads["k_proj"],
        "rope_freq_base": config["rope_theta"],
        "rope_dimension_count": config["hidden_size"] // heads["q_proj"],
        "layer_norm_rms_eps": config["rms_norm_eps"],
        "file_type": gguf.LlamaFileType.MOSTLY_Q8_0,
        "quantization_version": gguf.GGML_QUANT_VERSION,
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": vocabulary,
        "token_types": [
            gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary
        ],
        "token_merges": [m if isinstance(m, str) else " ".join(m) for m in tokens["model"]["merges"]],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": config["eos_token_id"],
        "add_bos_token": False,
        "chat_template": chat["chat_template"],
    }.items():
        getattr(writer, f"add_{name}")(value)
    names, eight_bits = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, stored in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        tensor = stored.astype(np.float32)
        # llama.cpp pairs the rotated dimensions differently.
        if count := heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        own_name = names.get_name(name, try_suffixes=(".weight",))
        if tensor.ndim == 2:
            writer.add_tensor(own_name, gguf.quants.quantize(tensor, eight_bits), raw_dtype=eight_bits)
        else:
            writer.add_tensor(own_name, tensor)
    for step in (
        writer.write_header_to_file,
        writer.write_kv_data_to_file,
        writer.write_tensors_to_file,
        writer.close,
    ):
        step()
    (_FOLDER / "smol.partial").replace(_FOLDER / "smol.gguf")


if __name__ == "__main__":
    asyncio.run(_install())
    _convert()
    # Rattler's threads may still be calling into Python, which is unsafe while it shuts down.
    os._exit(0)
