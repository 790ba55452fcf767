import { setTimeout as sleep } from "node:timers/promises";

/**
 * Tries `check` until it neither throws nor returns `false` or `null`, and gives what it returned.
 * So it takes a predicate, a look-up, or a function full of `expect`s.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 60_000, everyMs = 50 } = {},
): Promise<Exclude<T, false | null>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      const result = await check();
      if (result !== false && result !== null) return result as Exclude<T, false | null>;
      throw new Error(`Still ${result} after ${timeoutMs} ms: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(everyMs);
  }
}
