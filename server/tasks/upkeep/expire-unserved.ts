import { findVersion } from "../../agents/versions";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { findQueues, findUnserved } from "../sql/queues";
import { stop } from "../transitions";
import { forEachTask } from "./each-task";

/** Fails the tasks that have waited as long as their agent allows for one of its connectors. They pay nothing for that turn. */
export async function expireUnservedTasks(deps: EngineDeps): Promise<void> {
  for (const queue of await findQueues(deps.db)) {
    const runtime = (await findVersion(deps.db, queue.agentId, queue.version))?.spec.runtime;
    if (runtime?.kind !== "connected") continue;
    const seconds = runtime.maxWaitSeconds;

    await forEachTask(deps, await findUnserved(deps.db, queue, seconds), async ({ id, seq }) => {
      const change = await deps.store.edit({ id }, (change) => {
        if (change.task.seq !== seq) return;
        stop(change, {
          reason: "fault",
          text: `The agent is offline, and did not come back within ${seconds} seconds. Nothing is charged for this turn.`,
          cause: `No connector was there for ${seconds} seconds (runtime.maxWaitSeconds). Run berth connect.`,
        });
      });
      if (change) await afterEnd(deps, change);
    });
  }
}
