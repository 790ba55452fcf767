import type { Tx } from "../../core/database";
import { Draft } from "../draft";
import { notifyApplied, type Replica } from "./notices";
import { taskColumns, taskFromRow, type TaskRow } from "./task-rows";

/**
 * Claims up to `limit` submitted tasks, and returns each claim as the draft that has been committed.
 *
 * Keys take turns. A task's place is the number of its key's tasks that are running or ahead of it,
 * and of two tasks in the same place, the one whose key was served longer ago goes first.
 */
export async function claimTasks(tx: Tx, replica: Replica, limit: number): Promise<Draft[]> {
  const now = new Date().toISOString();
  const rows = await tx.$queryRaw<(TaskRow & { version: number; at: Date })[]>`
    -- prepare: claim-tasks
    WITH waiting AS (SELECT id, key_id, seq, status_at FROM tasks WHERE state = 'submitted'),
    running AS (SELECT key_id, count(*) AS turns FROM tasks WHERE state = 'working' GROUP BY key_id),
    served AS MATERIALIZED (
      SELECT key_id, coalesce(turns, 0) AS turns, (
        SELECT max(status_at) FROM tasks t WHERE t.key_id = k.key_id AND state <> 'submitted'
      ) AS last_at
      FROM (SELECT DISTINCT key_id FROM waiting) k LEFT JOIN running USING (key_id)
    ),
    queue AS (
      SELECT id, seq FROM waiting JOIN served USING (key_id)
      ORDER BY turns + row_number() OVER (PARTITION BY key_id ORDER BY status_at, id), last_at NULLS FIRST, status_at
    ),
    picked AS MATERIALIZED (
      SELECT t.* FROM queue q, LATERAL (
        SELECT id, seq FROM tasks WHERE id = q.id AND seq = q.seq FOR NO KEY UPDATE SKIP LOCKED
      ) t LIMIT ${limit}::int
    ),
    claimed AS (
      UPDATE tasks SET
        state = 'working', seq = seq + 1, turn = turn + 1, status_at = greatest(status_at, ${now}::timestamptz),
        lease_until = now() + make_interval(secs => ${replica.leaseSeconds}::float8)
      WHERE id = ANY (ARRAY(SELECT id FROM picked)) AND state = 'submitted'
      RETURNING *, coalesce((SELECT version FROM agents WHERE id = agent_id), 0) AS version
    ),
    applied AS (SELECT *, row_number() OVER () AS ordinality, true AS new_state FROM claimed),
    logged AS (
      INSERT INTO task_events (task_id, seq, at, body)
      SELECT id, seq, status_at, '{"type":"claimed","version":' || version || '}' FROM claimed
    )
    SELECT ${taskColumns}, t.version, t.status_at AS at, ${notifyApplied(replica)} FROM claimed t`;

  // A statement cannot see what it inserts, so each task comes back as it was just before its claim.
  return rows.map((row) => {
    const draft = new Draft(taskFromRow(row), row.at.toISOString());
    draft.add({ type: "claimed", version: row.version });
    return draft;
  });
}
