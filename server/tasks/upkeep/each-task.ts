import { isDatabaseAway } from "../../core/database-errors";
import type { EngineDeps } from "../deps";

/** A task that cannot be dealt with is logged and passed over, so that it holds up no other. */
export async function forEachTask<Ref extends { id: string }>(
  { log }: EngineDeps,
  refs: Ref[],
  work: (ref: Ref) => Promise<unknown>,
): Promise<void> {
  for (const ref of refs) {
    await work(ref).catch((err) => {
      if (isDatabaseAway(err)) throw err;
      log.error({ err, taskId: ref.id }, "Upkeep failed for one task, and goes on with the others");
    });
    // On the embedded store, queries alone would starve the timers.
    await new Promise(setImmediate);
  }
}
