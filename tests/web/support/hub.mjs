// A hub on loopback that behaves as Hugging Face does, with its files on a second origin, and each way to fail.

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listen, MODELS, ROOT } from "./setup.mjs";

export const TOKEN = "hf_secret_token";
const FIRST_RANGE = 2 << 20;
const PAGE = 3;
const LISTED = ["Q3_K_M", "Q4_K_M", "Q5_K_M", "Q6_K", "Q8_0"];
const CATALOGUE = [
  { id: "acme/gpt-oss-120b", downloads: 9_000_000, tags: ["safetensors"] },
  ...[20, 4000, 1, 300].map((downloads) => ({ id: `by${downloads}/gpt-oss-120b-GGUF`, downloads, tags: ["gguf"] })),
  { id: "acme/one", downloads: 7, tags: ["gguf"] },
];
const PIECE = 1 << 15;

const stored = (name) => ({
  header: readFileSync(join(ROOT, "tests/oracle/models", name)),
  size: statSync(join(MODELS, name)).size,
});

/** Puts 3 MB of tokenizer in front of the keys, so that the header takes several ranges. */
function withTokenizer({ header, size }) {
  const u64 = (value) => Buffer.from(new BigUint64Array([BigInt(value)]).buffer);
  const string = (text) => Buffer.concat([u64(text.length), Buffer.from(text)]);
  const count = 200_000;
  const start = Buffer.concat([string("tokenizer.ggml.tokens"), Buffer.from([9, 0, 0, 0, 8, 0, 0, 0]), u64(count + 1)]);
  const padding = string("x".repeat(32 - ((start.length + 8) % 32)));
  const key = Buffer.concat([start, padding, Buffer.alloc(16 * count, string("a token!"))]);
  const keys = u64(header.readBigUInt64LE(16) + 1n);
  return { header: Buffer.concat([header.subarray(0, 16), keys, key, header.subarray(24)]), size: size + key.length };
}

function repositories() {
  const one = { "Qwen3-8B-Q5_K_M.gguf": withTokenizer(stored("Qwen3-8B-Q5_K_M.gguf")) };
  const text = (content) => ({ header: Buffer.from(content), size: content.length });
  const shards = [1, 2, 3, 4].map((part) => `Qwen3.5-122B-A10B-Q8_0-0000${part}-of-00004.gguf`);
  const quants = ["IQ3_S", "Q4_K_S", "Q8_0"].map((quant) => `Qwen3.6-35B-A3B-${quant}.gguf`);
  const many = {
    "README.md": text("# Many"),
    "imatrix.gguf": text("never read"),
    "broken-Q2_K.gguf": text("<!doctype html><title>Not a model</title>"),
    ...Object.fromEntries(quants.map((name) => [name, withTokenizer(stored(name))])),
    ...Object.fromEntries(shards.map((name) => [`big ones/${name}`, stored(name)])),
    "mmproj-F16.gguf": stored("mmproj-Qwen3.6-35B-A3B-F16.gguf"),
  };
  const odd = ["one", "gated", "private", "forbidden", "limited", "ignoring", "flaky", "dropping", "no-cors", "slow"];
  odd.push("silent", "stalling", "briefly-limited", "resetting", "bad-gateway");
  const several = ["many", "gated-files", "limited-files"];
  return {
    quants: Object.fromEntries(quants.map((name) => [name, many[name]])),
    empty: { "empty.gguf": text("") },
    ...Object.fromEntries(odd.map((name) => [name, one])),
    ...Object.fromEntries(several.map((name) => [name, many])),
    // Two of the model list's repositories. Their files have other names and sizes than the model list supposes.
    "Qwen_Qwen3.6-35B-A3B-GGUF": {
      ...Object.fromEntries(LISTED.map((tag) => [`real-${tag}.gguf`, withTokenizer(stored(quants[1]))])),
      "mmproj-real-bf16.gguf": text("not the one to take"),
      "mmproj-real-f16.gguf": many["mmproj-F16.gguf"],
    },
    "Qwen3.5-122B-A10B-GGUF": Object.fromEntries(shards.map((name) => [`Q8_0/${name}`, stored(name)])),
  };
}

/** As `HfApi.list_models` asks: every word must be in the name, and `filter` is a tag. */
function search(parameters) {
  const words = (parameters.get("search") ?? "").toLowerCase().split(" ");
  const has = (model) => words.every((word) => model.id.toLowerCase().includes(word));
  const found = CATALOGUE.filter(
    (model) => has(model) && parameters.getAll("filter").every((tag) => model.tags.includes(tag)),
  );
  return parameters.get("sort") === "downloads" ? found.sort((a, b) => b.downloads - a.downloads) : found;
}

/** `asked` counts the requests of this kind for the repository, this one included. */
function refusal(repository, token, kind, asked) {
  if (token && token !== `Bearer ${TOKEN}`) return [401, { "x-error-message": "Invalid credentials in Authorization" }];
  if (repository === "gated" && !token) return [401, { "x-error-code": "GatedRepo" }];
  if (repository === "private" && !token) return [401, { "x-error-message": "Invalid username or password." }];
  if (repository === "forbidden") return [403, {}];
  if (repository === "limited") return [429, {}];
  if (repository === "briefly-limited" && asked === 1) return [429, { "retry-after": "1" }];
  // Anyone may list a gated repository, and the limits of the two kinds of request are separate.
  if (repository === "gated-files" && kind === "resolve") return [token ? 403 : 401, { "x-error-code": "GatedRepo" }];
  if (repository === "limited-files" && kind === "resolve" && asked > 2)
    return [429, { ratelimit: '"resolvers";r=0;t=55', "retry-after": "60" }];
}

