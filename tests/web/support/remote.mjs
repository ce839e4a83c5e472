// Points the tool and the page at the mock hub.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { enter, field, open } from "./fixtures.mjs";
import { listen, MODELS, TOOL } from "./setup.mjs";

/** The tool's JSON. It sees no token or endpoint of the person who runs the tests. */
export function tool(endpoint, words, token = "", variables = {}) {
  const own = { HF_ENDPOINT: endpoint, HF_TOKEN: token, HF_HOME: join(MODELS, "nobody"), NO_PROXY: "127.0.0.1" };
  const env = { PATH: process.env.PATH, ...own, ...variables };
  return new Promise((done) => execFile(TOOL, ["--json", ...words], { env }, (_, output) => done(JSON.parse(output))));
}

export async function closedOrigin() {
  const { origin, close } = await listen(() => {});
  close();
  return origin;
}

export async function useHub(page, endpoint, token = "") {
  await open(page, "model");
  await enter(page, "Hub endpoint", endpoint);
  await field(page, "Token").fill(token);
}

export async function read(page, source) {
  await open(page, "model");
  await field(page, "Hugging Face repository or URL").fill(source);
  await page.getByRole("button", { name: "Read headers" }).click();
}
