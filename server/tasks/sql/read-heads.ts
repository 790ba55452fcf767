import type { Tx } from "../../core/database";

/** Of these tasks, each with the last event heard of, those that have grown since. A deleted one has a null `seq`. */
export function readHeads(tx: Tx, known: { id: string; seq: number }[]) {
  return tx.$queryRaw<{ id: string; seq: number | null }[]>`
    -- prepare: read-heads
    SELECT k.id, t.seq
    FROM jsonb_to_recordset(${JSON.stringify(known)}::jsonb) AS k (id uuid, seq int)
    LEFT JOIN LATERAL (SELECT seq FROM tasks WHERE id = k.id LIMIT 1) t ON true
    WHERE t.seq IS NULL OR t.seq > k.seq`;
}
