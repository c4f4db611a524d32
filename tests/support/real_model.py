"""SmolLM2-135M-Instruct as a GGUF file: far too weak for users, but a real model on a real server."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tests.support.needs import need

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = Path(__file__).with_name("real_model.jinja")  # the model's own template leaves tools out


@dataclass(frozen=True)
class RealModel:
    gguf: Path
    template: Path

    @property
    def settings(self):
        """The [model] table. Greedy, so that a run can be repeated."""
        return {
            "api": "local",
            "name": str(self.gguf),
            "chat_template": str(self.template),
            "context_tokens": 2000,
            "max_output_tokens": 64,
            "extra_body": {"temperature": 0},
        }

    @property
    def toml(self):
        lines = [f"{key} = {json.dumps(value)}" for key, value in self.settings.items() if key != "extra_body"]
        return "\n".join(["[model]", *lines, "extra_body.temperature = 0", ""])


def real_model():
    """Call it from a test marked `real_model`."""
    wanted = os.environ.get("CI") or os.environ.get("NODBOT_TEST_REAL_MODEL")
    need(wanted, f"set NODBOT_TEST_REAL_MODEL=1 to download {REPOSITORY} (270 MB) and test on it")
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nodbot-tests")
    folder.mkdir(parents=True, exist_ok=True)
    gguf = folder / "smollm2-135m-instruct-q8_0.gguf"
    with FileLock(folder / "lock"):
        if not gguf.exists():
            _convert(gguf.with_suffix(".part"))
            gguf.with_suffix(".part").rename(gguf)
    return RealModel(gguf, TEMPLATE)


def _convert(target):
    import gguf
    from huggingface_hub import hf_hub_download

    config, tokenizer, weights = (
        Path(hf_hub_download(REPOSITORY, name)).read_bytes()
        for name in ("config.json", "tokenizer.json", "model.safetensors")
    )
    config = json.loads(config)
    writer = gguf.GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_vocabulary(writer, json.loads(tokenizer), config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in _tensors(weights):
        if count := heads.get(name.split(".")[-2]):
            tensor = _interleaved(tensor, count)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe(writer, config):
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ]:
        add(config[key])


def _add_vocabulary(writer, tokenizer, config):
    from gguf import TokenType

    tokens = sorted((number, token) for token, number in tokenizer["model"]["vocab"].items())
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([token for _, token in tokens])
    writer.add_token_types([TokenType.CONTROL if number in special else TokenType.NORMAL for number, _ in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(safetensors):
    """The file is a length, a JSON index, then bfloat16 numbers: each the top half of a float32."""
    import numpy

    data = 8 + int.from_bytes(safetensors[:8], "little")
    index = json.loads(safetensors[8:data])
    index.pop("__metadata__", None)
    for name, entry in index.items():
        start, end = entry["data_offsets"]
        halves = numpy.frombuffer(safetensors, numpy.uint16, (end - start) // 2, data + start)
        yield name, (halves.astype(numpy.uint32) << 16).view(numpy.float32).reshape(entry["shape"])


def _interleaved(tensor, heads):
    """Transformers keeps the two halves of each head's rotary rows apart; llama.cpp wants them in pairs."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).transpose(0, 2, 1, 3).reshape(tensor.shape)
