#!/usr/bin/env python3
"""Asks the oracle seeded random questions about a folder of models, and writes the answers as cases."""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests" / "oracle"))

import oracle  # noqa: E402

CACHES = ["f16 f16"] * 3 + ["q8_0 q8_0"] * 4 + ["q4_0 q4_0"] * 2 + ["q8_0 f16", "q5_1 q5_1", "bf16 bf16"]
BATCHES = [""] * 4 + ["-b 1024 -ub 256", "-b 4096 -ub 1024", "-b 2048 -ub 2048"]
SLOTS = ["-np 1"] * 4 + ["", "-np 2", "-np 4 -kvu"]
CUDA_GPUS = [name for name, gpu in oracle.GPUS.items() if gpu.backend == "cuda"]


class Question(NamedTuple):
    tag: str
    gpus: int
    flags: str
    gpu: str | None  # None is the table that imitates CUDA


def question(rng: random.Random, model: Path, args: argparse.Namespace) -> Question:
    has_experts = b"_exps." in b"".join(part.read_bytes() for part in model.parent.glob(model.name[:20] + "*"))
    blocks = rng.randint(1, 48)
    weights_out = f"-ncmoe {blocks}" if has_experts else f"--n-cpu-ffn {blocks}" * (args.engine == "current")
    tag, placement = rng.choice([
        ("gpu", "-ngl 999"),
        ("experts" if has_experts else "ffn", f"-ngl 999 {weights_out}"),
        ("layers", f"-ngl {rng.randint(0, 30)} {rng.choice(['', weights_out])}"),
        ("host-kv", f"-ngl 999 -nkvo {rng.choice(['', weights_out])}"),
        ("multi-gpu", f"-ngl {rng.choice([999, 999, 999, 20])} {rng.choice(['', weights_out])}"),
    ])
    gpus = rng.choice([2, 2, 3]) if tag == "multi-gpu" else 1
    split = "-ts " + ",".join(str(rng.choice([8, 12, 16, 24])) for _ in range(gpus)) if gpus > 1 else ""
    k, v = rng.choice(CACHES).split()
    flash = "off" if v == "f16" and rng.random() < 0.3 else "on"
    context = rng.choice([2048, 8192] if flash == "off" else [4096, 16384, 32768, 50000, 128000])
    flags = (f"-m {model.name} -c {context} {placement} {split} -ctk {k} -ctv {v} -fa {flash} "
             f"{rng.choice(SLOTS)} {rng.choice(BATCHES)}")
    return Question(tag, gpus, " ".join(flags.split()), rng.choice(CUDA_GPUS) if args.cuda else None)


def new_questions(args: argparse.Namespace, models: list[Path]) -> Iterator[Question]:
    for model in models:
        is_first_part = "-of-" not in model.name or "-00001-of-" in model.name
        if "mmproj" not in model.name and is_first_part and args.match in model.name:
            rng = random.Random(f"{args.seed} {args.engine} {model.name}")
            yield from (question(rng, model, args) for _ in range(args.each))


def recorded_questions(cases: Path) -> Iterator[Question]:
    for line in cases.read_text().splitlines():
        case = json.loads(line)
        yield Question(case["tag"], case["gpus"], case["flags"], case.get("gpu"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with models/")
    parser.add_argument("--engine", choices=oracle.BACKEND_API, default="current")
    parser.add_argument("--again", type=Path, metavar="CASES", help="ask the questions of this file instead")
    parser.add_argument("--cuda", action="store_true", help="run the real CUDA back end, on a random generation")
    parser.add_argument("--chat", action="store_true", help="on the real back end, also fill the context")
    parser.add_argument("--each", type=int, default=12, help="questions for each model")
    parser.add_argument("--match", default="", help="only the models whose names contain this")
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()
    models = sorted((args.corpus / "models").glob("*.gguf"))
    with tempfile.TemporaryDirectory() as scratch:
        known = [*(ROOT / "tests/oracle").glob("**/models/*.gguf"), *models]
        paths = {model.name: str(oracle.materialize(model, Path(scratch))) for model in known}
        for tag, gpus, flags, gpu in recorded_questions(args.again) if args.again else new_questions(args, models):
            words = [paths.get(word, word) for word in flags.split()]
            answer = oracle.measure(args.engine, words, [oracle.ROOMY_MIB] * gpus, gpu, args.chat and bool(gpu))
            # Standard error gets the launches that llama.cpp refuses.
            case = json.dumps({"tag": tag, "gpus": gpus, "flags": flags} | ({"gpu": gpu} if gpu else {}) | answer)
            print(case, file=sys.stderr if "error" in answer else sys.stdout, flush=True)


if __name__ == "__main__":
    main()
