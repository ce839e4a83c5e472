import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { command, expect, field, pick, test } from "./support/fixtures.mjs";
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
    await app.emulateMedia({ colorScheme });
    await app.setViewportSize({ width, height: 800 });
    expect(await violations(app)).toEqual([]);
    await pick(app, "Qwen3.6-35B-A3B-Q", "mmproj-Qwen");
    await field(app, "Your CPU").selectOption("i7-13850hx");
    await field(app, "RAM, in GiB").fill("16");
    await field(app, "Context, in tokens").fill("lots");
    await field(app, "Add a GPU").fill("30");
    await app.locator("#command").fill("llama-server -m other.gguf -ngl 99 --fa");
    for (const summary of await app.locator("summary").all()) await summary.click();
    expect(await violations(app)).toEqual([]);
    expect(await app.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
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
  const topics = readFileSync(join(ROOT, "src/plan/notes/mod.rs"), "utf8").match(/[\w-]+\.html[#\w-]*/g);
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

test("should the page crash, it says so and keeps its link", async ({ page, site }) => {
  await page.goto(site);
  await pick(page, "Qwen3-8B");
  await expect(page).toHaveURL(/#1\./);
  await page.evaluate(() => {
    document.createTextNode = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  });
  await field(page, "Add a GPU").fill("30");
  await expect(page.locator("#crash")).toBeVisible();
  await page.reload();
  await expect(command(page)).toContainText("Qwen3-8B");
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
  change("index.html", "Will it fit", "Will it still fit");
  change("worker.js", /RELEASE="\w+"/, 'RELEASE="next"');
  await page.reload();
  await expect(page.getByRole("heading", { name: "Will it still fit" })).toBeVisible();
  await expect.poll(releases).toEqual(["next"]);

  site.close();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Will it still fit" })).toBeVisible();
  await page.getByRole("button", { name: /Qwen2.5 Coder/ }).click();
  await expect(command(page)).toContainText("Qwen2.5-Coder-14B");
  await page.getByRole("link", { name: "Guide", exact: true }).click();
  await expect(page.locator("main.guide")).toBeVisible();
});
