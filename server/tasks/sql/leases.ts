import type { Tx } from "../../core/database";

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

export const findLapsedLeases = (tx: Tx) => tx.$queryRaw<Lease[]>`
  SELECT id, claim_seq AS "claimSeq" FROM tasks WHERE state = 'working' AND lease_until <= now() ORDER BY id`;

export const endLeasesBefore = (tx: Tx, time: Date) =>
  tx.task.updateMany({
    where: { state: "working", claimSeq: { not: null }, statusAt: { lt: time } },
    data: { leaseUntil: new Date(0) },
  });
