// How a command knows that replicas are at work on a store. The embedded store's folder lock sees to that by itself.
import { setTimeout as sleep } from "node:timers/promises";
import { OperatorError } from "./errors";
import type { ScriptConnection } from "./migrate";

/** The keys of the advisory lock that all of a replica's connections share. Each schema has its own. */
export const servingLock = "hashtext('berth serving'), hashtext(current_schema())";

/** Longer than the time between a replica's pings. */
const watchMs = 3000;

/**
 * Replicas of 0.1.0 hold no lock, nor do those behind a pooler in transaction mode, so they are known by
 * name. A pooler leaves the name on its idle connections, so one counts only if it is used again.
 */
async function hasReplicaWithoutLock(connection: ScriptConnection): Promise<boolean> {
  async function anyUsedSince(time: string) {
    await connection.exec("SELECT pg_stat_clear_snapshot()");
    const { rows } = await connection.query(
      `SELECT FROM pg_stat_activity
       WHERE datname = current_database() AND application_name IN ('berth', 'berth-listen')
         AND pid NOT IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND pid IS NOT NULL)
         AND coalesce(query_start > $1::text::timestamptz, true)`,
      [time],
    );
    return rows.length > 0;
  }
  if (!(await anyUsedSince("-infinity"))) return false;
  await sleep(watchMs);
  // To PostgreSQL, "now" is when this transaction began.
  return anyUsedSince("now");
}

/** It needs an open transaction, and keeps replicas out until that ends. */
export async function refuseWhileServing(connection: ScriptConnection): Promise<void> {
  const { rows } = await connection.query(`SELECT WHERE pg_try_advisory_xact_lock(${servingLock})`);
  if (rows.length === 0 || (await hasReplicaWithoutLock(connection)))
    throw new OperatorError("Berth is running on this database. Stop every replica first.");
}
