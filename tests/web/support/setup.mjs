// What the tests and the benchmark share: the browser, full-length models, and the built site under a sub-path.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../../..");
export const TOOL = join(ROOT, "target/release/headroom");
export const MODELS = join(ROOT, "target/models");

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
};

/** @returns {{executablePath?: string, args: string[]}} The browser on the PATH, or else Playwright's own. */
export function launchOptions() {
  const names = "command -v chromium || command -v chromium-browser || command -v google-chrome";
  const found = process.env.CHROMIUM || spawnSync("sh", ["-c", names], { encoding: "utf8" }).stdout.trim();
  return { executablePath: found || undefined, args: ["--disable-background-networking", "--disable-quic"] };
}

/** Grows the oracle's headers into sparse files of their real length. */
export function materialize() {
  execFileSync("python3", ["-B", join(ROOT, "tests/oracle/oracle.py"), "materialize", MODELS]);
}

/**
 * @param {import("node:http").RequestListener} handle
 * @returns {Promise<{origin: string, close: () => void}>}
 */
export async function listen(handle) {
  const server = createServer(handle);
  await new Promise((ready) => server.listen(0, "127.0.0.1", () => ready(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/**
 * A plain static host.
 * @param {string} folder
 * @param {{isDown?: boolean, isSilent?: boolean, redirectsIndex?: boolean}} host how it behaves, which a test can change as it goes
 * @returns {Promise<{url: string, close: () => void}>}
 */
export async function serveSite(folder = join(ROOT, "dist"), host = {}) {
  const { origin, close } = await listen((request, response) => {
    const name = new URL(request.url ?? "", "http://site").pathname.match(/^\/some\/path\/(.*)/)?.[1];
    if (host.isSilent) return;
    if (host.isDown) return response.writeHead(503).end();
    if (host.redirectsIndex && name?.endsWith("index.html")) return response.writeHead(308, { location: "./" }).end();
    const file = join(folder, (name ?? "").replace(/(^|\/)$/, "$1index.html"));
    if (name === undefined || !existsSync(file) || !statSync(file).isFile()) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": TYPES[extname(file)] ?? "application/octet-stream" });
    return response.end(readFileSync(file));
  });
  return { url: `${origin}/some/path/`, close };
}

export default materialize;
