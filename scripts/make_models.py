#!/usr/bin/env python3
"""Writes header-only GGUF files of well-known models, one or two for each way that llama.cpp lays out memory."""

import argparse
from pathlib import Path

from model_headers import dense, experts, recurrent
from model_headers.gguf import encode

CORPUS = Path(__file__).resolve().parent.parent / "tests" / "corpus" / "models"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=CORPUS, help="default: tests/corpus/models")
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for build in (*dense.MODELS, *experts.MODELS, *recurrent.MODELS):
        model = build()
        path = folder / f"{model.name}-Q4_K_M.gguf"
        path.write_bytes(encode(model))
        print(path)


if __name__ == "__main__":
    main()
