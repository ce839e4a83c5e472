// The main job in Firefox, through WebDriver, as Playwright drives only a build of its own.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Builder, By, Key, until } from "selenium-webdriver";
import firefox from "selenium-webdriver/firefox.js";
import { expect, test } from "./support/fixtures.mjs";
import { MODELS } from "./support/setup.mjs";

const MOE = "Qwen3.6-35B-A3B-Q4_K_S.gguf";
const onPath = (program) => execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

test("Firefox reads a file, copies both commands, and opens the link", async ({ site }) => {
  const options = new firefox.Options().addArguments("-headless", "--width=1280", "--height=900");
  options.setBinary(execFileSync("readlink", ["-f", onPath("firefox")], { encoding: "utf8" }).trim());
  options.setPreference("dom.events.testing.asyncClipboard", true);
  const service = new firefox.ServiceBuilder(onPath("geckodriver"));
  const browser = await new Builder()
    .forBrowser("firefox")
    .setFirefoxOptions(options)
    .setFirefoxService(service)
    .build();
  try {
    const find = (selector) => browser.wait(until.elementLocated(By.css(selector)), 30_000);
    const text = async (selector) => (await find(selector)).getAttribute("textContent");
    const copied = async (selector) => {
      await (await find(selector)).click();
      await expect.poll(() => text(selector)).toContain("Copied");
      return browser.executeScript("return navigator.clipboard.readText()");
    };
    await browser.get(site);
    await (await find(".drop input")).sendKeys(join(MODELS, MOE));
    await (await find(".machines tbody tr:nth-child(4) .runs")).click();
    // geckodriver holds Control down until the end of a call.
    await (await find("#context")).sendKeys(Key.CONTROL, "a");
    await (await find("#context")).sendKeys("64k", Key.ENTER);
    const plain = await copied("#plain .copy");
    expect(plain).toContain(`llama-server -m ${MOE} -c 65536 `);
    expect(await text("#plain h3")).toContain("RTX 4090");
    expect(await copied("#pinned .copy")).toMatch(/^taskset -c \S+ llama-server /);

    const link = await copied("header .copy");
    await browser.switchTo().newWindow("tab");
    await browser.get(link);
    expect(await text("#plain code")).toBe(plain);
    expect(await (await find("#crash")).isDisplayed()).toBe(false);
  } finally {
    await browser.quit();
  }
});
