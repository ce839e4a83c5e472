"""Headers made from published hyperparameters, for a model list that has not been read from the hub."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from model_headers.gguf import encode, gets_more_bits
from model_headers.model import RMS_NORM, Model, attention, attention_keys, ends, gated_ffn, vectors

from .header import IN_BLOCK, NAMED_TYPES, Header, Tensor, Value, read_header

TESTS = Path(__file__).resolve().parents[2] / "tests"
# These keys hold a length that tensors have too, so they change with it.
LENGTH_KEYS = (
    "embedding_length",
    "feed_forward_length",
    "ssm.inner_size",
    "ssm.time_step_rank",
    "expert_count",
    "projection_dim",
)
OF_ONE_HEAD = ("attn_q_norm", "attn_k_norm", "rope_freqs")


@dataclass
class Seed:
    """One of the tests' headers, and how the model differs from it."""

    name: str
    blocks: int | None = None
    lengths: dict[int, int] = field(default_factory=dict)
    keys: dict[str, Value] = field(default_factory=dict)
    is_tied: bool = False

    def header(self) -> Header:
        paths = sorted(TESTS.glob(f"*/models/{self.name}*.gguf"))
        header = read_header(io.BytesIO(path.read_bytes()).read for path in paths)
        if self.blocks:
            repeat_blocks(header, self.blocks)
        for key, value in header.keys.items():
            if key.endswith(LENGTH_KEYS) and isinstance(value, int):
                header.keys[key] = self.lengths.get(value, value)
        header.keys |= {f"{header.architecture}.{key}": value for key, value in self.keys.items()}
        kept = (tensor for tensor in header.tensors if not (self.is_tied and tensor.name == "output.weight"))
        header.tensors = [self.resized(tensor) for tensor in kept]
        return header

    def resized(self, tensor: Tensor) -> Tensor:
        if any(part in tensor.name for part in OF_ONE_HEAD):
            return tensor
        return tensor._replace(shape=tuple(self.lengths.get(length, length) for length in tensor.shape))


def repeat_blocks(header: Header, count: int) -> None:
    """Goes on with the pattern of the seed's blocks, or cuts it short."""
    count_key = next(key for key in header.keys if key.endswith(".block_count"))
    present = 1 + max(tensor.block or 0 for tensor in header.tensors)
    tensors = [tensor for tensor in header.tensors if tensor.block is None]
    for block in range(count):
        like = (tensor for tensor in header.tensors if tensor.block == block % present)
        tensors += [tensor._replace(name=IN_BLOCK.sub(f"blk.{block}.", tensor.name)) for tensor in like]
    for key, value in header.keys.items():
        if isinstance(value, list) and len(value) == present:
            header.keys[key] = [value[block % present] for block in range(count)]
    header.keys[count_key], header.tensors = count, tensors


@dataclass
class Qwen3Embedding:
    blocks: int
    width: int
    hidden: int
    heads: int
    vocabulary: int
    context: int

    def header(self) -> Header:
        keys = RMS_NORM | attention_keys(self.heads, 8, 128) | {"feed_forward_length": self.hidden, "pooling_type": 3}
        block = vectors(self.width, "attn_norm", "ffn_norm") | vectors(128, "attn_q_norm", "attn_k_norm")
        block |= attention(self.width, self.heads, 8, 128) | gated_ffn(self.width, self.hidden)
        outside = ends(self.width, self.vocabulary, tied=True)
        sizes = (self.blocks, self.width, self.vocabulary, self.context)
        return read_header([io.BytesIO(encode(Model("", "qwen3", *sizes, keys, outside, [block] * self.blocks))).read])


class Recipe(NamedTuple):
    file_type: int
    feed_forward: str
    # ffn_down, in the blocks that llama-quantize gives more bits and in the others.
    precise_down: str
    down: str
    # Attention, recurrent layers and embeddings of a dense model.
    rest: str


# Publishers spend more bits than llama-quantize does, each in their own places. These recipes err on the large side,
# as a header that is too small would give a false "fits".
RECIPES = {
    "Q2_K": Recipe(10, "Q2_K", "Q3_K", "Q3_K", "Q4_K"),
    "Q3_K": Recipe(12, "Q3_K", "Q5_K", "Q4_K", "Q5_K"),
    "Q4_K": Recipe(15, "Q4_K", "Q6_K", "Q5_K", "Q6_K"),
    "Q5_K": Recipe(17, "Q5_K", "Q6_K", "Q6_K", "Q6_K"),
    "Q6_K": Recipe(18, "Q6_K", "Q6_K", "Q6_K", "Q8_0"),
    "Q8_0": Recipe(7, "Q8_0", "Q8_0", "Q8_0", "Q8_0"),
}
# For rows that are no multiple of 256, as in llama-quantize's `tensor_type_fallback`.
FALLBACKS = {"Q2_K": "Q4_0", "Q3_K": "Q4_0", "Q4_K": "Q5_0", "Q5_K": "Q5_1", "Q6_K": "Q8_0"}


def type_in(recipe: Recipe, tensor: Tensor, blocks: int, *, has_experts: bool) -> str:
    if has_experts and "_exps" not in tensor.name:
        return "Q8_0"
    if "ffn_down" in tensor.name:
        return recipe.precise_down if gets_more_bits(tensor.block or 0, blocks) else recipe.down
    return recipe.feed_forward if "ffn_" in tensor.name else recipe.rest


def quantized(header: Header, quantization: str) -> Header:
    """A seed that is published in just one type, such as gpt-oss in MXFP4, stays as it is."""
    keys = header.keys | {"headroom.approximate": 1}
    recipe = next((recipe for name, recipe in RECIPES.items() if name in quantization), None)
    if recipe is None:
        return Header(keys, header.tensors)
    blocks = 1 + max(tensor.block or 0 for tensor in header.tensors)
    has_experts = any("_exps" in tensor.name for tensor in header.tensors)
    tensors = []
    for tensor in header.tensors:
        if tensor.kind.block_values > 1:
            kind = NAMED_TYPES[type_in(recipe, tensor, blocks, has_experts=has_experts)]
            if tensor.shape[0] % kind.block_values:
                kind = NAMED_TYPES[FALLBACKS[kind.name]]
            tensor = tensor._replace(kind=kind)
        tensors.append(tensor)
    return Header(keys | {"general.file_type": recipe.file_type}, tensors)
