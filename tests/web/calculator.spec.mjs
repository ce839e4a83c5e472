import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import {
  clipboard,
  command,
  drop,
  expect,
  field,
  header,
  openElsewhere,
  pick,
  row,
  test,
  unfold,
} from "./support/fixtures.mjs";
import { MODELS, TOOL } from "./support/setup.mjs";

const MOE = "Qwen3.6-35B-A3B-Q4_K_S.gguf";
const DENSE = "Qwen3-8B-Q5_K_M.gguf";

test("drop a file, change the context, copy a command, and open the link elsewhere", async ({ app, browser }) => {
  await drop(app, { [MOE]: header(MOE) });
  await expect(app.locator("#fit tbody tr")).toHaveCount(5);
  await expect(app.getByText(/The file is incomplete: it has 4\d\.\d KiB/)).toBeVisible();
  await field(app, "Context, in tokens").fill("64k");
  await row(app, "A1000").click();
  await expect(command(app)).toContainText("-c 65536 -ngl 999 --n-cpu-moe");
  await expect(app.locator("#pinned code")).toHaveText(/^taskset -c 0,2,4,6,8,10,12,14 llama-server .* --threads 8/);
  await expect(app.locator("#pinned")).toContainText("only an example CPU");
  await expect(command(app)).not.toContainText("--threads");

  const [table, plain] = [await app.locator("#fit table").innerText(), await command(app).textContent()];
  await app.getByRole("button", { name: "Copy Command" }).click();
  expect(await clipboard(app)).toBe(plain);
  await field(app, "Folder of your models").fill("/home/someone/my models/");
  await expect(command(app)).toContainText(`-m '/home/someone/my models/${MOE}'`);

  const other = await openElsewhere(browser, app.url());
  await expect(command(other)).toHaveText(plain);
  expect(await other.locator("#fit table").innerText()).toBe(table);
});

test("the page and the tool give the same command", async ({ app }) => {
  await pick(app, "Kimi-K2.6");
  await row(app, "RTX 4090").click();
  const words = ["plan", "Kimi-K2.6-Q4_K_M-00001-of-00013.gguf", "--gpu", "4090", "--ram", "1024GiB", "--json"];
  const { argv } = JSON.parse(execFileSync(TOOL, words, { cwd: MODELS, encoding: "utf8" }));
  await expect(row(app, "RTX 4090")).toContainText("From disk");
  await field(app, "RAM, in GiB").fill("1024");
  await expect(row(app, "RTX 4090")).toContainText("Fits");
  expect((await command(app).textContent()).split(" ").slice(1).sort()).toEqual(argv.sort());
});

test("every test model's address is at most 2,000 characters", async ({ app }) => {
  const names = readdirSync(MODELS).filter((name) => !/mmproj|-0*([2-9]|1\d)-of-/.test(name));
  expect(names.length).toBeGreaterThan(20);
  for (const name of names) {
    const before = app.url();
    await pick(app, name.replace(/(-00001-of.*)?\.gguf/, ""));
    await expect(app.locator("#summary")).toContainText(name);
    await expect(app).not.toHaveURL(before);
    expect(app.url().length, name).toBeLessThanOrEqual(2000);
  }
});

