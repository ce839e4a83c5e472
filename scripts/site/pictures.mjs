// Takes the README's screenshot and the link preview from the built site.

import { chromium } from "@playwright/test";
import { launchOptions, serveSite } from "../../tests/web/support/setup.mjs";

const [site, browser] = [await serveSite(), await chromium.launch(launchOptions())];
const page = await browser.newPage({ viewport: { width: 1200, height: 630 } });
await page.goto(site.url);
await page.getByRole("button", { name: /Qwen3.6 35B/ }).click();
await page.locator("#fit tbody tr", { hasText: "A1000" }).click();
await page.evaluate(() => scrollTo({ top: 0, behavior: "instant" }));

const [fit, command] = [await page.locator("#fit").boundingBox(), await page.locator("#plain").boundingBox()];
if (!fit || !command) throw new Error("the example did not load");
const clip = { x: 0, y: fit.y - 16, width: 1200, height: command.y + command.height - fit.y + 24 };
await page.screenshot({ path: "docs/screenshot.png", fullPage: true, clip });
await page.screenshot({ path: "public/preview.png", fullPage: true, clip: { ...clip, height: 630 } });
await browser.close();
site.close();
