import { execFileSync } from "node:child_process";

/** @type {(values: number[], share: number) => number} */
export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];

/**
 * @param {number} runs
 * @param {() => unknown} work
 * @returns {Promise<number>}
 */
export async function medianMs(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return quantile(times, 0.5);
}

/**
 * The median time of a program that succeeds. Bash starts it, as Node itself takes milliseconds to start a process.
 * @type {(runs: number, words: string[]) => number}
 */
export function programMs(runs, words) {
  const once = 'start=$EPOCHREALTIME; "$@" &>/dev/null || exit; echo "$start $EPOCHREALTIME"';
  const loop = `LC_NUMERIC=C; for _ in {1..${runs}}; do ${once}; done`;
  const lines = execFileSync("bash", ["-c", loop, "bash", ...words], { encoding: "utf8" })
    .trim()
    .split("\n");
  const times = lines.map((line) => line.split(" ").map(Number)).map(([start, end]) => 1000 * (end - start));
  return quantile(times, 0.5);
}
