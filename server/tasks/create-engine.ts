import { randomUUID } from "node:crypto";
import { batched } from "../core/batch";
import type { Core } from "../core/core";
import type { Loop } from "../core/loop";
import { createFiles } from "../files/files";
import { startFileUpkeep } from "../files/uses";
import { cancel, deleteAll } from "./cancel";
import { decideApproval } from "./decide-approval";
import type { Engine } from "./engine";
import { erase } from "./erasure/erase";
import { createFeed } from "./feed";
import { getTask } from "./find";
import { createReader } from "./follow";
import { findReplies } from "./history";
import { listTasks } from "./list";
import { outsideMeter } from "./outside-meter";
import type { EngineDeps } from "./deps";
import type { Runtime } from "./runtime";
import { send } from "./send";
import { countQueued } from "./sql/queues";
import { createStore } from "./store";
import { recoverLostTurns } from "./upkeep/recover";
import { startUpkeep } from "./upkeep/upkeep";
import { Scheduler } from "./worker/scheduler";
import { takeOverTurns } from "./worker/take-over";
import { startWorker, type Worker } from "./worker/worker";

export function createEngine(core: Core, runtime: Runtime): Engine {
  const replica = { id: randomUUID(), leaseSeconds: core.config.BERTH_LEASE_SECONDS };
  const feed = createFeed(core, replica);
  const reader = createReader(core, feed);
  const deps: EngineDeps = {
    ...core,
    replica,
    runtime,
    feed,
    reader,
    store: createStore(core, replica, feed),
    files: createFiles(core),
    scheduler: new Scheduler(core, replica, feed),
    countQueued: batched((keyIds: string[]) => countQueued(core.db, keyIds), { capacity: 1000 }),
  };

  let working: { worker: Worker; upkeep: Loop[] } | undefined;
  let stopping: Promise<void> | undefined;

  async function stopWorking(graceSeconds: number): Promise<void> {
    if (!working) return;
    try {
      await Promise.all([working.worker.stop(graceSeconds), ...working.upkeep.map((loop) => loop.stop())]);
      await recoverLostTurns(deps);
    } catch (err) {
      core.log.warn({ err }, "Left unfinished turns for another worker to recover");
    }
  }

  return {
    send: (request) => send(deps, request),
    get: (scope, id) => getTask(deps, scope, id),
    findReplies: (keyId, digest) => findReplies(deps, keyId, digest),
    list: (query) => listTasks(deps, query),
    cancel: (scope, id, extraWrite) => cancel(deps, scope, id, extraWrite),
    deleteAll: (where) => deleteAll(deps, where),
    erase: (request) => erase(deps, request),
    decideApproval: (...args) => decideApproval(deps, ...args),
    meter: (task, agent, signal) => outsideMeter(deps, task, agent, signal),

    ...reader,
    files: deps.files,
    onNotice: feed.onNotice,

    startWorker: () =>
      void (working ??= { worker: startWorker(deps), upkeep: [...startUpkeep(deps), startFileUpkeep(core)] }),
    connect(connection) {
      if (core.config.BERTH_ROLE === "web" && !stopping)
        working ??= { worker: startWorker(deps), upkeep: [] };
      return deps.scheduler.connect(connection);
    },
    takeOver: (connection) => takeOverTurns(deps, connection),
    runningTurns: () => deps.scheduler.runningTurns,
    drain: () => (stopping ??= stopWorking(core.config.BERTH_DRAIN_SECONDS)),
    close: () => (stopping ??= stopWorking(0)).then(feed.close),
  };
}
