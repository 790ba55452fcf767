/** Counts of tasks and recoveries, for the live feed, the usage page and the metrics. */
import { NIL } from "uuid";
import type { PageQuery } from "@/lib/contracts/route";
import { endedStates, taskStates, type TaskState } from "@/lib/task-state";
import { Prisma, type Db } from "../../core/database";
import { newestFirst, toPage } from "../../core/paging";

/** A workspace's tasks that are working, have had a new status since then, or are among `ids`. */
export async function findActiveTasks(
  db: Db,
  workspaceId: string,
  since: Date,
  ids: string[],
  limit: number,
) {
  const rows = await db.task.findMany({
    where: {
      workspaceId,
      OR: [
        // Naming every state lets the index on state and time serve.
        { state: { in: [...taskStates] }, statusAt: { gte: since } },
        { state: "working" },
        { id: { in: ids } },
      ],
    },
    select: { id: true, agentId: true, keyId: true, state: true, seq: true },
    take: limit,
  });
  return rows.map((row) => ({ ...row, state: row.state as TaskState }));
}

/** What a report by `workspace_id`, `agent_id`, `key_id`, `customer_id`, `via` and `created_at` reads, and what it may say of each group. Deleted tasks count. */
export const taskFigures = {
  from: Prisma.sql`(
    SELECT workspace_id, agent_id, key_id, customer_id, via, created_at, state, 1 AS tasks,
      date_part('epoch', status_at - created_at) * 1000 AS duration_ms FROM tasks
    UNION ALL
    SELECT workspace_id, agent_id, key_id, nullif(customer_id, ${NIL}::uuid), via, created_at, state, tasks,
      duration_ms::float8 FROM tallies) ever`,
  measures: Prisma.sql`sum(tasks)::int AS tasks,
    sum(tasks) FILTER (WHERE state = 'completed')::int AS completed,
    sum(tasks) FILTER (WHERE state = 'failed')::int AS failed,
    sum(tasks) FILTER (WHERE state = 'rejected')::int AS rejected,
    sum(duration_ms) FILTER (WHERE state = 'completed') AS "latencyMs"`,
};

/** A relation to join by `id`, for whatever follows tasks' logs: whose each is, how long, and whether it can grow. */
export const taskHeads = Prisma.sql`(
  SELECT id, workspace_id, key_id, seq, state = ANY (${endedStates}::text[]) AS ended FROM tasks)`;

/** Tasks go with their key. An agent's work for another agent's caller therefore counts under its parent's. */
export const countTasksOf = async (db: Db, key: { workspaceId: string; agentId?: string }) => ({
  tasks: await db.task.count({ where: { key } }),
  openTasks: await db.task.count({ where: { key, state: { notIn: [...endedStates] } } }),
});

export async function countInstance(db: Db) {
  const states = await db.task.groupBy({ by: ["state"], _count: true });
  const queue = await db.task.aggregate({
    // A task that sleeps waits for no worker.
    where: { dueAt: { lte: new Date() } },
    _count: true,
    _min: { statusAt: true },
  });
  const decisions = await db.recovery.groupBy({ by: ["decision"], _count: true });
  return {
    byState: new Map(states.map(({ state, _count }) => [state, _count])),
    queued: queue._count,
    queuedSince: queue._min.statusAt,
    recoveries: new Map(decisions.map(({ decision, _count }) => [decision, _count])),
  };
}

export async function listRecoveries(
  db: Db,
  workspaceId: string,
  query: PageQuery & { taskId?: string; agentId?: string },
) {
  const { taskId, agentId } = query;
  const rows = await db.recovery.findMany(newestFirst(query, { workspaceId, taskId, agentId }));
  return toPage(
    rows.map((row) => ({ ...row, found: JSON.parse(row.found), refundedMicroUsd: row.refunded })),
    query,
  );
}
