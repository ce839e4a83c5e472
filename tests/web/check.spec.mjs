// The Check view.

import { copied, expect, openElsewhere, pick, row, settled, test, view } from "./support/fixtures.mjs";

const box = (page) => page.locator("#check textarea");

async function check(page, text) {
  await view(page, "Check");
  await box(page).fill(text);
  await settled(page);
}

test("a pasted command is checked, keeps its key through a reload, and shares none", async ({ app, browser }) => {
  await pick(app, "gemma-4-26B");
  const pasted = `CUDA_VISIBLE_DEVICES=0 taskset -c 0-7 /opt/llama-server \\
    -m /home/someone/gemma-4-26B-A4B-Q4_K_M.gguf -c 32768 -ngl 99 \\
    --n-cpu-moe 128 --fa on --no-mmap --temp 0.6 --api-key hunter2`;
  await check(app, pasted);
  await expect(app.locator("#check")).toContainText(/--fa is no flag.*-fa/);
  await expect(app.locator("#check")).toContainText(/--no-mmap is .*--load-mode none/);
  await expect(app.locator("#check")).toContainText(
    "--n-cpu-moe 128 counts layers, not experts, and this model has 30 layers",
  );
  await expect(row(app, "")).toHaveCount(5);
  await app.reload();
  await expect(box(app)).toHaveValue(pasted);
  expect(await copied(app, "Copy the better command")).toMatch(/\/opt\/llama-server .*-c 32768 .*--api-key hunter2/s);

  const other = await openElsewhere(browser, app.url());
  await expect(box(other)).toHaveValue(/--n-cpu-moe 128/);
  await expect(box(other)).not.toHaveValue(/hunter2|someone/);
});

test("attention that an override keeps in RAM is not called all on the GPU", async ({ app }) => {
  await pick(app, "Qwen3-8B");
  await check(app, "llama-server -m Qwen3-8B-Q5_K_M.gguf -c 4096 -ngl 99 -ot 'attn_.*=CPU'");
  await expect(row(app, "4090")).toContainText("attention weights of 36 of 36 layers in RAM");
});
