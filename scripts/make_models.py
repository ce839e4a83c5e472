#!/usr/bin/env python3
"""Writes header-only GGUF files of well-known models, one or two for each way that llama.cpp lays out memory."""

import argparse
from pathlib import Path

from model_headers import companions, dense, experts, looped, recurrent, sparse
from model_headers.gguf import encode

CORPUS = Path(__file__).resolve().parent.parent / "tests" / "corpus"
FOLDERS = {
    "models": (*dense.MODELS, *experts.MODELS, *recurrent.MODELS),
    "sparse/models": sparse.MODELS,
    "looped/models": looped.MODELS,
    "companions/models": companions.MODELS,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=CORPUS, help="default: tests/corpus")
    corpus: Path = parser.parse_args().folder
    for folder, builds in FOLDERS.items():
        (corpus / folder).mkdir(parents=True, exist_ok=True)
        for build in builds:
            model = build()
            path = corpus / folder / f"{model.name}-{model.quantization}.gguf"
            path.write_bytes(encode(model))
            print(path)


if __name__ == "__main__":
    main()
