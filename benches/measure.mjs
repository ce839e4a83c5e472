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
