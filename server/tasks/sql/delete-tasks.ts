import type { Db, Prisma } from "../../core/database";
import { endUses } from "../../files/uses";

/** Small, so that no deletion holds its locks for long. */
const batchSize = 200;

/**
 * The one place where tasks are deleted, with their events, webhooks and files. Their ledger rows stay, and a tally of them.
 * It takes a batch of those that meet the condition, and says whether there may be more.
 */
export const deleteTasks = (db: Db, condition: Prisma.Sql) =>
  db.$transaction(async (tx) => {
    const doomed = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM tasks WHERE ${condition} LIMIT ${batchSize}::int FOR UPDATE SKIP LOCKED`;
    const ids = doomed.map(({ id }) => id);
    if (ids.length === 0) return false;

    await endUses(tx, { taskId: { in: ids } });
    await tx.$executeRaw`
      WITH gone AS (
        DELETE FROM tasks WHERE id = ANY (${ids}::uuid[])
        RETURNING workspace_id, agent_id, key_id, via, hidden, state, created_at, status_at
      ),
      tallied AS (
        INSERT INTO tallies AS t (workspace_id, created_at, agent_id, key_id, via, state, tasks, duration_ms)
        SELECT workspace_id, to_timestamp(floor(date_part('epoch', created_at) / 900) * 900), agent_id, key_id, via, state,
          count(*), date_part('epoch', sum(status_at - created_at)) * 1000
        FROM gone GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY 1, 2, 3, 4, 5, 6
        ON CONFLICT (workspace_id, created_at, agent_id, key_id, via, state)
          DO UPDATE SET tasks = t.tasks + excluded.tasks, duration_ms = t.duration_ms + excluded.duration_ms
      )
      INSERT INTO task_counts AS n (key_id, visible)
      SELECT key_id, -count(*) FROM gone WHERE NOT hidden GROUP BY key_id ORDER BY key_id
      ON CONFLICT (key_id) DO UPDATE SET visible = n.visible + excluded.visible`;
    return ids.length === batchSize;
  });
