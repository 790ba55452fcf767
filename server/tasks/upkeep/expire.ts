import { endedStates, isPaused, pausedStates } from "@/lib/task-state";
import { Prisma } from "../../core/database";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { deleteTasks } from "../sql/delete-tasks";
import { stop } from "../transitions";
import { forEachTask } from "./each-task";

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);

/** Fails the tasks that have waited too long for an answer. */
export async function expirePausedTasks(deps: EngineDeps): Promise<void> {
  const days = deps.config.BERTH_PAUSE_DAYS;
  const cutoff = daysAgo(days);
  const where = { state: { in: [...pausedStates] }, statusAt: { lt: cutoff } };
  const refs = await deps.db.task.findMany({ where, select: { id: true } });
  await forEachTask(deps, refs, async (ref) => {
    const change = await deps.store.edit(ref, (change) => {
      const { state, at } = change.task.status;
      if (!isPaused(state) || new Date(at) >= cutoff) return;
      stop(change, {
        reason: "expired",
        text: `The task waited more than ${days} days for an answer (BERTH_PAUSE_DAYS).`,
      });
    });
    if (change) await afterEnd(deps, change);
  });
}

/** True if there may be more. */
export const deleteOldTasks = ({ db, config }: EngineDeps) =>
  deleteTasks(
    db,
    Prisma.sql`state = ANY (${endedStates}::text[]) AND NOT unsettled
      AND status_at < ${daysAgo(config.BERTH_RETENTION_DAYS).toISOString()}::timestamptz`,
  );
