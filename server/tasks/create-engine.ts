import { randomUUID } from "node:crypto";
import { batched } from "../core/batch";
import type { Core } from "../core/core";
import type { Loop } from "../core/loop";
import { cancel, cancelAll } from "./cancel";
import { decideApproval } from "./decide-approval";
import type { Engine } from "./engine";
import { createFeed } from "./feed";
import { getTask } from "./find";
import { createReader } from "./follow";
import { listTasks } from "./list";
import type { Parts } from "./parts";
import type { Runtime } from "./runtime";
import { send } from "./send";
import { countQueued } from "./sql/count-queued";
import { createStore } from "./store";
import { recoverLostTurns } from "./upkeep/recover";
import { startUpkeep } from "./upkeep/upkeep";
import { Slots } from "./worker/slots";
import { startWorker, type Worker } from "./worker/worker";

export function createEngine(core: Core, runtime: Runtime): Engine {
  const replica = { id: randomUUID(), leaseSeconds: core.config.BERTH_LEASE_SECONDS };
  const feed = createFeed(core, replica);
  const reader = createReader(core, feed);
  const parts: Parts = {
    ...core,
    replica,
    runtime,
    feed,
    reader,
    store: createStore(core, replica, feed),
    slots: new Slots(core.config.BERTH_WORKER_TURNS),
    countQueued: batched((keyIds: string[]) => countQueued(core.db, keyIds), { capacity: 1000 }),
  };

  let working: { worker: Worker; upkeep: Loop[] } | undefined;
  let stopping: Promise<void> | undefined;

  async function stopWorking(graceSeconds: number): Promise<void> {
    if (!working) return;
    try {
      await Promise.all([working.worker.stop(graceSeconds), ...working.upkeep.map((loop) => loop.stop())]);
      while (await recoverLostTurns(parts));
    } catch (err) {
      core.log.warn({ err }, "Left unfinished turns for another worker to recover");
    }
  }

  return {
    send: (request) => send(parts, request),
    get: (scope, id) => getTask(parts, scope, id),
    list: (query) => listTasks(parts, query),
    cancel: (scope, id, alongside) => cancel(parts, scope, id, alongside),
    cancelAll: (where) => cancelAll(parts, where),
    decideApproval: (...args) => decideApproval(parts, ...args),

    ...reader,
    onNotice: feed.onNotice,

    startWorker: () => void (working ??= { worker: startWorker(parts), upkeep: startUpkeep(parts) }),
    runningTurns: () => working?.worker.runningTurns() ?? 0,
    drain: () => (stopping ??= stopWorking(core.config.BERTH_DRAIN_SECONDS)),
    close: () => (stopping ??= stopWorking(0)).then(feed.close),
  };
}
