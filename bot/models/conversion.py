"""Turns a Llama-like model's safetensors into a GGUF file, without torch. One tensor at a time is in memory."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import gguf
import numpy
from gguf import GGMLQuantizationType, TokenType
from numpy.typing import NDArray

Json = dict[str, Any]

_ROWS_AT_ONCE = 1024  # quantizing makes several float32 copies of what it is given


@dataclass(frozen=True)
class _Tensor:
    """Where its bfloat16 numbers are."""

    name: str
    shape: tuple[int, ...]
    file: Path
    offset: int

    @property
    def size(self) -> int:
        return prod(self.shape)


def convert(
    folder: Path, target: Path, architecture: str, pre_tokenizer: str, quantization: str, done: Callable[[float], None]
) -> None:
    """`folder` has the repository's files. `done` is called with the part that is finished, up to 1."""
    config = json.loads((folder / "config.json").read_bytes())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    tensors = [part for file in sorted(folder.glob("*.safetensors")) for one in _index(file) for part in _as_llama(one)]
    kinds = [_kind(tensor, quantization) for tensor in tensors]
    with closing(gguf.GGUFWriter(target, architecture)) as writer:
        _describe(writer, config)
        _add_vocabulary(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
        writer.add_tokenizer_pre(pre_tokenizer)
        if (template := folder / "chat_template.jinja").exists():
            writer.add_chat_template(template.read_text(encoding="utf-8"))
        for tensor, kind in zip(tensors, kinds, strict=True):
            name = names.get_name(tensor.name, try_suffixes=[".weight"]) or tensor.name
            size = prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
            writer.add_tensor_info(name, tensor.shape, numpy.dtype(numpy.float32), size, kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        written, total = 0, sum(tensor.size for tensor in tensors)
        for tensor, kind in zip(tensors, kinds, strict=True):
            writer.write_tensor_data(_quantized(tensor, kind, heads.get(tensor.name.split(".")[-2])))
            written += tensor.size
            done(written / total)


def _describe(writer: gguf.GGUFWriter, config: Json) -> None:
    adders: dict[str, Callable[[Any], None]] = {
        "num_hidden_layers": writer.add_block_count,
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
        "attention_multiplier": writer.add_attention_scale,  # these four are Granite's
        "embedding_multiplier": writer.add_embedding_scale,
        "residual_multiplier": writer.add_residual_scale,
        "logits_scaling": writer.add_logit_scale,
    }
    for key, add in adders.items():
        if key in config:
            add(config[key])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: Json, config: Json) -> None:
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    types = dict.fromkeys(tokens, TokenType.NORMAL)
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        # llama.cpp leaves control tokens out of a reply's text, and <tool_call> must stay in it.
        types[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list([tokens[number] for number in range(len(tokens))])
    writer.add_token_types([types[number] for number in range(len(tokens))])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _index(file: Path) -> Iterator[_Tensor]:
    """The file is a length, a JSON index, then the numbers."""
    with file.open("rb") as opened:
        index = json.loads(opened.read(int.from_bytes(opened.read(8), "little")))
        data = opened.tell()
    index.pop("__metadata__", None)
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        yield _Tensor(name, tuple(entry["shape"]), file, data + entry["data_offsets"][0])


def _as_llama(tensor: _Tensor) -> Iterator[_Tensor]:
    """Granite keeps Llama's gate and up projections in one tensor."""
    if "shared_mlp.input_linear" in tensor.name:
        half = replace(tensor, shape=(tensor.shape[0] // 2, tensor.shape[1]))
        for part, offset in ("gate_proj", half.offset), ("up_proj", half.offset + 2 * half.size):
            yield replace(half, name=half.name.replace("shared_mlp.input_linear", f"mlp.{part}"), offset=offset)
    else:
        yield replace(tensor, name=tensor.name.replace("shared_mlp.output_linear", "mlp.down_proj"))


def _kind(tensor: _Tensor, quantization: str) -> GGMLQuantizationType:
    if len(tensor.shape) == 1:
        return GGMLQuantizationType.F32
    # The embeddings are also the output layer, which loses most by coarse rounding.
    return GGMLQuantizationType["Q8_0" if "embed_tokens" in tensor.name else quantization]


def _quantized(tensor: _Tensor, kind: GGMLQuantizationType, heads: int | None) -> NDArray[Any]:
    width = tensor.shape[-1]
    rows: NDArray[Any] = numpy.memmap(tensor.file, "<u2", "r", tensor.offset, (tensor.size // width, width))
    if heads:  # Transformers keeps the two halves of each head's rotary rows apart; llama.cpp wants them in pairs
        rows = rows.reshape(heads, 2, -1, width).transpose(0, 2, 1, 3).reshape(-1, width)
    result = numpy.empty(gguf.quant_shape_to_byte_shape(rows.shape, kind), numpy.uint8)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        floats = (rows[some].astype(numpy.uint32) << 16).view(numpy.float32)  # a bfloat16 is the top half of one
        result[some] = gguf.quantize(floats, kind).view(numpy.uint8)
    return result
