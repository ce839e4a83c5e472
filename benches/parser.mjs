// Times one parser in a process of its own. Both read from memory, and the memory figure is the growth of the
// process's peak over its first parse.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../tests/web/support/setup.mjs";
import { medianMs } from "./measure.mjs";

const [which, path] = process.argv.slice(2);
const file = readFileSync(path);

/** @returns {Promise<() => Promise<number>>} A parse, which gives the number of keys. */
async function headroom() {
  const module = readFileSync(join(ROOT, "target/wasm32-unknown-unknown/wasm/examples/wasm_parser.wasm"));
  const { exports } = (await WebAssembly.instantiate(module)).instance;
  const parser = /** @type {Record<string, (length?: number) => number>} */ (exports);
  const memory = /** @type {WebAssembly.Memory} */ (exports.memory);
  return async () => {
    const place = parser.begin();
    let keys = 0;
    for (let at = 0; keys === 0 && at < file.length; ) {
      const chunk = file.subarray(at, at + parser.next_chunk_size());
      new Uint8Array(memory.buffer).set(chunk, place);
      keys = parser.feed(chunk.length);
      at += chunk.length;
    }
    return keys;
  };
}

/** @returns {Promise<() => Promise<number>>} */
async function huggingface() {
  const { gguf } = await import("@huggingface/gguf");
  /** @type {typeof fetch} */
  const fromMemory = async (_, options) => {
    const [start, end] = (new Headers(options?.headers).get("range")?.match(/\d+/g) ?? []).map(Number);
    return new Response(file.subarray(start, end + 1), { status: 206 });
  };
  await (await fromMemory("", { headers: { range: "0-1" } })).arrayBuffer();
  return async () => Number((await gguf("https://in.memory/model.gguf", { fetch: fromMemory })).metadata.kv_count);
}

const parse = await (which === "headroom" ? headroom() : huggingface());
globalThis.gc?.();
const before = process.memoryUsage.rss();
if ((await parse()) !== Number(file.readBigUInt64LE(16))) throw new Error(`${which} misread the header`);
const mib = (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20;
console.log(JSON.stringify({ mib, ms: await medianMs(15, parse) }));
