/** What alerts need to know of tasks. Each is a relation, so that it can be joined with the alerts that are known. */
import { Prisma } from "../../core/database";

/** A draft that fails, or a test case, is no trouble. */
const isInEarnest = Prisma.sql`via <> 'test' AND draft_revision IS NULL`;

/** `(id, workspace_id, agent_id, status_at)`: the tasks that wait for an approval. */
export const awaitingApproval = Prisma.sql`(
  SELECT id, workspace_id, agent_id, status_at FROM tasks WHERE state = 'auth-required' AND via <> 'test')`;

const enteredSince = (state: string, since: Date) =>
  Prisma.sql`state = ${state} AND status_at >= ${since.toISOString()}::timestamptz`;

/** `(id, agent_id)`: the tasks that have ended in this way since then. */
export const endedSince = (state: "completed" | "failed", since: Date) =>
  Prisma.sql`(SELECT id, agent_id FROM tasks WHERE ${enteredSince(state, since)} AND ${isInEarnest})`;

/** `(id, failed)`: an agent's newest tasks that have either completed or failed. */
export const lastVerdicts = (agentId: Prisma.Sql, count: Prisma.Sql) => Prisma.sql`(
  SELECT id, state = 'failed' AS failed FROM tasks
  WHERE agent_id = ${agentId} AND state IN ('completed', 'failed') AND ${isInEarnest}
  ORDER BY id DESC LIMIT ${count})`;

/**
 * `(id, workspace_id, key_id, customer_id)`: for each key, the last task since then that a budget seems to have
 * stopped. A caller's data can look the same, so only the folded task can tell.
 */
export const lastUnpaidSince = (since: Date) => Prisma.sql`(
  SELECT DISTINCT ON (key_id) id, workspace_id, key_id, customer_id FROM tasks
  WHERE ${enteredSince("rejected", since)} AND strpos(snapshot, '"limit":"budget"') > 0
  ORDER BY key_id, status_at DESC)`;
