import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import {
  button,
  choose,
  command,
  enter,
  expect,
  field,
  open,
  pick,
  settled,
  tab,
  test,
  view,
} from "./support/fixtures.mjs";
import { ROOT, serveSite } from "./support/setup.mjs";

const DIST = join(ROOT, "dist");
const GUIDE = readdirSync(join(DIST, "guide"));

async function violations(page) {
  const found = (await new AxeBuilder({ page }).analyze()).violations;
  return found.map(({ id, nodes }) => `${id}: ${nodes.slice(0, 3).map((node) => node.target)}`);
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 1280],
  ["light", 360],
  ["dark", 360],
]) {
  test(`axe finds nothing in ${colorScheme} at ${width} px, and nothing sticks out`, async ({ app, site }) => {
    test.slow();
    await app.emulateMedia({ colorScheme });
    await app.setViewportSize({ width, height: 800 });
    const inspect = async (state) => {
      await settled(app);
      expect(await violations(app), state).toEqual([]);
      expect(await app.evaluate(() => document.documentElement.scrollWidth), state).toBe(width);
    };
    await inspect("empty");
    await pick(app, "Qwen3.6-35B-A3B-Q", "mmproj-Qwen");
    await expect(app.locator("#comparison")).toHaveAttribute("aria-busy", "false");
    await open(app, "model");
    await inspect("Choose");
    await button(app, "Done").click();
    await view(app, "Fit");
    await inspect("Fit, with no panel open");
    await open(app, "machine");
    await choose(app, "CPU", "Core i7-13850HX");
    await enter(app, "RAM, in GiB", "16");
    await enter(app, "Context", "lots");
    await field(app, "Add a GPU").fill("30");
    await inspect("Fit");
    await tab(app, "Trade-offs");
    await expect(app.locator(".grid")).toBeVisible();
    await open(app, "options");
    await inspect("Trade-offs");
    await view(app, "Check");
    await app.locator("#check textarea").fill("llama-server -m other.gguf -ngl 99 --fa");
    await inspect("Check");
    // Every page where it is hardest to fit, and a few in the other ways.
    for (const name of colorScheme === "dark" && width === 360 ? GUIDE : ["index.html", "cache-types.html"]) {
      await app.goto(`${site}guide/${name}`);
      expect(await violations(app), name).toEqual([]);
      expect(await app.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
    }
  });
}

test("every link into and within the guide has its target", () => {
  const read = (name) => readFileSync(join(DIST, name), "utf8");
  const sources = readdirSync(join(ROOT, "src"), { recursive: true }).filter((name) => name.endsWith(".rs"));
  const code = sources.map((name) => readFileSync(join(ROOT, "src", name), "utf8")).join("");
  const topics = code.match(/(?<=")[\w-]+\.html[#\w-]*(?=")/g);
  const links = topics.map((place) => new URL(place, "site:/guide/"));
  for (const name of ["index.html", ...GUIDE.map((page) => `guide/${page}`)]) {
    for (const [, target] of read(name).matchAll(/<a [^>]*href="([^"]*)"/g))
      links.push(new URL(target, `site:/${name}`));
  }
  expect(links.length).toBeGreaterThan(100);
  for (const { pathname, hash } of links.filter((link) => link.protocol === "site:")) {
    expect(read(pathname.replace(/\/$/, "/index.html")), pathname + hash).toContain(
      hash ? `id="${hash.slice(1)}"` : "<h1",
    );
  }
  for (const page of GUIDE) expect(read(`guide/${page}`)).not.toMatch(/<script|\.wasm"/);
});

test("nothing is asked of another origin, and no foreign script runs", async ({ page, site }) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(site);
  await page.getByRole("button", { name: /Gemma 4/ }).click();
  await expect(command(page)).toContainText("--mmproj");
  await pick(page, "phi-4");
  expect(requests.filter((url) => !url.startsWith(site))).toEqual([]);
  await expect(page.addScriptTag({ content: "window.ran = true" })).rejects.toThrow(/Content Security Policy/);
});

test("before the WASM arrives, the page says what it is", async ({ page, site }) => {
  await page.route("**/*.wasm", () => {});
  await page.goto(site, { waitUntil: "commit" });
  await expect(page.getByRole("heading", { name: "Will it fit" })).toBeVisible();
  await expect(page.getByText("Loading the calculator")).toBeVisible();
});

test("a panic in the page or its worker is shown with its message, and the link stays", async ({ page, site }) => {
  const breakages = [
    // The page cannot decode the first, nor the worker the second.
    () => page.workers()[0].evaluate(() => self.postMessage(new Uint8Array([255]))),
    () => page.workers()[0].evaluate(() => setTimeout(() => self.onmessage({ data: "no message" }))),
  ];
  await page.goto(site);
  await pick(page, "Qwen3-8B");
  for (const breakIt of breakages) {
    await breakIt();
    await expect(page.locator("#crash")).toContainText(/panicked at .*of one release/s);
    await page.reload();
    await expect(command(page)).toContainText("Qwen3-8B");
    await expect(page.locator("#crash")).toBeHidden();
  }
});

test("the offline copy stands in for a host that answers 503, also one that redirects index.html", async ({ page }) => {
  const host = { isDown: false, redirectsIndex: true };
  const site = await serveSite(DIST, host);
  await page.goto(site.url);
  await page.evaluate(() => navigator.serviceWorker.ready);
  host.isDown = true;
  for (const address of [site.url, `${site.url}index.html`]) {
    await page.goto(address);
    await button(page, /Qwen2.5 Coder/).click();
    await expect(command(page)).toContainText("Qwen2.5-Coder-14B");
  }
  site.close();
});

test("the offline copy is used when the host accepts a connection and never answers", async ({ page }) => {
  const host = { isSilent: false };
  const site = await serveSite(DIST, host);
  await page.goto(site.url);
  await page.evaluate(() => navigator.serviceWorker.ready);
  host.isSilent = true;
  await page.goto(site.url);
  await button(page, /Qwen2.5 Coder/).click();
  await expect(command(page)).toContainText("Qwen2.5-Coder-14B");
  site.close();
});

test("after one visit it works offline, and a new release replaces the cached one", async ({ page }, info) => {
  const folder = info.outputPath("site");
  cpSync(DIST, folder, { recursive: true });
  const site = await serveSite(folder);
  const releases = () => page.evaluate(async () => (await caches.keys()).map((name) => name.split(" ").pop()));
  await page.goto(site.url);
  await page.evaluate(() => navigator.serviceWorker.ready);
  expect(await releases()).toHaveLength(1);

  const change = (name, from, to) =>
    writeFileSync(join(folder, name), readFileSync(join(folder, name), "utf8").replace(from, to));
  change("index.html", "How it is checked", "How it is tested");
  change("worker.js", /RELEASE = "\w+"/, 'RELEASE = "next"');
  await page.reload();
  await expect(page.getByText("How it is tested")).toBeVisible();
  await expect.poll(releases).toEqual(["next"]);

  site.close();
  await page.reload();
  await expect(page.getByText("How it is tested")).toBeVisible();
  await page.getByRole("button", { name: /Qwen2.5 Coder/ }).click();
  await expect(command(page)).toContainText("Qwen2.5-Coder-14B");
  await page.goto(`${site.url}guide/`);
  await expect(page.locator("main.guide")).toBeVisible();
});
