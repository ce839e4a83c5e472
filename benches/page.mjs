// Measures the built page in Chromium.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";
import { launchOptions, MODELS, ROOT, serveSite } from "../tests/web/support/setup.mjs";
import { quantile } from "./measure.mjs";

const SWEEPS = 3;

/** @typedef {import("@playwright/test").Page} Page */
/** @typedef {{median: number, high: number, longTasks: number[]}} Slider */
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

/** @returns {Promise<number[]>} In the page: for each move, the time until the table is updated and laid out. */
async function sweepSlider() {
  const slider = /** @type {HTMLInputElement} */ (document.querySelector("[type=range]"));
  const table = /** @type {HTMLElement} */ (document.querySelector("#fit"));
  // The heading above the command names the context, and arrives in one message with the table.
  const heading = /** @type {HTMLElement} */ (document.querySelector("#plain h3"));
  const times = [];
  for (let stop = 0; stop <= Number(slider.max); stop++) {
    await new Promise(requestAnimationFrame);
    const redrawn = new Promise((done) => {
      const observer = new MutationObserver(() => done(observer.disconnect()));
      observer.observe(heading, { subtree: true, characterData: true, childList: true });
    });
    const start = performance.now();
    slider.value = String(stop);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await redrawn;
    // Leptos updates in microtasks.
    for (let turn = 0; turn < 200; turn++) await undefined;
    table.getBoundingClientRect();
    times.push(performance.now() - start);
  }
  return times;
}

/** @type {(page: Page, url: string, restMs: number) => Promise<Slider>} Each sweep has a new worker, which knows no plan. */
async function slide(page, url, restMs) {
  /** @type {number[][]} */
  const [times, longTasks] = [[], []];
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    await page.goto("about:blank");
    await openKimi(page, url);
    await page.waitForTimeout(restMs);
    longTasks.push(...(await longTasksDuring(page, async () => times.push(...(await page.evaluate(sweepSlider))))));
  }
  return { median: quantile(times, 0.5), high: quantile(times, 0.95), longTasks };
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
 * @returns {Promise<{bytes: number, slider: Slider, hurriedSlider: Slider, dropped: Scan, picked: Scan, picker: number[]}>}
 */
export async function measurePage(folder) {
  const [site, browser] = [await serveSite(), await chromium.launch(launchOptions())];
  const page = await browser.newPage({ serviceWorkers: "block" });
  const result = {
    bytes: await bytesToFirstAnswer(page, site.url),
    slider: await slide(page, site.url, 2000),
    hurriedSlider: await slide(page, site.url, 0),
    dropped: await scan(page, site.url, () => dropFolder(page, folder)),
    picked: await scan(page, site.url, () => page.getByLabel("Choose a folder").setInputFiles(folder)),
    picker: await pickOnEmptyPage(page, folder),
  };
  await browser.close();
  site.close();
  return result;
}
