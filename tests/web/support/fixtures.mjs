import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { startHub } from "./hub.mjs";
import { MODELS, ROOT, serveSite } from "./setup.mjs";

export { expect };

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads what a fixture needs from this pattern
  site: async ({}, use) => {
    const site = await serveSite();
    await use(site.url);
    site.close();
  },
  // biome-ignore lint/correctness/noEmptyPattern: likewise
  hub: async ({}, use) => {
    const hub = await startHub();
    await use(hub);
    hub.close();
  },
  /** The calculator, ready for a model. A test fails if the page crashes or breaks its own policy. */
  app: async ({ page, site }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    await page.goto(site);
    await expect(page.locator("#model")).toBeVisible();
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const header = (name) => readFileSync(join(ROOT, "tests/oracle/models", name));

/** Drops files, given by their contents, onto the page. */
export async function drop(page, files) {
  const entries = Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString("base64")]);
  const dataTransfer = await page.evaluateHandle((entries) => {
    const transfer = new DataTransfer();
    for (const [name, text] of entries) {
      transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
    }
    return transfer;
  }, entries);
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/** Picks the full-length test models whose names start like this. */
export async function pick(page, ...starts) {
  const names = readdirSync(MODELS).filter((name) => starts.some((start) => name.startsWith(start)));
  await page.getByLabel("Choose files").setInputFiles(names.map((name) => join(MODELS, name)));
  await expect(page.locator("#fit")).toBeVisible();
  await expect(page.getByText("Reading headers")).toBeHidden();
}

export const field = (page, label) => page.getByLabel(label, { exact: true });
export const row = (page, gpu) => page.locator("#fit tbody tr").filter({ hasText: gpu });
export const command = (page) => page.locator("#plain code");
export const unfold = (page, title) => page.locator("summary", { hasText: title }).click();
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

export async function downloaded(page, button) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button }).click(),
  ]);
  return readFileSync(await download.path(), "utf8");
}

/** Opens an address in a browser that has never seen the site. */
export async function openElsewhere(browser, address) {
  const page = await (await browser.newContext()).newPage();
  await page.goto(address);
  return page;
}
