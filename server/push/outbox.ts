/**
 * A task's event log is the outbox of its webhooks, and a config is a cursor in it. So an event and the duty to
 * deliver it commit together, and a task without a config costs nothing. All times here are the database's.
 */
import { v7 as uuid } from "uuid";
import type { Db } from "../core/database";
import { slotsPerSpare } from "../core/fair-share";
import { taskHeads } from "../tasks/reports/activity";
import type { Lease } from "./leases";

/** Requests in flight, counted over all replicas, so that endpoints that hang cannot take every slot. */
const perUrl = 16;
const perKey = 128;

export interface Claim extends Lease {
  taskId: string;
  /** The last worker's lease ran out, so its request may or may not have arrived. */
  interrupted: boolean;
}

/**
 * Takes configs that have events to deliver. Workspaces take turns, and so do the keys of each; a key's configs
 * that have not been failing go first. As with turns, whoever holds many slots leaves some `free` for the others.
 */
export const claimConfigs = (db: Db, free: number, leaseSeconds: number) => db.$queryRaw<Claim[]>`
  WITH candidates AS (
    SELECT c.id, c.url, c.failures, c.due_at, t.workspace_id, t.key_id, c.due_at > now() AS busy
    FROM push_configs c JOIN ${taskHeads} t ON t.id = c.task_id
    WHERE c.due_at IS NOT NULL AND (c.lease IS NOT NULL OR c.due_at <= now() AND (t.seq > c.delivered_seq OR t.ended))
  ), by_url AS (
    SELECT *, row_number() OVER (PARTITION BY key_id, url ORDER BY busy DESC, failures, due_at, id) AS of_url
    FROM candidates
  ), by_key AS (
    SELECT *, row_number() OVER (PARTITION BY key_id ORDER BY busy DESC, failures, of_url, due_at, id) AS of_key
    FROM by_url WHERE of_url <= ${perUrl}
  ), by_workspace AS (
    SELECT *, row_number() OVER (PARTITION BY workspace_id ORDER BY busy DESC, of_key, due_at, id) AS of_workspace
    FROM by_key WHERE of_key <= ${perKey}
  ), queue AS (
    SELECT id, row_number() OVER (ORDER BY of_workspace, due_at, id) AS place,
      ceil((of_key - 1) / ${slotsPerSpare}::float8) + ceil((of_workspace - 1) / ${slotsPerSpare}::float8) AS to_leave
    FROM by_workspace WHERE NOT busy
  ), chosen AS (
    SELECT id, lease IS NOT NULL AS interrupted FROM push_configs
    WHERE due_at <= now() AND id IN (SELECT id FROM queue WHERE place + to_leave <= ${free}::int)
    FOR NO KEY UPDATE SKIP LOCKED
  )
  UPDATE push_configs c
  SET lease = ${uuid()}::uuid, due_at = now() + make_interval(secs => ${leaseSeconds}::float8)
  FROM chosen WHERE c.id = chosen.id
  RETURNING c.id, c.task_id AS "taskId", c.lease, chosen.interrupted`;

export const advance = (db: Db, { id, lease }: Claim, seq: number) =>
  db.pushConfig.updateMany({
    where: { id, lease },
    data: { deliveredSeq: seq, failures: 0, failingSince: null },
  });

/** Lets go of a config. It is due again as soon as it has an event, unless its task has ended and all is delivered. */
export const release = (db: Db, { id, lease }: Claim) => db.$executeRaw`
  UPDATE push_configs c
  SET lease = NULL,
      due_at = CASE WHEN t.seq > c.delivered_seq OR NOT t.ended THEN now() END
  FROM ${taskHeads} t WHERE t.id = c.task_id AND c.id = ${id}::uuid AND c.lease = ${lease}::uuid`;

/** Lets go of a config for good. */
export const retire = (db: Db, { id, lease }: Claim) =>
  db.pushConfig.updateMany({ where: { id, lease }, data: { lease: null, dueAt: null } });

export async function countBacklog(db: Db): Promise<number> {
  const [row] = await db.$queryRaw<{ count: number }[]>`
    SELECT count(*)::int FROM push_configs c JOIN ${taskHeads} t ON t.id = c.task_id
    WHERE c.due_at IS NOT NULL AND t.seq > c.delivered_seq`;
  return row?.count ?? 0;
}
