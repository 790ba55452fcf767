import { Prisma, type Tx } from "../../core/database";

export interface Lease {
  id: string;
  claimSeq: number;
}

/**
 * Moves the leases' ends to `seconds` from now. One that has run out stays so, whatever its holder does.
 * A row that is being written is skipped: a worker's own write renews the lease anyway.
 */
export async function setLeases(tx: Tx, leases: Lease[], seconds: number): Promise<void> {
  await tx.$executeRaw`
    UPDATE tasks SET lease_until = now() + make_interval(secs => ${seconds}::float8)
    WHERE id = ANY (ARRAY(
      SELECT t.id FROM jsonb_to_recordset(${JSON.stringify(leases)}::jsonb) AS l (id uuid, "claimSeq" int), LATERAL (
        SELECT id FROM tasks WHERE id = l.id AND claim_seq = l."claimSeq" AND lease_until > now()
        FOR NO KEY UPDATE SKIP LOCKED
      ) t))`;
}

/** For a new claim on a task that is locked. */
export const restartLease = (tx: Tx, id: string, seconds: number) => tx.$executeRaw`
  UPDATE tasks SET lease_until = now() + make_interval(secs => ${seconds}::float8) WHERE id = ${id}::uuid`;

/** Joins each task `t` to the `holder` in its claim. */
const withHolder = Prisma.sql`LEFT JOIN LATERAL (
  SELECT body::jsonb -> 'holder' AS holder FROM task_events WHERE task_id = t.id AND seq = t.claim_seq) claim ON true`;

/** A connector that may yet come for its turn keeps it. One whose socket has outlived the lease will not. */
export const findLapsedLeases = (tx: Tx) => tx.$queryRaw<Lease[]>`
  SELECT id, claim_seq AS "claimSeq" FROM tasks t ${withHolder}
  WHERE state = 'working' AND lease_until <= now() AND NOT EXISTS (
    SELECT FROM connectors c WHERE c.id = (holder ->> 'connectorId')::uuid
      AND (c.connection_id <> (holder ->> 'connectionId')::uuid OR c.seen_at <= t.lease_until))
  ORDER BY id`;

/** The turns that a connector was given over other sockets than this, if this is its latest. */
export const findConnectorsTurns = (tx: Tx, socket: { id: string; connectorId: string; agentId: string }) =>
  tx.$queryRaw<(Lease & { isLapsed: boolean })[]>`
    SELECT id, claim_seq AS "claimSeq", lease_until <= now() AS "isLapsed" FROM tasks t ${withHolder}
    WHERE state = 'working' AND claim_seq IS NOT NULL AND agent_id::text = ${socket.agentId}
      AND holder ->> 'connectorId' = ${socket.connectorId} AND holder ->> 'connectionId' <> ${socket.id}
      AND EXISTS (SELECT FROM connectors WHERE id = ${socket.connectorId}::uuid AND connection_id = ${socket.id}::uuid)`;

export const endLeasesBefore = (tx: Tx, time: Date) =>
  tx.task.updateMany({
    where: { state: "working", claimSeq: { not: null }, statusAt: { lt: time } },
    data: { leaseUntil: time },
  });
