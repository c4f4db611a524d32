"""Small real models as GGUF files, converted without torch. Too weak for users, but real models on a real server."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from tests.support.cache import made_once
from tests.support.needs import need


@dataclass(frozen=True)
class Source:
    repository: str
    architecture: str  # llama.cpp's names for the network, and for the way that it splits text
    pre_tokenizer: str
    template: Path | None  # None is the model's own
    context_tokens: int
    max_output_tokens: int


# SmolLM2's own template leaves tools out, and it calls one only after examples. Granite is trained to call them.
SMOLLM = Source(
    "HuggingFaceTB/SmolLM2-135M-Instruct", "llama", "smollm", Path(__file__).with_suffix(".jinja"), 2000, 64
)
GRANITE = Source("ibm-granite/granite-4.0-350m", "granite", "dbrx", None, 8000, 200)


@dataclass(frozen=True)
class RealModel:
    gguf: Path
    source: Source

    @property
    def settings(self):
        """The [model] table. Greedy, so that a run can be repeated."""
        return {
            "api": "local",
            "name": str(self.gguf),
            **({"chat_template": str(self.source.template)} if self.source.template else {}),
            "context_tokens": self.source.context_tokens,
            "max_output_tokens": self.source.max_output_tokens,
            "extra_body": {"temperature": 0},
        }

    @property
    def toml(self):
        lines = [f"{key} = {json.dumps(value)}" for key, value in self.settings.items() if key != "extra_body"]
        return "\n".join(["[model]", *lines, "extra_body.temperature = 0", ""])


def real_model(source=SMOLLM):
    """Call it from a test marked `real_model`."""
    wanted = os.environ.get("CI") or os.environ.get("NODBOT_TEST_REAL_MODEL")
    need(wanted, f"`make integration` downloads {source.repository} and tests on it")
    name = f"{source.repository.partition('/')[2].lower()}-q8_0.gguf"
    return RealModel(made_once(name, lambda target: _convert(source, target)), source)


def _download(source, name):
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(source.repository, name)
    except Exception as error:  # the client has many kinds, and changes them
        need(False, f"{source.repository} cannot be downloaded: {error}")
    return Path(path).read_bytes()


def _convert(source, target):
    import gguf

    config = json.loads(_download(source, "config.json"))
    writer = gguf.GGUFWriter(target, source.architecture)
    _describe(writer, config)
    _add_vocabulary(writer, json.loads(_download(source, "tokenizer.json")), config)
    writer.add_tokenizer_pre(source.pre_tokenizer)
    if not source.template:
        writer.add_chat_template(_download(source, "chat_template.jinja").decode())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in _as_llama(_tensors(_download(source, "model.safetensors"))):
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
        (writer.add_attention_scale, "attention_multiplier"),  # these four are Granite's
        (writer.add_embedding_scale, "embedding_multiplier"),
        (writer.add_residual_scale, "residual_multiplier"),
        (writer.add_logit_scale, "logits_scaling"),
    ]:
        if key in config:
            add(config[key])


def _add_vocabulary(writer, tokenizer, config):
    from gguf import TokenType

    tokens = sorted((number, token) for token, number in tokenizer["model"]["vocab"].items())
    # llama.cpp leaves control tokens out of a reply's text, and <tool_call> must stay in it.
    added = {
        one["id"]: TokenType.CONTROL if one["special"] else TokenType.USER_DEFINED for one in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list([token for _, token in tokens])
    writer.add_token_types([added.get(number, TokenType.NORMAL) for number, _ in tokens])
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


def _as_llama(tensors):
    """Granite keeps Llama's gate and up projections in one tensor."""
    for name, tensor in tensors:
        if "shared_mlp.input_linear" in name:
            for part, half in zip(("gate_proj", "up_proj"), tensor.reshape(2, -1, tensor.shape[1]), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def _interleaved(tensor, heads):
    """Transformers keeps the two halves of each head's rotary rows apart; llama.cpp wants them in pairs."""
    return tensor.reshape(heads, 2, -1, tensor.shape[1]).transpose(0, 2, 1, 3).reshape(tensor.shape)
