// Builds the page and its worker, each as a first module and parts that are fetched when they are needed.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const TARGET = "wasm32-unknown-unknown";
const BUILT = join(process.env.CARGO_TARGET_DIR ?? "target", TARGET, "wasm");
const PROGRAMS = ["web", "planner"];

/** @type {(program: string, ...args: string[]) => void} What it prints is shown only if it fails. */
function run(program, ...args) {
  execFileSync(program, args, { stdio: "pipe", encoding: "utf8" });
}

/** @type {(name: string, folder: string) => void} Leaves `start.js` and the modules in the folder. */
function pack(name, folder) {
  const parts = join(BUILT, "split", name);
  rmSync(parts, { recursive: true, force: true });
  for (const path of [parts, folder]) mkdirSync(path, { recursive: true });
  const first = join(parts, `${name}.wasm`);
  run("wasm-split-cli", join(BUILT, `${name}.wasm`), parts, "--out-name", name);
  // The parts import functions and memory from the first module.
  run(
    "wasm-bindgen",
    first,
    "--target=web",
    "--keep-lld-exports",
    "--no-typescript",
    "--no-demangle",
    "--out-dir",
    parts,
  );
  rmSync(first);
  for (const module of readdirSync(parts).filter((file) => file.endsWith(".wasm"))) {
    const features = ["--enable-bulk-memory", "--enable-nontrapping-float-to-int"];
    run("wasm-opt", "-Os", ...features, join(parts, module), "--output", join(folder, module));
  }
  buildSync({
    stdin: { contents: `import start from "./${name}.js"; await start();`, resolveDir: parts },
    outfile: join(folder, "start.js"),
    bundle: true,
    minify: true,
    format: "esm",
    // wasm-bindgen names the loader of the parts once for each of them.
    logOverride: { "duplicate-object-key": "silent" },
  });
}

/** @type {(folder: string) => void} Each program gets a subfolder. */
export function buildPrograms(folder) {
  const options = ["--locked", "--profile=wasm", `--target=${TARGET}`, "--no-default-features", "--features=web"];
  execFileSync("cargo", ["build", ...options, ...PROGRAMS.map((name) => `--bin=${name}`)], { stdio: "inherit" });
  for (const name of PROGRAMS) pack(name, join(folder, name));
}
