#!/usr/bin/env python3
"""Writes the model list: from the hub's own headers with --refresh, and otherwise from published hyperparameters.

It reads HF_ENDPOINT and HF_TOKEN. A refresh that fails anywhere leaves the model list as it was.
"""

import argparse
import os
import sys
from http.client import HTTPException
from pathlib import Path

from model_list.approximate import quantized
from model_list.header import word, write_file
from model_list.hub import Hub, model_parts, projector_parts
from model_list.models import ENTRIES, Entry

MODEL_LIST = Path(__file__).resolve().parent.parent / "src" / "model_list" / "models.txt"
PROJECTOR = "projector"


def approximate_files(entry: Entry) -> dict[str, str]:
    """The lines of each file, by its quantization."""
    seed = entry.seed.header()
    seed.keys["general.name"] = entry.name
    headers = {name: (quantized(seed, name), entry.usual_path(name)) for name in entry.quantizations}
    if entry.projector:
        headers[PROJECTOR] = (quantized(entry.projector.header(), "F16"), entry.usual_projector_path())
    return {
        name: write_file(header, sum(tensor.size for tensor in header.tensors), entry.repository, path)
        for name, (header, path) in headers.items()
    }


def real_files(entry: Entry, hub: Hub) -> dict[str, str]:
    sizes = hub.sizes(entry.repository)
    wanted = {name: model_parts(list(sizes), name) for name in entry.quantizations}
    if not any(wanted.values()):
        raise ValueError(f"it has none of {', '.join(wanted)}")
    if entry.projector:
        wanted[PROJECTOR] = projector_parts(list(sizes))
    files = {}
    for name, parts in wanted.items():
        if parts:
            size = sum(sizes[part] for part in parts)
            files[name] = write_file(hub.header(entry.repository, parts), size, entry.repository, parts[0])
        else:
            print(f"{entry.repository} has no {name}, which is left out", file=sys.stderr)
    return files


def write_entry(entry: Entry, files: dict[str, str]) -> str:
    uses = entry.uses + (("vision",) if PROJECTOR in files else ())
    title = f"M {entry.repository} {entry.released} {','.join(uses)} {word(entry.name)}\n"
    return title + "".join(f"Q {name}\n{lines}" for name, lines in files.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refresh", action="store_true", help="read the headers from the hub")
    parser.add_argument("--only", metavar="TEXT", default="", help="just the repositories with this in their name")
    parser.add_argument("--output", type=Path, default=MODEL_LIST, help="default: src/model_list/models.txt")
    arguments = parser.parse_args()
    if arguments.only and arguments.output == MODEL_LIST:
        parser.error("--only would drop the other models from the model list, so it needs --output")
    endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
    hub = Hub(endpoint.rstrip("/"), os.environ.get("HF_TOKEN", ""))
    text = ""
    for entry in (entry for entry in ENTRIES if arguments.only in entry.repository):
        try:
            text += write_entry(entry, real_files(entry, hub) if arguments.refresh else approximate_files(entry))
        except (OSError, ValueError, HTTPException) as error:
            sys.exit(f"{entry.repository}: {error}")
    arguments.output.write_text(text, newline="\n")


if __name__ == "__main__":
    main()
