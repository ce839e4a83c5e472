// Three new users, from start to finish.

import { clipboard, command, expect, field, openElsewhere, pick, row, test, unfold } from "./support/fixtures.mjs";

test.describe("on a small screen", () => {
  test.use({ viewport: { width: 360, height: 740 } });

  test("a 6 GB laptop runs a 35B mixture of experts", async ({ app }) => {
    await pick(app, "Qwen3.6-35B-A3B-Q4_K_S");
    await expect(app.locator("#summary")).toBeInViewport();
    await field(app, "RAM, in GiB").fill("16");
    await row(app, "A1000").click();
    await expect(row(app, "A1000")).toContainText("From disk");
    await app.getByRole("button", { name: /Apply: With 24.0 GiB of RAM it fits/ }).click();
    await expect(row(app, "A1000")).toContainText(/Fits.*experts of 3\d of 40 layers in RAM/);
    await field(app, "Your CPU").selectOption("i7-13850hx");
    await app.getByRole("button", { name: /Copy Pinned/ }).click();
    expect(await clipboard(app)).toMatch(
      /^taskset -c 0,2,4,6,8,10,12,14 llama-server .* --n-cpu-moe 3\d .* --threads 8/,
    );
    expect(await app.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });
});

test("a 1080 Ti's dense 14B runs out of memory", async ({ app }) => {
  await pick(app, "Qwen2.5-Coder-14B");
  await field(app, "Engine").selectOption("turboquant");
  await row(app, "1080 Ti").click();
  const failing =
    "llama-server -m Qwen2.5-Coder-14B-Q4_K_M.gguf -ngl 99 -c 65536 -ctk turbo4 -ctv turbo4 -b 1024 -ub 256 -np 1";
  await app.getByRole("link", { name: "check a command" }).click();
  await app.locator("#command").fill(failing);
  const onCard = app.locator("#check tbody tr", { hasText: "1080 Ti" });
  await expect(onCard).toContainText("Over VRAM");
  await expect(app.locator("#check .figures")).toContainText(/8,148.*3,264.*158/);
  await app.locator("#command").fill(`${failing} --no-kv-offload`);
  await expect(onCard).toContainText("Fits");
  await app.locator("#command").fill(await app.locator("#better code").textContent());
  await expect(onCard).toContainText(/Fits|Tight/);
  await app.reload();
  await expect(onCard).toContainText(/Fits|Tight/);
});

test("someone weighs a 4090 against a 5090 by keyboard, and sends the link", async ({ app, browser }) => {
  const tabTo = async (target) => {
    for (let presses = 0; presses < 150; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await app.keyboard.press("Tab");
    }
    throw new Error("the keyboard does not reach it");
  };
  await tabTo(app.getByRole("button", { name: /Qwen3.6 35B/ }));
  await app.keyboard.press("Enter");
  await expect(app.locator("#summary")).toContainText("Example");
  await tabTo(field(app, "Context slider"));
  await app.keyboard.press("End");
  await tabTo(field(app, "K cache"));
  await app.keyboard.type("f16");
  await tabTo(field(app, "V cache"));
  await app.keyboard.type("f16");
  await expect(row(app, "4090")).toContainText("layers in RAM");
  await expect(row(app, "5090")).toContainText("all on the GPU");
  await tabTo(app.getByRole("radio", { name: "RTX 2080 Ti" }));
  for (let presses = 0; presses < 4; presses++) await app.keyboard.press("ArrowDown");
  await expect(app.locator("#commands h2")).toHaveText("Run it on RTX 5090");
  await tabTo(app.getByRole("button", { name: "Copy link" }));
  await app.keyboard.press("Enter");

  const friend = await openElsewhere(browser, await clipboard(app));
  await expect(command(friend)).toContainText("-c 262144 -ngl 999 -ctk f16 -ctv f16");
  await expect(friend.locator("#summary")).toContainText("Example");
  expect(await friend.locator("#fit table").innerText()).toBe(await app.locator("#fit table").innerText());
  await unfold(friend, "The reason for each flag");
  await expect(friend.getByText("Stops llama.cpp from changing any of this.")).toBeVisible();
});
