import type { Tx } from "../../core/database";
import { TaskChange } from "../change";
import type { Holder } from "../events";
import { checkedFormat } from "./commit-changes";
import { notifyApplied, type Replica } from "./notices";
import { readTask, storedTask, type StoredTask } from "./read-tasks";

export interface Wanted {
  keyId: string;
  agentId: string;
  /** The agent's current version. */
  version: number;
  count: number;
  /** For a connected agent: one for each task. */
  holders: Holder[];
}

export type ClaimedRow = StoredTask & {
  id: string;
  workspaceId: string;
  keyId: string;
  version: number;
  holder: Holder | null;
  at: Date;
};

/** Claims up to `count` tasks from the head of each queue. Those that another replica is claiming are passed over. */
export function claimTasks(tx: Tx, replica: Replica, wanted: Wanted[]): Promise<ClaimedRow[]> {
  return tx.$queryRaw`
    -- prepare: claim-tasks
    WITH picked AS MATERIALIZED (
      SELECT t.id, w.version, w.holders -> (row_number() OVER (PARTITION BY w."keyId", w."agentId") - 1)::int AS holder
      FROM jsonb_to_recordset(${JSON.stringify(wanted)}::jsonb)
        AS w ("keyId" uuid, "agentId" uuid, version int, count int, holders jsonb),
      LATERAL (
        SELECT id FROM tasks WHERE key_id = w."keyId" AND agent_id = w."agentId" AND due_at <= now()
        ORDER BY due_at, id LIMIT w.count FOR NO KEY UPDATE SKIP LOCKED
      ) t
    ),
    claimed AS (
      UPDATE tasks t SET
        state = 'working', turn = turn + (state = 'submitted')::int, seq = seq + 1, claim_seq = seq + 1, due_at = NULL,
        status_at = greatest(status_at, ${new Date().toISOString()}::timestamptz),
        lease_until = now() + make_interval(secs => ${replica.leaseSeconds}::float8)
      WHERE id = ANY (ARRAY(SELECT id FROM picked)) AND due_at IS NOT NULL
      RETURNING *, (SELECT version FROM picked WHERE id = t.id), (SELECT holder FROM picked WHERE id = t.id)
    ),
    applied AS (SELECT *, row_number() OVER () AS ordinality, true AS new_state FROM claimed),
    logged AS (
      INSERT INTO task_events (task_id, seq, at, body, format)
      SELECT id, seq, status_at,
        '{"type":"claimed","version":' || version || coalesce(',"holder":' || holder::text, '') || '}', ${checkedFormat}
      FROM claimed
    )
    SELECT t.id, t.workspace_id AS "workspaceId", t.key_id AS "keyId", t.version, t.holder, t.status_at AS at,
      ${storedTask}, ${notifyApplied(replica)}
    FROM claimed t`;
}

/** The claim as the change that has been committed. A statement cannot see what it inserts, so the row lacks it. */
export function readClaim(row: ClaimedRow): TaskChange {
  const change = new TaskChange(readTask(row), row.at.toISOString());
  change.add({ type: "claimed", version: row.version, holder: row.holder ?? undefined });
  return change;
}
