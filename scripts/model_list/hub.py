"""Lists a repository of the hub, and reads its files' headers by range requests."""

import json
import re
import urllib.request
from dataclasses import dataclass
from http.client import HTTPResponse
from urllib.parse import quote, urljoin, urlsplit

from .header import Header, read_header

CHUNK_BYTES = 1 << 20
PATIENCE_SECONDS = 20
SHARD = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")
NO_MODELS = ("mmproj", "mtp-", "dflash-", "eagle3-", "dspark-", "imatrix")


@dataclass
class Hub:
    endpoint: str
    token: str

    def get(self, url: str, headers: dict[str, str]) -> HTTPResponse:
        request = urllib.request.Request(url, headers=headers)
        if self.token and urlsplit(url)[:2] == urlsplit(self.endpoint)[:2]:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        response: HTTPResponse = urllib.request.urlopen(request, timeout=PATIENCE_SECONDS)
        return response

    def sizes(self, repository: str) -> dict[str, int]:
        """The size of each GGUF file, by its path."""
        sizes: dict[str, int] = {}
        url = f"{self.endpoint}/api/models/{repository}/tree/main?recursive=true"
        while url:
            with self.get(url, {}) as response:
                files = (entry for entry in json.load(response) if entry["type"] == "file")
                sizes |= {entry["path"]: entry["size"] for entry in files if entry["path"].endswith(".gguf")}
                next_page = re.search(r'<([^>]*)>; *rel="next"', response.headers.get("link", ""))
            url = urljoin(url, next_page[1]) if next_page else ""
        return sizes

    def header(self, repository: str, paths: list[str]) -> Header:
        urls = (f"{self.endpoint}/{repository}/resolve/main/{quote(path)}" for path in paths)
        return read_header(RemoteFile(self, url).take for url in urls)


class RemoteFile:
    def __init__(self, hub: Hub, url: str) -> None:
        self.hub, self.url = hub, url
        self.received = bytearray()
        self.taken = 0

    def take(self, count: int) -> bytes:
        while len(self.received) < self.taken + count:
            start = len(self.received)
            with self.hub.get(self.url, {"Range": f"bytes={start}-{start + CHUNK_BYTES - 1}"}) as response:
                if response.status != 206 or not (chunk := response.read()):
                    raise ValueError(f"{self.url} is not served by ranges")
                self.received += chunk
        self.taken += count
        return bytes(self.received[self.taken - count : self.taken])


def model_parts(paths: list[str], quantization: str) -> list[str]:
    """The shards of the file that `-hf REPO:QUANT` loads: the first with that tag. Empty if there is none."""
    tag = re.compile(rf"(^|[-./]){re.escape(quantization)}[-.]", re.IGNORECASE)
    tagged = [path for path in paths if tag.search(path) and not any(part in path for part in NO_MODELS)]
    return sorted(path for path in tagged if SHARD.sub("", path) == SHARD.sub("", tagged[0]))


def projector_parts(paths: list[str]) -> list[str]:
    """F16 where there is one, as every card computes in it."""
    projectors = [path for path in paths if "mmproj" in path]
    return sorted(projectors, key=lambda path: not path.lower().endswith("-f16.gguf"))[:1]
