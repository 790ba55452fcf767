import { endedStates, isPaused, pausedStates } from "@/lib/task-state";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { stop } from "../transitions";
import { forEachTask } from "./each-task";

/** Small, so that no pass holds its locks for long. */
const batchSize = 200;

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

/** Deletes old ended tasks with their events and webhooks. Their ledger rows stay. True if there may be more. */
export async function deleteOldTasks({ db, config }: EngineDeps): Promise<boolean> {
  const [row] = await db.$queryRaw<{ deleted: number }[]>`
    WITH gone AS (
      DELETE FROM tasks WHERE id = ANY (ARRAY(
        SELECT id FROM tasks
        WHERE state = ANY (${endedStates}::text[]) AND NOT unsettled
          AND status_at < ${daysAgo(config.BERTH_RETENTION_DAYS).toISOString()}::timestamptz
        LIMIT ${batchSize}::int FOR UPDATE SKIP LOCKED))
      RETURNING key_id, hidden
    ),
    counted AS (
      INSERT INTO task_counts AS n (key_id, visible)
      SELECT key_id, -count(*) FROM gone WHERE NOT hidden GROUP BY key_id ORDER BY key_id
      ON CONFLICT (key_id) DO UPDATE SET visible = n.visible + excluded.visible
    )
    SELECT count(*)::int AS deleted FROM gone`;
  return row?.deleted === batchSize;
}
