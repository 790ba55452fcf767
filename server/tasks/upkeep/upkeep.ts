import { startLoop, type Loop } from "../../core/loop";
import type { EngineDeps } from "../deps";
import { startResumingErasures } from "../erasure/erase";
import { startSweeping } from "../search/indexer";
import { settle } from "../settle";
import { endLeasesBefore } from "../sql/leases";
import { forEachTask } from "./each-task";
import { deleteOldTasks, expirePausedTasks } from "./expire";
import { expireUnservedTasks } from "./expire-unserved";
import { recoverLostTurns } from "./recover";

/** Picks up after a replica that ended a task and died before it had dealt with the task's children. */
async function settleLeftovers(deps: EngineDeps): Promise<void> {
  const where = {
    unsettled: true,
    statusAt: { lt: new Date(Date.now() - deps.replica.leaseSeconds * 500) },
  };
  await forEachTask(deps, await deps.db.task.findMany({ where, select: { id: true } }), async (ref) => {
    const task = await deps.store.load(ref);
    if (task?.unsettled) await settle(deps, task);
  });
}

/** The loops that keep every task findable, and moving towards its end. Any number of replicas may run them at once. */
export function startUpkeep(deps: EngineDeps): Loop[] {
  const { config, replica, log, db } = deps;
  const leasePace = (replica.leaseSeconds * 1000) / 4;
  const paceFor = (days: number) => Math.min(60_000, Math.max(100, (days * 86_400_000) / 4));
  // The embedded store has one process, so a turn that is older than this one has certainly lost its worker.
  let startedAt = config.DATABASE_URL ? undefined : new Date();

  return [
    startLoop({ name: "recover", everyMs: leasePace, log }, async () => {
      if (startedAt) await endLeasesBefore(db, startedAt);
      startedAt = undefined;
      return recoverLostTurns(deps);
    }),
    startLoop({ name: "settle", everyMs: leasePace, log }, () => settleLeftovers(deps)),
    startLoop({ name: "expire", everyMs: paceFor(config.BERTH_PAUSE_DAYS), log }, () =>
      expirePausedTasks(deps),
    ),
    startLoop({ name: "unserved", everyMs: Math.min(1000, leasePace), log }, () => expireUnservedTasks(deps)),
    startLoop({ name: "retain", everyMs: paceFor(config.BERTH_RETENTION_DAYS), log }, () =>
      deleteOldTasks(deps),
    ),
    startResumingErasures(deps, leasePace),
    startSweeping(deps, replica.leaseSeconds * 2000),
  ];
}
