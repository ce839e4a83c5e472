// Measures the built page in Chromium.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { launchOptions, MODELS, ROOT, serveSite } from "../tests/web/support/setup.mjs";

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {{ms: number, longTasks: number[]}} Scan */

/** @type {(page: Page, url: string) => Promise<void>} */
async function openKimi(page, url) {
  await page.goto(url);
  const kimi = readdirSync(MODELS).filter((name) => name.startsWith("Kimi-K2.6"));
  await page.getByLabel("Choose files").setInputFiles(kimi.map((name) => join(MODELS, name)));
  await page.locator("#plain code").waitFor();
}

/** @type {(page: Page, url: string) => Promise<number>} All that is fetched until a dropped model has its command. */
async function bytesToFirstAnswer(page, url) {
  /** @type {Set<string>} */
  const names = new Set(["icon.svg", "worker.js"]);
  page.on("request", (request) => names.add(request.url().replace(url, "") || "index.html"));
  await openKimi(page, url);
  if ([...names].filter((name) => name.endsWith(".wasm")).length < 2) throw new Error("the worker was not counted");
  const sizes = [...names].map((name) => gzipSync(readFileSync(join(ROOT, "dist", name)), { level: 9 }).length);
  return sizes.reduce((sum, size) => sum + size);
}

/** @type {(page: Page, work: () => Promise<unknown>) => Promise<number[]>} The main thread's tasks over 50 ms. */
async function longTasksDuring(page, work) {
  const tasks = await page.evaluateHandle(() => {
    /** @type {number[]} */
    const durations = [];
    const record = (/** @type {PerformanceObserverEntryList} */ list) =>
      durations.push(...list.getEntries().map((task) => task.duration));
    new PerformanceObserver(record).observe({ type: "longtask" });
    return durations;
  });
  await work();
  await page.waitForTimeout(1000);
  return tasks.jsonValue();
}

/** @returns {Promise<void>} In the page: moves the slider over all its stops, one for each frame. */
async function sweepSlider() {
  const slider = /** @type {HTMLInputElement} */ (document.querySelector("[type=range]"));
  for (let stop = 0; stop <= Number(slider.max); stop++) {
    await new Promise(requestAnimationFrame);
    slider.value = String(stop);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** @type {(page: Page, folder: string) => Promise<number[]>} What the folder picker costs a page that ignores it. */
async function pickOnEmptyPage(page, folder) {
  await page.goto("about:blank");
  // Chromium reports a long task only if some script runs in it.
  await page.setContent("<input type=file webkitdirectory onchange=0>");
  return longTasksDuring(page, () => page.locator("input").setInputFiles(folder));
}

/** @type {(page: Page, folder: string) => Promise<void>} As from a file manager. */
async function dropFolder(page, folder) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
    await session.send("Input.dispatchDragEvent", { type, x: 400, y: 300, data });
  }
}

/** @type {(page: Page, url: string, give: () => Promise<void>) => Promise<Scan>} */
async function scan(page, url, give) {
  await page.goto("about:blank");
  await openKimi(page, url);
  let ms = 0;
  const longTasks = await longTasksDuring(page, async () => {
    const start = performance.now();
    await give();
    const isDone = () => document.querySelector("#comparison[aria-busy=false]");
    await page.waitForFunction(isDone, null, { polling: 100, timeout: 300_000 });
    ms = performance.now() - start;
  });
  return { ms, longTasks };
}

/**
 * @param {string} folder 200 models
 * @returns {Promise<{bytes: number, slider: number[], dropped: Scan, picked: Scan, picker: number[]}>}
 */
export async function measurePage(folder) {
  const [site, browser] = [await serveSite(), await chromium.launch(launchOptions())];
  const page = await browser.newPage({ serviceWorkers: "block" });
  const result = {
    bytes: await bytesToFirstAnswer(page, site.url),
    slider: await longTasksDuring(page, () => page.evaluate(sweepSlider)),
    dropped: await scan(page, site.url, () => dropFolder(page, folder)),
    picked: await scan(page, site.url, () => page.getByLabel("Choose a folder").setInputFiles(folder)),
    picker: await pickOnEmptyPage(page, folder),
  };
  await browser.close();
  site.close();
  return result;
}
