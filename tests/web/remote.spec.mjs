import { execFile } from "node:child_process";
import {
  button,
  command,
  downloaded,
  enter,
  expect,
  field,
  open,
  openElsewhere,
  pick,
  settled,
  test,
  view,
} from "./support/fixtures.mjs";
import { TOKEN } from "./support/hub.mjs";
import { listen, MODELS, TOOL } from "./support/setup.mjs";

const FILE = "Qwen3-8B-Q5_K_M.gguf";
const FAILURES = [
  ["acme/gated", /is gated/],
  ["acme/private", /is private, or does not exist/],
  ["acme/forbidden", /forbidden \(403\)/],
  ["acme/nothing", /repository was not found \(404\)/],
  ["acme/one/resolve/main/other.gguf", /file or folder was not found \(404\)/],
  ["acme/empty/resolve/main/empty.gguf", /file is empty/],
  ["acme/limited", /rate limit/],
  ["acme/dropping", /connection dropped/],
  ["acme/many:Q6_K", /name one of its files.*IQ3_S/],
];

function tool(endpoint, words, token = "") {
  const env = { ...process.env, HF_ENDPOINT: endpoint, HF_TOKEN: token, NO_PROXY: "127.0.0.1" };
  return new Promise((done) => execFile(TOOL, ["--json", ...words], { env }, (_, output) => done(JSON.parse(output))));
}

async function closedOrigin() {
  const { origin, close } = await listen(() => {});
  close();
  return origin;
}

async function useHub(page, endpoint, token = "") {
  await open(page, "model");
  await enter(page, "Hub endpoint", endpoint);
  await field(page, "Token").fill(token);
}

async function read(page, source) {
  await open(page, "model");
  await field(page, "Hugging Face repository or URL").fill(source);
  await page.getByRole("button", { name: "Read headers" }).click();
}

test("the tool scans a repository by its headers alone", async ({ hub }) => {
  const answer = await tool(hub.origin, ["scan", "acme/many", "--gpu", "4090", "--configs", "q8_0/q8_0"], TOKEN);
  expect(answer.rows.map((row) => row.name).sort()).toEqual([
    "Qwen3.5-122B-A10B-Q8_0",
    "Qwen3.6-35B-A3B-IQ3_S",
    "Qwen3.6-35B-A3B-Q4_K_S",
    "Qwen3.6-35B-A3B-Q8_0",
  ]);
  expect(answer.skipped).toEqual([expect.stringMatching(/broken-Q2_K.gguf.*HTML/)]);
  expect(hub.seen).toMatchObject({ pages: 4, tokensElsewhere: 0 });
  expect(hub.seen.tokensAtHub).toBeGreaterThan(8);
  expect(hub.seen.mostOpen).toBeLessThanOrEqual(4);
  expect(hub.overfetched()).toEqual([]);
});

test("the tool plans a remote file as it does the local one", async ({ hub }) => {
  const local = await tool(hub.origin, ["plan", `${MODELS}/Qwen3.6-35B-A3B-Q4_K_S.gguf`, "--gpu", "4090"]);
  const remote = await tool(hub.origin, ["plan", "acme/many:q4_k_s", "--gpu", "4090"]);
  expect(remote.devices).toEqual(local.devices);
  expect(remote.warnings).toEqual([]);
  expect(remote.download).toBe("hf download acme/many --local-dir . Qwen3.6-35B-A3B-Q4_K_S.gguf");
  expect(remote.hub_argv.join(" ")).toContain("-hf acme/many --hf-file Qwen3.6-35B-A3B-Q4_K_S.gguf --no-mmproj");
  const checked = await tool(hub.origin, ["check", "--gpu", "4090", "--", ...remote.hub_argv]);
  expect(checked.devices).toEqual(local.devices);
});

test("the tool copes with every way to serve a file", async ({ hub }) => {
  const sources = ["acme/ignoring", "acme/flaky", "acme/gated", `${hub.origin}/acme/private/blob/main/${FILE}`];
  for (const source of [...sources, `${hub.cdn}/one/${FILE}`]) {
    expect(await tool(hub.origin, ["inspect", source], TOKEN), source).toMatchObject({ layers: 36, warnings: [] });
  }
  expect(hub.seen.tokensElsewhere).toBe(0);
  expect(hub.overfetched()).toEqual([]);
});

test("the tool names each failure", async ({ hub }) => {
  for (const [source, message] of FAILURES)
    expect((await tool(hub.origin, ["inspect", source])).error).toMatch(message);
  expect((await tool(hub.origin, ["inspect", "acme/one"], "hf_wrong")).error).toMatch(/token is not valid/);
  expect((await tool(await closedOrigin(), ["inspect", "acme/one"])).error).toMatch(/you are offline/);
});

