// Trunk's last step: minifies scripts and styles, and adds the guide, the link preview's address and the worker that keeps the site offline.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { writeGuide } from "./guide.mjs";

const site = process.env.TRUNK_STAGING_DIR ?? "dist";

// Trunk's own minifier cannot read what wasm-bindgen writes.
for (const loader of /** @type {const} */ (["js", "css"])) {
  for (const name of readdirSync(site).filter((file) => file.endsWith(`.${loader}`))) {
    writeFileSync(join(site, name), transformSync(readFileSync(join(site, name)), { loader, minify: true }).code);
  }
}

/** @type {(names: string[]) => string} */
function hashOf(names) {
  const hash = createHash("sha256");
  for (const name of names) hash.update(name).update(readFileSync(join(site, name)));
  return hash.digest("hex").slice(0, 16);
}

// Trunk gives a worker's files fixed names, so a cache could pair the page with the worker of another release.
const plannerFiles = readdirSync(site).filter((name) => name.startsWith("planner"));
const planner = `planner-${hashOf(plannerFiles)}`;
mkdirSync(join(site, planner));
for (const name of plannerFiles) renameSync(join(site, name), join(site, planner, name));

// Chat programs fetch a preview only from a whole address.
const origin = process.env.HEADROOM_SITE_URL?.replace(/\/?$/, "/") ?? "";
const page = readFileSync(join(site, "index.html"), "utf8")
  .replace('"preview.png"', `"${origin}preview.png"`)
  .replace(" data-wasm=", ` data-planner="${planner}/planner_loader.js" data-wasm=`);
writeFileSync(join(site, "index.html"), page);

mkdirSync(join(site, "guide"), { recursive: true });
writeGuide("docs", join(site, "guide"), page);

const files = readdirSync(site, { recursive: true, encoding: "utf8" })
  .filter((name) => statSync(join(site, name)).isFile() && !["worker.js", "preview.png"].includes(name))
  .map((name) => name.replaceAll("\\", "/"))
  .sort();
const release = `const RELEASE = "${hashOf(files)}";\nconst FILES = ${JSON.stringify(files)};\n`;
const worker = release + readFileSync("scripts/site/worker.js", "utf8");
writeFileSync(join(site, "worker.js"), transformSync(worker, { minify: true }).code);
