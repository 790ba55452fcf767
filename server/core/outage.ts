import { setTimeout as sleep } from "node:timers/promises";
import { isDatabaseAway } from "./database-errors";

/** Tries a read until the database is back. It is for work that nobody can retry, such as a running turn. */
export async function throughOutage<Result>(
  read: () => Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (!isDatabaseAway(error)) throw error;
    }
    await sleep(250);
    signal.throwIfAborted();
  }
}
