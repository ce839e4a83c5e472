// Builds the site into dist/: the calculator, its examples, the guide, and the worker that keeps them offline.

import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync, transformSync } from "esbuild";
import { writeGuide } from "./guide.mjs";
import { buildPrograms } from "./programs.mjs";

const SITE = "dist";
const EXAMPLES = [
  "Qwen3.6-35B-A3B-Q4_K_S.gguf",
  "Qwen2.5-Coder-14B-Q4_K_M.gguf",
  "gemma-4-26B-A4B-Q4_K_M.gguf",
  "mmproj-gemma-4-26B-A4B-F16.gguf",
];

/** @type {(folder: string) => string[]} */
function filesIn(folder) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(folder, name)).isFile())
    .map((name) => name.replaceAll("\\", "/"))
    .sort();
}

/** @type {(folder: string) => string} */
function hashOf(folder) {
  const hash = createHash("sha256");
  for (const name of filesIn(folder)) hash.update(name).update(readFileSync(join(folder, name)));
  return hash.digest("hex").slice(0, 16);
}

rmSync(SITE, { recursive: true, force: true });
const unnamed = join(SITE, "app");
buildPrograms(unnamed);
buildSync({ entryPoints: ["style/base.css", "style/calculator.css"], outdir: unnamed, bundle: true, minify: true });
// The folder is named by its contents, so that no cache can mix the files of two releases.
const app = `app-${hashOf(unnamed)}`;
renameSync(unnamed, join(SITE, app));

cpSync("public", SITE, { recursive: true });
cpSync("src/shelf/shelf.txt", join(SITE, "shelf.txt"));
for (const name of EXAMPLES) cpSync(join("tests/oracle/models", name), join(SITE, "examples", name));

// Chat programs fetch a preview only from a whole address.
const origin = process.env.HEADROOM_SITE_URL?.replace(/\/?$/, "/") ?? "";
const page = readFileSync("index.html", "utf8")
  .replace('"preview.png"', `"${origin}preview.png"`)
  .replaceAll('"./app/', `"./${app}/`);
writeFileSync(join(SITE, "index.html"), page);

mkdirSync(join(SITE, "guide"));
writeGuide("docs", join(SITE, "guide"), page);

const files = filesIn(SITE).filter((name) => name !== "preview.png");
const release = `const RELEASE = "${hashOf(SITE)}";\nconst FILES = ${JSON.stringify(files)};\n`;
const worker = release + readFileSync("scripts/site/worker.js", "utf8");
writeFileSync(join(SITE, "worker.js"), transformSync(worker, { minify: true }).code);
