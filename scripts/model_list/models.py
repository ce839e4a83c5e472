"""What is in the model list. To add a model, add an entry and run scripts/make_model_list.py."""

from dataclasses import dataclass, field

from .approximate import Qwen3Embedding, Seed
from .header import Value

USUAL = ("Q4_K_M", "Q5_K_M", "Q6_K", "Q8_0")
WITH_Q3 = ("Q3_K_M", *USUAL)
CHAT, CODING, EMBEDDING = ("chat",), ("coding",), ("embedding",)
BOTH = CHAT + CODING


@dataclass
class Entry:
    name: str
    released: str
    # A model with a projector also serves for vision.
    uses: tuple[str, ...]
    repository: str
    quantizations: tuple[str, ...]
    seed: Seed | Qwen3Embedding
    projector: Seed | None = None
    # The number of shards, for each quantization that is split.
    shards: dict[str, int] = field(default_factory=dict)

    @property
    def stem(self) -> str:
        return self.repository.split("/")[1].removesuffix("-GGUF")

    def usual_path(self, quantization: str) -> str:
        """By its publisher's habit. Only the hub's listing is certain."""
        if quantization in self.shards:
            return f"{quantization}/{self.stem}-{quantization}-00001-of-{self.shards[quantization]:05}.gguf"
        return f"{self.stem}-{quantization}.gguf"

    def usual_projector_path(self) -> str:
        return f"mmproj-{self.stem}-f16.gguf" if self.repository.startswith("bartowski/") else "mmproj-F16.gguf"


def small_qwen(blocks: int, width: int, hidden: int, heads: int, recurrent_heads: int) -> Seed:
    kv_heads, inner = heads // 4, 128 * recurrent_heads
    lengths = {5120: width, 17408: hidden, 12288: 512 * heads, 1024: 256 * kv_heads}
    lengths |= {48: recurrent_heads, 6144: inner, 10240: 4096 + inner}
    keys: dict[str, Value] = {"attention.head_count": heads, "attention.head_count_kv": kv_heads}
    return Seed("Qwen3.6-27B", blocks, lengths, keys, is_tied=True)


def qwen_projector(width: int) -> Seed:
    return Seed("mmproj-Qwen3.6", lengths={2048: width})


def small_qwen_projector(width: int) -> Seed:
    return Seed("mmproj-Qwen3.6", 24, {2048: width, 1152: 1024, 3456: 3072, 4304: 4096, 4608: 4096})


GEMMA_31B = Seed(
    "gemma-4-12B",
    60,
    {3840: 5376, 15360: 21504, 4096: 8192, 8192: 16384, 2048: 4096, 512: 2048},
    {"attention.head_count": 32, "attention.head_count_kv": [16, 16, 16, 16, 16, 4] * 10},
)
LONG: dict[str, Value] = {"context_length": 262144}

