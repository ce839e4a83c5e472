// Trunk runs this after each build. It adds the guide, and the service worker that keeps the site for use offline.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeGuide } from "./guide.mjs";

const SITE = /** @type {string} */ (process.env.TRUNK_STAGING_DIR);

/** @returns {string[]} */
function siteFiles() {
  return readdirSync(SITE, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(SITE, name)).isFile())
    .map((name) => name.replaceAll("\\", "/"))
    .sort();
}

/** @type {(names: string[]) => string} */
function hashOf(names) {
  const hash = createHash("sha256");
  for (const name of names) hash.update(name).update(readFileSync(join(SITE, name)));
  return hash.digest("hex").slice(0, 16);
}

// Trunk puts no hash in a worker's file names, so a cache could pair the page with the worker of another release.
const plannerFiles = siteFiles().filter((name) => name.startsWith("planner"));
const planner = `planner-${hashOf(plannerFiles)}`;
mkdirSync(join(SITE, planner));
for (const name of plannerFiles) renameSync(join(SITE, name), join(SITE, planner, name));

// Chat programs fetch a preview only from a whole address.
const origin = process.env.HEADROOM_SITE_URL?.replace(/\/?$/, "/") ?? "";
const page = readFileSync(join(SITE, "index.html"), "utf8")
  .replace('"preview.png"', `"${origin}preview.png"`)
  .replace('"./planner/', `"./${planner}/`);
writeFileSync(join(SITE, "index.html"), page);

mkdirSync(join(SITE, "guide"));
writeGuide("docs", join(SITE, "guide"), page);

const files = siteFiles().filter((name) => name !== "preview.png");
const release = `const RELEASE = "${hashOf(files)}";\nconst FILES = ${JSON.stringify(files)};\n`;
writeFileSync(join(SITE, "worker.js"), release + readFileSync("scripts/site/worker.js", "utf8"));
