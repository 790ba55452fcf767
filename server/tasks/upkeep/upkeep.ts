import { startLoop, type Loop } from "../../core/loop";
import type { Parts } from "../parts";
import { settleChildren } from "../settle";
import { deleteOldTasks, expirePausedTasks } from "./expire";
import { recoverLostTurns } from "./recover";

/** Picks up after a replica that ended a task and died before it had dealt with the task's children. */
async function settleLeftovers(parts: Parts): Promise<void> {
  const where = {
    unsettled: true,
    statusAt: { lt: new Date(Date.now() - parts.replica.leaseSeconds * 500) },
  };
  for (const ref of await parts.db.task.findMany({ where, select: { id: true }, take: 50 })) {
    const task = await parts.store.load(ref);
    if (task?.unsettled) await settleChildren(parts, task);
  }
}

/** The loops that keep every task moving towards its end. Any number of replicas may run them at once. */
export function startUpkeep(parts: Parts): Loop[] {
  const { config, replica, log, db } = parts;
  const leasePace = (replica.leaseSeconds * 1000) / 4;
  const paceFor = (days: number) => Math.min(60_000, Math.max(100, (days * 86_400_000) / 4));
  // The embedded store has one process, so a turn that is older than this one has certainly lost its worker.
  let startedAt = config.DATABASE_URL ? undefined : new Date();

  return [
    startLoop({ name: "recover", everyMs: leasePace, log }, async () => {
      if (startedAt) {
        await db.task.updateMany({
          where: { state: "working", statusAt: { lt: startedAt } },
          data: { leaseUntil: new Date(0) },
        });
      }
      startedAt = undefined;
      return recoverLostTurns(parts);
    }),
    startLoop({ name: "settle", everyMs: leasePace, log }, () => settleLeftovers(parts)),
    startLoop({ name: "expire", everyMs: paceFor(config.BERTH_PAUSE_DAYS), log }, () =>
      expirePausedTasks(parts),
    ),
    startLoop({ name: "retain", everyMs: paceFor(config.BERTH_RETENTION_DAYS), log }, () =>
      deleteOldTasks(parts),
    ),
  ];
}
