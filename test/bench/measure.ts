export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function millisecondsOf(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Calls a second, with this many under way at all times. */
export async function rateOf(work: () => Promise<unknown>, { connections = 32, seconds = 3 } = {}) {
  const end = performance.now() + seconds * 1000;
  let done = 0;
  async function keepBusy() {
    for (; performance.now() < end; done++) await work();
  }
  const elapsed = await millisecondsOf(() => Promise.all(Array.from({ length: connections }, keepBusy)));
  return (done * 1000) / elapsed;
}

/** The median of what `sample` returns, called one time after another. */
export async function medianOf(count: number, sample: () => Promise<number>) {
  const samples = [];
  while (samples.length < count) samples.push(await sample());
  return median(samples);
}

export const latencyOf = (work: () => Promise<unknown>, count = 200) =>
  medianOf(count, () => millisecondsOf(work));

export const figure = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/**
 * Measures the sides in turn, round after round, so that the machine's moods fall on all alike.
 * The first rounds only warm them up. Prints each side's median and range, and returns the medians.
 */
export async function compare<Side>(
  title: string,
  sides: Record<string, Side>,
  measure: (side: Side) => Promise<number>,
  { rounds = 5, warmUps = 2 } = {},
) {
  const samples = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, side] of Object.entries(sides)) {
      const value = await measure(side);
      if (round >= 0) samples[name].push(value);
    }
  }
  console.log(`\n${title}`);
  for (const [name, values] of Object.entries(samples)) {
    const range = `${figure(Math.min(...values))} to ${figure(Math.max(...values))}`;
    console.log(`  ${name.padEnd(22)}${figure(median(values)).padStart(9)}  (${range})`);
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

export const conclude = (line: string) => console.log(`  → ${line}`);
