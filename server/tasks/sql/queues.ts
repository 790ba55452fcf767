/** The tasks that wait for a worker. Those of one key at one agent are a queue, in the order of `due_at`. */
import type { Tx } from "../../core/database";

export interface Queue {
  workspaceId: string;
  keyId: string;
  agentId: string;
  /** What its next turn runs on: the agent's live version or its draft, or 0 once it is deleted. */
  version: number;
  liveVersion: number;
  /** Of its first task. */
  dueAt: Date;
}

/** Those whose first task is due. It skips through the index from one to the next, so their length costs nothing. */
export const findQueues = (tx: Tx) => tx.$queryRaw<Queue[]>`
  -- prepare: find-queues
  WITH RECURSIVE heads AS (
    (SELECT workspace_id, key_id, agent_id, due_at FROM tasks WHERE due_at IS NOT NULL
     ORDER BY key_id, agent_id, due_at LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads h, LATERAL (
      SELECT workspace_id, key_id, agent_id, due_at FROM tasks
      WHERE due_at IS NOT NULL AND (key_id, agent_id) > (h.key_id, h.agent_id)
      ORDER BY key_id, agent_id, due_at LIMIT 1
    ) next
  )
  SELECT workspace_id AS "workspaceId", key_id AS "keyId", agent_id AS "agentId", due_at AS "dueAt",
    coalesce((
      SELECT CASE WHEN a.draft_revision IS NULL THEN a.version
        WHEN (SELECT uses_draft AND agent_id = a.id FROM keys WHERE id = h.key_id) THEN -a.draft_revision
        ELSE a.version END
      FROM agents a WHERE a.id = h.agent_id
    ), 0) AS version,
    coalesce((SELECT version FROM agents WHERE id = agent_id), 0) AS "liveVersion"
  FROM heads h WHERE due_at <= now()`;

/** Those of a queue's tasks that have been due for so long with no connector there. */
export const findUnserved = (tx: Tx, { keyId, agentId }: Queue, seconds: number) =>
  tx.$queryRaw<{ id: string; seq: number }[]>`
    WITH cutoff AS (SELECT now() - make_interval(secs => ${seconds}::float8) AS at)
    SELECT id, seq FROM tasks
    WHERE key_id = ${keyId}::uuid AND agent_id = ${agentId}::uuid
      AND due_at <= (TABLE cutoff) AND status_at <= (TABLE cutoff)
      AND NOT EXISTS (SELECT FROM connectors WHERE agent_id = ${agentId}::uuid)
      AND NOT EXISTS (SELECT FROM connected_agents WHERE agent_id = ${agentId}::uuid AND seen_at > (TABLE cutoff))
    ORDER BY due_at LIMIT 1000`;

/** Due times are on the database's clock. */
const clockSlackMs = 10_000;

/** A task that sleeps does not count. */
export async function countQueued(tx: Tx, keyIds: string[]): Promise<number[]> {
  const groups = await tx.task.groupBy({
    by: "keyId",
    where: { dueAt: { lte: new Date(Date.now() + clockSlackMs) }, keyId: { in: keyIds } },
    _count: true,
  });
  return keyIds.map((keyId) => groups.find((group) => group.keyId === keyId)?._count ?? 0);
}

/** How many turns of each agent have a worker, on any replica. */
export async function countRunning(tx: Tx, agentIds: string[]): Promise<Map<string, number>> {
  // Matched as text, or the planner might go through every task that the agents ever had.
  const rows = await tx.$queryRaw<{ id: string; turns: number }[]>`
    SELECT agent_id AS id, count(*)::int AS turns FROM tasks
    WHERE state = 'working' AND claim_seq IS NOT NULL AND agent_id::text = ANY (${agentIds}::text[])
    GROUP BY agent_id`;
  const turns = new Map(rows.map(({ id, turns }) => [id, turns]));
  return new Map(agentIds.map((id) => [id, turns.get(id) ?? 0]));
}

/** Those of the agents for which, until the transaction ends, no other replica claims. It waits for none. */
export async function lockAgents(tx: Tx, agentIds: string[]): Promise<string[]> {
  const rows = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM unnest(${agentIds}::text[]) AS id WHERE pg_try_advisory_xact_lock(hashtextextended(id, 0))`;
  return rows.map(({ id }) => id);
}
