#!/usr/bin/env python3
"""Records what the real server's --fit makes of sampled launches: scripts/record_fit.py > tests/fixtures/fit.jsonl"""

import json
import random
import re
import sys
import tempfile
from pathlib import Path

ORACLE = Path(__file__).resolve().parent.parent / "tests/oracle"
sys.path.insert(0, str(ORACLE))

import oracle  # noqa: E402

SEED = 13
COUNTS = {"current": 36, "b9222": 8}
MODELS = [
    "GLM-4.5-Air-Q4_K_M-00001-of-00002.gguf", "Llama-3.3-70B-Q4_K_M.gguf", "Nemotron-3-Nano-30B-A3B-Q4_K_M.gguf",
    "Qwen2.5-Coder-14B-Q4_K_M.gguf", "Qwen3-30B-A3B-Q4_K_M.gguf", "Qwen3.6-27B-Q4_K_M.gguf",
    "Qwen3.6-35B-A3B-MTP-Q4_K_M.gguf", "Qwen3.6-35B-A3B-Q8_0.gguf", "gemma-3-12b-Q4_K_M.gguf",
    "gemma-4-26B-A4B-Q4_K_M.gguf", "gpt-oss-20b-MXFP4_MOE.gguf",
]
CARDS = [[5800], [7700], [10600], [11800], [15700], [23700], [7700, 7700], [11800, 5800], [7700, 11800, 5800]]
CONTEXTS = ["", "", "-c 0", "-c 16384", "-c 32768", "-c 65536"]
OTHERS = ["", "", "", "-ctk q8_0 -ctv q8_0", "-np 1", "-np 2", "-ub 2048", "--fit-target 512", "--fit-ctx 16384"]


def record(engine: str, flags: list[str], free_mib: list[int]) -> dict[str, object] | None:
    """None where the server does not start, or --fit has nothing to do."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(oracle.materialize(ORACLE / "models" / flag, Path(folder))) if flag.endswith(".gguf") else flag
                 for flag in flags]
        started, log = oracle.start(engine, paths, free_mib)
    if not started or "no changes needed" in log:
        return None
    weights = dict(re.findall(r"(CUDA\d) model buffer size = +([\d.]+)", log))
    return {"engine": engine, "free_mib": free_mib, "argv": flags,
            "context": int(re.findall(r"n_ctx += (\d+)", log)[0]),
            "weights_mib": [round(float(weights.get(f"CUDA{card}", 0))) for card in range(len(free_mib))]}


def main() -> None:
    chance = random.Random(SEED)
    for engine, count in COUNTS.items():
        while count > 0:
            model = chance.choice(MODELS)
            flags = f"-m {model} {chance.choice(CONTEXTS)} {chance.choice(OTHERS)}".split()
            if "MTP" in model and chance.random() < 0.5:
                flags += ["--spec-type", "draft-mtp", "--spec-draft-n-max", "3"]
            if model.startswith("gemma") and chance.random() < 0.5:
                flags += ["--mmproj", "mmproj-" + model.replace("Q4_K_M", "F16")]
            if case := record(engine, flags, chance.choice(CARDS)):
                print(json.dumps(case), flush=True)
                count -= 1


if __name__ == "__main__":
    main()
