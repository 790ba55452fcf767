/** The one place where tasks are deleted, whether they have grown old, lost their agent or been erased. */
import { NIL } from "uuid";
import { endedStates } from "@/lib/task-state";
import { Prisma, type Db, type Tx } from "../../core/database";
import { endUses } from "../../files/uses";

/** Small, so that no deletion holds its locks for long. */
export const batchSize = 200;

/** Of a row of `tasks`: it has ended, and nothing more will be booked for it or its children. */
export const isSettled = Prisma.sql`(state = ANY (${endedStates}::text[]) AND NOT unsettled)`;

interface Locked {
  id: string;
  keyId: string;
  settled: boolean;
}

/** These tasks and all below them. A child is made under a lock on its parent, so none can be added meanwhile. */
export async function lockFamilies(tx: Tx, ids: string[]): Promise<Locked[]> {
  const lock = (column: "id" | "parent_id", among: string[]) => tx.$queryRaw<Locked[]>`
    SELECT id, key_id AS "keyId", ${isSettled} AS settled FROM tasks
    WHERE ${Prisma.raw(column)} = ANY (${among}::uuid[]) ORDER BY id FOR UPDATE`;
  const all = new Map<string, Locked>();
  for (let level = await lock("id", ids); level.length > 0;) {
    for (const task of level) all.set(task.id, task);
    const children = await lock(
      "parent_id",
      level.map(({ id }) => id),
    );
    level = children.filter(({ id }) => !all.has(id));
  }
  return [...all.values()];
}

/** Keeps the tasks' fingerprints for as long as retention would have, so that a late retry is not run and billed again. */
export const keepFingerprints = (tx: Tx, ids: string[], retentionDays: number) => tx.$executeRaw`
  UPDATE sends s SET task_id = NULL, content_hash = '', conversation = NULL, expires_at = kept.until
  FROM tasks t LEFT JOIN agents a ON a.id = t.agent_id,
    LATERAL (SELECT t.status_at + greatest(a.retention_days, ${retentionDays}::float8) * interval '24 hours' AS until) kept
  WHERE t.id = ANY (${ids}::uuid[]) AND s.task_id = t.id AND kept.until > now()`;

/** Their events, passages, webhooks and files go too. Their ledger rows stay, and a tally of them. */
export async function deleteLocked(tx: Tx, ids: string[]): Promise<void> {
  await endUses(tx, { taskId: { in: ids } });
  await tx.$executeRaw`
    WITH gone AS (
      DELETE FROM tasks WHERE id = ANY (${ids}::uuid[])
      RETURNING workspace_id, agent_id, key_id, customer_id, via, hidden, state, created_at, status_at
    ),
    tallied AS (
      INSERT INTO tallies AS t (workspace_id, created_at, agent_id, key_id, customer_id, via, state, tasks, duration_ms)
      SELECT workspace_id, to_timestamp(floor(date_part('epoch', created_at) / 900) * 900), agent_id, key_id,
        coalesce(customer_id, ${NIL}::uuid), via, state, count(*), date_part('epoch', sum(status_at - created_at)) * 1000
      FROM gone GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4, 5, 6, 7
      ON CONFLICT (workspace_id, created_at, agent_id, key_id, customer_id, via, state)
        DO UPDATE SET tasks = t.tasks + excluded.tasks, duration_ms = t.duration_ms + excluded.duration_ms
    )
    INSERT INTO task_counts AS n (key_id, visible)
    SELECT key_id, -count(*) FROM gone WHERE NOT hidden GROUP BY key_id ORDER BY key_id
    ON CONFLICT (key_id) DO UPDATE SET visible = n.visible + excluded.visible`;
}

/** Deletes a batch of the tasks that meet the condition, with their settled children, and says whether there may be more. */
export const deleteTasks = (
  db: Db,
  condition: Prisma.Sql,
  before?: (tx: Tx, ids: string[]) => Promise<unknown>,
) =>
  db.$transaction(async (tx) => {
    const rows = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM tasks WHERE ${condition} LIMIT ${batchSize}::int FOR UPDATE SKIP LOCKED`;
    const chosen = rows.map(({ id }) => id);
    if (chosen.length === 0) return false;

    const ids = (await lockFamilies(tx, chosen)).flatMap(({ id, settled }) =>
      settled || chosen.includes(id) ? id : [],
    );
    await before?.(tx, ids);
    await deleteLocked(tx, ids);
    return chosen.length === batchSize;
  });