test("bad input is named, and the model and settings stay", async ({ app }) => {
  await pick(app, DENSE);
  await field(app, "Context, in tokens").fill("8192");
  const good = header(DENSE);
  const withVersion = (...bytes) => Buffer.concat([good.subarray(0, 4), Buffer.from(bytes), good.subarray(8)]);
  const cases = [
    ["a.gguf", "", /empty/],
    ["b.gguf", good.subarray(0, 5000), /cut off inside its header/],
    ["c.gguf", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", /Git LFS pointer/],
    ["d.gguf", "<!DOCTYPE html><html><body>Sign in</body></html>", /HTML page/],
    ["e.safetensors", '\x10\0\0\0\0\0\0\0{"__metadata__":{}}      ', /safetensors file/],
    ["f.bin", "tjgg".padEnd(64, "\0"), /old GGML/],
    ["g.gguf", withVersion(1, 0, 0, 0), /version 1/],
    ["h.gguf", withVersion(0, 0, 0, 3), /big-endian/],
    ["G-00001-of-00002.gguf", header("GLM-4.5-Air-Q4_K_M-00001-of-00002.gguf"), /missing: G-00002-of-00002.gguf/],
    ["mmproj.gguf", header("mmproj-gemma-3-12b-F16.gguf"), /projector/],
  ];
  for (const [name, bytes, message] of cases) {
    await drop(app, { [name]: bytes });
    await expect(app.locator("#errors")).toHaveText(message);
    await expect(command(app)).toContainText(`-m ${DENSE} -c 8192`);
  }
  await expect.poll(() => app.evaluate(() => document.querySelector(".progress"))).toBeNull();
  await app.goto(app.url().slice(0, -40));
  await expect(app.locator("#errors")).toContainText("link is damaged");
  await expect(command(app)).toContainText(`-m ${DENSE} -c 8192`);
});

test("a mistyped setting keeps its text, and the figures keep the last good value", async ({ app }) => {
  await pick(app, DENSE);
  await field(app, "Context, in tokens").fill("16 384");
  await field(app, "Context, in tokens").fill("16 thousand");
  await expect(app.getByText(/Not taken: "16 thousand" is not a number of tokens/)).toBeVisible();
  await field(app, "RAM, in GiB").fill("15,5");
  await expect(row(app, "4090")).toContainText("of 15.5 GiB");
  await expect(field(app, "Context, in tokens")).toHaveValue("16 thousand");
  await expect(command(app)).toContainText("-c 16384 ");
});

test("a hostile file name stays text, in the page and in the shell", async ({ app }) => {
  const name = "<img src=x onerror=alert(1)> it's $(false) `false`.gguf";
  await drop(app, { [name]: header(DENSE) });
  await expect(app.locator("#summary")).toContainText(name);
  await expect(app.locator("#app img")).toHaveCount(0);
  const line = (await command(app).textContent()).replace("llama-server", "printf '%s\\n'");
  expect(execFileSync("sh", ["-c", line], { encoding: "utf8" }).split("\n")[1]).toBe(name);
});

test("rows can be any card, several cards or none", async ({ app }) => {
  await pick(app, "Llama-3.3-70B");
  await field(app, "Context, in tokens").fill("8k");
  await field(app, "Add a GPU").fill("3090");
  await app.getByRole("button", { name: "Add RTX 3090", exact: true }).click();
  await field(app, "Add a GPU").fill("3090");
  await app.getByRole("button", { name: "Add beside RTX 3090" }).first().click();
  await expect(row(app, "2 × RTX 3090")).toContainText("all on 2 GPUs");
  await expect(command(app)).toContainText("--tensor-split");
  await field(app, "Add a GPU").fill("13000 MiB");
  await field(app, "Add a GPU").press("Enter");
  await expect(row(app, "13000 MiB GPU")).toContainText("of 12.7 GiB");
  await app.getByRole("button", { name: "Add a machine with no GPU" }).click();
  await expect(command(app)).toContainText("-ngl 0");
  await app.getByRole("button", { name: "Remove RTX 2080 Ti" }).click();
  await expect(app.locator("#fit tbody tr")).toHaveCount(7);
  await expect(app.locator("#commands h2")).toHaveText("Run it on No GPU");
});

test("engines offer their own cache types and flags", async ({ app }) => {
  await pick(app, MOE);
  await expect(field(app, "K cache")).not.toContainText("turbo");
  await field(app, "Engine").selectOption("buun");
  await expect(command(app)).toContainText("-ctk turbo4 -ctv turbo3_tcq");
  await expect(command(app)).toContainText("--mmap");
  await expect(app.locator("#settings")).toContainText("source of May 2026");
  await expect(app.locator("#commands")).toContainText("GGML_CUDA_FA_ALL_QUANTS");
  await unfold(app, "More settings");
  await field(app, "Engine").selectOption("current");
  await field(app, "Flash attention").selectOption("off");
  await field(app, "V cache").selectOption("q8_0");
  await expect(row(app, "4090")).toContainText("needs flash attention");
});

test("a projector, MTP and a draft model are counted", async ({ app }) => {
  await pick(app, "Qwen3.6-35B-A3B-MTP", "mmproj-Qwen3.6");
  await row(app, "5090").click();
  await expect(command(app)).toContainText("--mmproj mmproj-Qwen3.6-35B-A3B-F16.gguf -c");
  await expect(row(app, "A1000")).toContainText("projector in RAM");
  await field(app, "Draft with its MTP block").check();
  await expect(command(app)).toContainText("--spec-type draft-mtp --spec-draft-n-max 3");
  await pick(app, "Llama-3.3-70B", "Llama-3.2-3B");
  await field(app, "Model shown below").selectOption({ label: "Llama-3.3-70B-Q4_K_M.gguf" });
  await field(app, "Draft model").selectOption({ label: "Llama-3.2-3B-Q5_K_M.gguf" });
  await expect(command(app)).toContainText("--model-draft Llama-3.2-3B-Q5_K_M.gguf");
  await expect(app.locator("#breakdown")).toContainText("Projector, draft or MTP");
});

test("the pictures show the plan, and a cell of the grid applies itself", async ({ app }) => {
  await pick(app, MOE);
  const moved = Number((await command(app).textContent()).match(/--n-cpu-moe (\d+)/)[1]);
  await expect(app.locator(".lane .in-ram")).toHaveCount(moved);
  await expect(app.getByRole("img", { name: /VRAM, in GiB.*limit: 10\.6/ })).toBeVisible();
  await app.getByRole("button", { name: "q4_0/q4_0 at 16k" }).click();
  await expect(command(app)).toHaveText(/-c 16384 .* -ctk q4_0 -ctv q4_0/);
  await row(app, "5090").click();
  await app.getByRole("button", { name: /Apply: There is room for a more precise f16/ }).click();
  await expect(command(app)).toContainText("-ctk f16 -ctv f16");
});

test("a pasted command is checked, and its secrets stay out of the link", async ({ app, browser }) => {
  await pick(app, "gemma-4-26B");
  const pasted = `CUDA_VISIBLE_DEVICES=0 taskset -c 0-7 /opt/llama-server \\
    -m /home/someone/gemma-4-26B-A4B-Q4_K_M.gguf -c 32768 -ngl 99 \\
    --n-cpu-moe 128 --fa on --no-mmap --temp 0.6 --api-key hunter2`;
  await app.getByRole("textbox", { name: /A llama-server command/ }).fill(pasted);
  const check = app.locator("#check");
  await expect(check).toContainText("--fa is no flag of the current engine. Use -fa.");
  await expect(check).toContainText("--no-mmap is no flag of the current engine. Use --load-mode none.");
  await expect(check).toContainText("--n-cpu-moe 128 counts layers, not experts, and this model has 30 layers");
  await expect(check.getByRole("group", { name: "The command on each card" }).locator("tbody tr")).toHaveCount(5);
  await expect(app.locator("#better code")).toHaveText(/-c 32768 -ngl 999 --n-cpu-moe \d\d .*--temp 0.6/);

  const other = await openElsewhere(browser, app.url());
  await expect(other.locator("#command")).toHaveValue(/--n-cpu-moe 128/);
  await expect(other.locator("#command")).not.toHaveValue(/hunter2|someone/);
});