# fmt: off
ENTRIES = (
    Entry("Qwen3.5 0.8B", "2026-03", CHAT, "bartowski/Qwen_Qwen3.5-0.8B-GGUF", USUAL,
          small_qwen(24, 1024, 3584, 8, 16)),
    Entry("LFM2.5 1.2B", "2026-01", CHAT, "LiquidAI/LFM2.5-1.2B-Instruct-GGUF", USUAL, Seed("LFM2-1.2B")),
    Entry("Qwen3.5 2B", "2026-03", BOTH, "bartowski/Qwen_Qwen3.5-2B-GGUF", USUAL,
          small_qwen(24, 2048, 6144, 8, 16), small_qwen_projector(2048)),
    Entry("Llama 3.2 3B", "2024-09", CHAT, "bartowski/Llama-3.2-3B-Instruct-GGUF", USUAL, Seed("Llama-3.2-3B")),
    Entry("Qwen3.5 4B", "2026-03", BOTH, "unsloth/Qwen3.5-4B-GGUF", USUAL,
          small_qwen(32, 2560, 9216, 16, 32), small_qwen_projector(2560)),
    Entry("Gemma 4 E4B", "2026-04", CHAT, "bartowski/google_gemma-4-E4B-it-GGUF", USUAL, Seed("gemma-4-E4B")),
    Entry("LFM2 8B-A1B", "2025-10", CHAT, "LiquidAI/LFM2-8B-A1B-GGUF", USUAL, Seed("LFM2-8B-A1B")),
    Entry("Qwen3.5 9B", "2026-03", BOTH, "unsloth/Qwen3.5-9B-GGUF", USUAL, Seed("Qwen3.5-9B"), qwen_projector(4096)),
    Entry("Gemma 4 12B", "2026-06", BOTH, "unsloth/gemma-4-12b-it-GGUF", USUAL, Seed("gemma-4-12B")),
    Entry("gpt-oss 20B", "2025-08", BOTH, "ggml-org/gpt-oss-20b-GGUF", ("MXFP4",), Seed("gpt-oss-20b")),
    Entry("Devstral Small 2 24B", "2025-12", CODING, "unsloth/Devstral-Small-2-24B-Instruct-2512-GGUF", WITH_Q3,
          Seed("Mistral-Small-3.2", keys=LONG)),
    Entry("Gemma 4 26B-A4B", "2026-04", BOTH, "bartowski/google_gemma-4-26B-A4B-it-GGUF", WITH_Q3,
          Seed("gemma-4-26B"), Seed("mmproj-gemma-4")),
    Entry("Qwen3.8 27B", "2026-08", BOTH, "bartowski/Qwen3.8-27B-GGUF", WITH_Q3,
          Seed("Qwen3.6-27B"), qwen_projector(5120)),
    Entry("Qwen3 Coder 30B-A3B", "2025-07", CODING, "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF", WITH_Q3,
          Seed("Qwen3-30B-A3B-Q4", keys=LONG)),
    Entry("Gemma 4 31B", "2026-04", BOTH, "bartowski/google_gemma-4-31B-it-GGUF", WITH_Q3,
          GEMMA_31B, Seed("mmproj-gemma-4", lengths={2816: 5376})),
    Entry("Nemotron 3 Nano 30B-A3B", "2025-12", BOTH, "unsloth/Nemotron-3-Nano-30B-A3B-GGUF", ("Q4_K_M", "Q8_0"),
          Seed("Nemotron-3-Nano")),
    Entry("Qwen3.6 35B-A3B", "2026-04", BOTH, "bartowski/Qwen_Qwen3.6-35B-A3B-GGUF", WITH_Q3,
          Seed("Qwen3.6-35B-A3B-Q8_0"), qwen_projector(2048)),
    Entry("Llama 3.3 70B", "2024-12", CHAT, "bartowski/Llama-3.3-70B-Instruct-GGUF", ("Q3_K_M", "Q4_K_M"),
          Seed("Llama-3.3-70B")),
    Entry("Qwen3 Coder Next 80B-A3B", "2026-02", CODING, "unsloth/Qwen3-Coder-Next-GGUF", ("Q3_K_M", "Q4_K_M"),
          Seed("Qwen3-Next-80B")),
    Entry("GLM-4.5 Air 106B-A12B", "2025-07", BOTH, "unsloth/GLM-4.5-Air-GGUF", ("Q4_K_M",),
          Seed("GLM-4.5-Air"), shards={"Q4_K_M": 2}),
    Entry("gpt-oss 120B", "2025-08", BOTH, "ggml-org/gpt-oss-120b-GGUF", ("MXFP4",),
          Seed("gpt-oss-20b", 36, {32: 128})),
    Entry("Qwen3.5 122B-A10B", "2026-02", BOTH, "unsloth/Qwen3.5-122B-A10B-GGUF", ("Q4_K_M", "Q8_0"),
          Seed("Qwen3.5-122B", 48, keys={"nextn_predict_layers": 0}), qwen_projector(3072), {"Q4_K_M": 3, "Q8_0": 4}),
    Entry("MiniMax M2.5 229B-A10B", "2026-02", BOTH, "unsloth/MiniMax-M2.5-GGUF", ("UD-Q3_K_XL",),
          Seed("MiniMax-M2"), shards={"UD-Q3_K_XL": 4}),
    Entry("Kimi K2.6 1T-A32B", "2026-04", BOTH, "unsloth/Kimi-K2.6-GGUF", ("UD-Q2_K_XL", "UD-Q4_K_XL"),
          Seed("Kimi-K2.6"), shards={"UD-Q2_K_XL": 8, "UD-Q4_K_XL": 14}),
    Entry("Qwen3 Embedding 0.6B", "2025-06", EMBEDDING, "Qwen/Qwen3-Embedding-0.6B-GGUF", ("Q8_0",),
          Qwen3Embedding(28, 1024, 3072, 16, 151669, 32768)),
    Entry("Qwen3 Embedding 4B", "2025-06", EMBEDDING, "Qwen/Qwen3-Embedding-4B-GGUF", ("Q4_K_M", "Q8_0"),
          Qwen3Embedding(36, 2560, 9728, 32, 151665, 40960)),
    Entry("Qwen3 Embedding 8B", "2025-06", EMBEDDING, "Qwen/Qwen3-Embedding-8B-GGUF", ("Q4_K_M", "Q8_0"),
          Qwen3Embedding(36, 4096, 12288, 32, 151665, 40960)),
)
# fmt: on
