// Takes the README's screenshot and the link preview from the built site.

import { chromium } from "@playwright/test";
import { launchOptions, serveSite } from "../../tests/web/support/setup.mjs";

const [site, browser] = [await serveSite(), await chromium.launch(launchOptions())];
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(site.url);
await page.getByRole("button", { name: /Qwen3.6 35B/ }).click();
await page.locator("#plain code").waitFor();
await page.locator("main[aria-busy=false]").waitFor();
await page.mouse.move(0, 0);
await page.screenshot({ path: "docs/screenshot.png" });
await page.screenshot({ path: "public/preview.png", clip: { x: 0, y: 0, width: 1280, height: 672 } });
await browser.close();
site.close();