/** Answers a preflight, and says whether that was all. */
function allowOrigin(request, response) {
  if (request.url.includes("/no-cors/")) return false;
  response.setHeader("access-control-allow-origin", request.headers.origin ?? "*");
  response.setHeader("access-control-allow-headers", "authorization, range");
  response.setHeader(
    "access-control-expose-headers",
    "x-error-code, x-error-message, link, content-range, retry-after",
  );
  return request.method === "OPTIONS" && response.writeHead(204).end();
}

export async function startHub() {
  const all = repositories();
  const seen = { asked: {}, sent: new Map(), tokensAtHub: 0, tokensElsewhere: 0, pages: 0, open: 0, mostOpen: 0 };
  /** The names of the files that the CDN answers with a 503, which a test can change as it goes. */
  const failing = new Set();
  const find = (repository, path) => all[repository]?.[decodeURIComponent(path)];

  async function send(response, repository, path, [start, end]) {
    const { header } = find(repository, path);
    const key = `${repository}/${decodeURIComponent(path)}`;
    const drops = repository === "dropping" || (repository === "flaky" && !seen.sent.has(key));
    for (let at = start; at <= end && !response.destroyed; at += PIECE) {
      if (drops && at > start) return response.destroy();
      if (repository === "stalling" && at > start) return;
      const piece = Buffer.alloc(Math.min(PIECE, end + 1 - at));
      header.subarray(at).copy(piece);
      response.write(piece);
      seen.sent.set(key, (seen.sent.get(key) ?? 0) + piece.length);
      // At a network's pace, so that what is sent is what the client has let through.
      if (drops || ["ignoring", "slow"].includes(repository)) await sleep(repository === "slow" ? 500 : 20);
    }
    response.end();
  }

  const cdn = await listen(async (request, response) => {
    if (request.headers.authorization) seen.tokensElsewhere += 1;
    if (request.url.startsWith("/resetting/") && request.method === "GET") return response.destroy();
    // A proxy's own error page has no CORS headers.
    if (request.url.startsWith("/bad-gateway/")) return response.writeHead(502).end();
    if (allowOrigin(request, response)) return;
    const [, repository, path] = request.url.match(/^\/([^/]+)\/([^?]*)/) ?? [];
    if (failing.has(path)) return response.writeHead(503).end();
    const size = find(repository, path)?.size;
    if (size === undefined || request.method === "HEAD") return response.writeHead(404).end();
    // The hub signs its redirect for the range that it was asked for. An address without a signature is any other host.
    const signed = new URL(request.url, cdn.origin).searchParams.get("range");
    if (signed !== null && signed !== (request.headers.range ?? ""))
      return response.writeHead(403).end("Auth failed: invalid range");
    const range = repository !== "ignoring" && request.headers.range?.match(/(\d+)-(\d+)/);
    const [start, end] = range ? [Number(range[1]), Math.min(Number(range[2]), size - 1)] : [0, size - 1];
    if (start >= size) return response.writeHead(416).end();
    if (range) response.setHeader("content-range", `bytes ${start}-${end}/${size}`);
    response.writeHead(range ? 206 : 200, { "content-length": end + 1 - start });
    seen.mostOpen = Math.max(seen.mostOpen, ++seen.open);
    await sleep(5);
    await send(response, repository, path, [start, end]);
    seen.open -= 1;
  });

  const hub = await listen((request, response) => {
    if (request.headers.authorization) seen.tokensAtHub += 1;
    if (allowOrigin(request, response)) return;
    const url = new URL(request.url, hub.origin);
    const sendPage = (entries, extra = []) => {
      const cursor = Number(url.searchParams.get("cursor"));
      url.searchParams.set("cursor", String(cursor + PAGE));
      if (cursor + PAGE < entries.length) response.setHeader("link", `<${url}>; rel="next"`);
      seen.pages += 1;
      response.end(JSON.stringify([...extra, ...entries.slice(cursor, cursor + PAGE)]));
    };
    if (url.pathname === "/api/models") return sendPage(search(url.searchParams));
    const [, repository, kind, revision, path = ""] =
      url.pathname.match(/\/([^/]+)\/(tree|resolve)\/([^/]+)\/?(.*)/) ?? [];
    const asked = (seen.asked[`${repository} ${kind}`] ?? 0) + 1;
    seen.asked[`${repository} ${kind}`] = asked;
    if (repository === "silent" && kind === "tree" && asked === 1) return;
    const refused = all[repository] ? refusal(repository, request.headers.authorization, kind, asked) : undefined;
    if (refused) return response.writeHead(...refused).end();
    if (!all[repository]) return response.writeHead(404, { "x-error-code": "RepoNotFound" }).end();
    if (!["main", "v2"].includes(revision))
      return response.writeHead(404, { "x-error-code": "RevisionNotFound" }).end();
    if (kind === "resolve") {
      if (!find(repository, path)) return response.writeHead(404, { "x-error-code": "EntryNotFound" }).end();
      const location = `${cdn.origin}/${repository}/${path}?range=${encodeURIComponent(request.headers.range ?? "")}`;
      return response.writeHead(302, { location }).end();
    }
    const entries = Object.entries(all[repository]).filter(([name]) => name.startsWith(decodeURIComponent(path)));
    const files = entries.map(([name, { size }]) => ({ type: "file", path: name, size }));
    sendPage(files, [{ type: "directory", path: "folder.gguf", size: 0 }]);
  });

  /** The files of which more was sent than the ranges that hold the header. Each range doubles the last. */
  const overfetched = () =>
    [...seen.sent].filter(
      ([key, sent]) => sent > 2 * find(...key.match(/(.*?)\/(.*)/).slice(1)).header.length + FIRST_RANGE,
    );
  const close = () => {
    hub.close();
    cdn.close();
  };
  return { origin: hub.origin, cdn: cdn.origin, seen, failing, overfetched, close };
}
