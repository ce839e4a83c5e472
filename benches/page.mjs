// Measures the built page in Chromium.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { launchOptions, MODELS, ROOT, serveSite } from "../tests/web/support/setup.mjs";
import { quantile } from "./measure.mjs";

/** @typedef {import("@playwright/test").Page} Page */

/** @type {(page: Page, url: string) => Promise<number>} */
async function firstViewBytes(page, url) {
  /** @type {Set<string>} */
  const names = new Set(["icon.svg", "worker.js"]);
  page.on("request", (request) => names.add(request.url().replace(url, "") || "index.html"));
  await page.goto(url, { waitUntil: "networkidle" });
  await page.locator("#model").waitFor();
  const sizes = [...names].map((name) => gzipSync(readFileSync(join(ROOT, "dist", name)), { level: 9 }).length);
  return sizes.reduce((sum, size) => sum + size);
}

/** @returns {Promise<number[]>} In the page: for each move, the time until the table is updated and laid out. */
async function sweepSlider() {
  const slider = /** @type {HTMLInputElement} */ (document.querySelector("[type=range]"));
  const table = /** @type {HTMLElement} */ (document.querySelector("#fit"));
  const times = [];
  for (let move = 0; move < 3 * (Number(slider.max) + 1); move++) {
    await new Promise(requestAnimationFrame);
    const [start, before] = [performance.now(), table.textContent];
    slider.value = String(move % (Number(slider.max) + 1));
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    // Leptos updates in microtasks.
    for (let turn = 0; turn < 200; turn++) await undefined;
    table.getBoundingClientRect();
    times.push(performance.now() - start);
    if (table.textContent === before) throw new Error("the table was not redrawn");
  }
  return times;
}

/** @type {(page: Page, folder: string) => Promise<{ms: number, longestPause: number}>} */
async function scan(page, folder) {
  const pauses = await page.evaluateHandle(() => {
    /** @type {number[]} */
    const gaps = [];
    let last = performance.now();
    setInterval(() => {
      gaps.push(performance.now() - last);
      last = performance.now();
    }, 5);
    return gaps;
  });
  const start = performance.now();
  await page.getByLabel("Choose a folder").setInputFiles(folder);
  await page.waitForFunction(
    () => document.querySelector("#comparison")?.textContent?.includes("Show all 600 rows"),
    null,
    { polling: 100, timeout: 300_000 },
  );
  const ms = performance.now() - start;
  await page.waitForTimeout(1000);
  return { ms, longestPause: await pauses.evaluate((gaps) => Math.max(...gaps)) };
}

/**
 * @param {string} folder 200 models
 * @returns {Promise<{bytes: number, slider: {median: number, high: number}, scan: {ms: number, longestPause: number}}>}
 */
export async function measurePage(folder) {
  const [site, browser] = [await serveSite(), await chromium.launch(launchOptions())];
  const page = await browser.newPage({ serviceWorkers: "block" });
  const bytes = await firstViewBytes(page, site.url);
  const kimi = readdirSync(MODELS).filter((name) => name.startsWith("Kimi-K2.6"));
  await page.getByLabel("Choose files").setInputFiles(kimi.map((name) => join(MODELS, name)));
  await page.locator("#charts").waitFor();
  const times = await page.evaluate(sweepSlider);
  const result = {
    bytes,
    slider: { median: quantile(times, 0.5), high: quantile(times, 0.95) },
    scan: await scan(page, folder),
  };
  await browser.close();
  site.close();
  return result;
}