test("the page compares a repository, and shares that without the token", async ({ app, hub, browser }) => {
  await useHub(app, hub.origin, TOKEN);
  await open(app, "machine");
  await enter(app, "RAM, in GiB", "24");
  await read(app, `${hub.origin}/acme/many/tree/main`);
  const rows = app.locator("#comparison tbody tr");
  await expect(rows).toHaveCount(12);
  await expect(app.locator("#errors")).toContainText("broken-Q2_K.gguf: this is an HTML page");
  await expect(app.locator(".pick")).toContainText("Best pick: Qwen3.6-35B-A3B-Q4_K_S");
  await button(app, "Show its commands").click();
  await expect(command(app)).toContainText("-m Qwen3.6-35B-A3B-Q4_K_S.gguf");
  await expect(app.locator("#commands")).toContainText(
    "hf download acme/many --local-dir . Qwen3.6-35B-A3B-Q4_K_S.gguf",
  );
  await expect(app.locator("#commands")).toContainText("-hf acme/many --hf-file");
  expect(hub.seen).toMatchObject({ pages: 4, tokensElsewhere: 0 });
  expect(hub.seen.tokensAtHub).toBeGreaterThan(8);
  expect(hub.seen.mostOpen).toBeLessThanOrEqual(4);
  expect(hub.overfetched()).toEqual([]);
  expect(await app.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]))).not.toContain(TOKEN);

  await view(app, "Choose");
  await app.locator("#comparison").getByRole("button", { name: "Size" }).click();
  await expect(rows.first()).toContainText("122B");
  await settled(app);
  const [table, requests] = [await app.locator("#comparison table").innerText(), hub.seen.pages];
  const other = await openElsewhere(browser, app.url());
  await expect(other.locator("#comparison tbody tr")).toHaveCount(12);
  expect(await other.locator("#comparison table").innerText()).toBe(table);
  await expect(field(other, "Token")).toHaveValue("");
  await expect(field(other, "Hub endpoint")).toHaveValue("");
  expect(hub.seen.pages).toBe(requests);
});

test("the page copes with every way to serve a file, and names each failure", async ({ app, hub }) => {
  await useHub(app, hub.origin);
  for (const source of ["acme/ignoring", "acme/flaky"]) {
    await read(app, source);
    await expect(app.locator("#commands")).toContainText(`hf download ${source} `);
  }
  const unreachable = [
    ["acme/no-cors", /CORS/],
    [`${await closedOrigin()}/model.gguf`, /you are offline/],
    ["what is this", /no repository or link/],
  ];
  for (const [source, message] of [...FAILURES, ...unreachable]) {
    await read(app, source);
    await expect(app.locator("#errors")).toHaveText(message);
  }
  await expect(command(app)).toContainText(FILE);
  expect(hub.overfetched()).toEqual([]);
});

test("reading can be cancelled, which keeps the model, and meanwhile there is no link to copy", async ({
  app,
  hub,
}) => {
  await pick(app, "phi-4");
  await useHub(app, hub.origin);
  await read(app, "acme/slow");
  await expect(app.getByText("Reading headers: 0 of 1")).toBeVisible();
  await expect.poll(() => hub.seen.open).toBe(1);
  await expect(button(app, "Copy link")).toBeDisabled();
  await app.getByRole("button", { name: "Cancel" }).click();
  await expect.poll(() => hub.seen.open).toBe(0);
  await expect(app.getByText("Reading headers")).toBeHidden();
  await expect(app.locator("#errors")).toBeEmpty();
  await expect(command(app)).toContainText("phi-4");
});

test("a folder is compared and exported", async ({ app }) => {
  await app.getByLabel("Choose a folder").setInputFiles(MODELS);
  await expect(app.getByText("Reading headers")).toBeHidden();
  await enter(app, "Cache types, as K/V pairs", "f16/f16, Q8_0/f16");
  await button(app, "Show all 48 rows").click();
  await expect(app.locator("#comparison tbody tr")).toHaveCount(2 * 24);
  await expect(app.locator("#comparison")).toHaveAttribute("aria-busy", "false");
  await expect(app.locator("#comparison table")).not.toContainText("mmproj");
  expect((await downloaded(app, "Download CSV")).trim().split("\n")).toHaveLength(1 + 2 * 24);
  expect(JSON.parse(await downloaded(app, "Download JSON")).rows).toHaveLength(2 * 24);
  expect(await downloaded(app, "Download Markdown")).toContain("| phi-4-Q4_K_M |");
  expect(await downloaded(app, "Download llama-swap")).toContain('  "phi-4-Q4_K_M":\n');
});
