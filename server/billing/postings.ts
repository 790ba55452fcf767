/** How money is written: as part of the engine's one statement, so that an event and its charge commit together. */
import { v7 as uuid } from "uuid";
import { Prisma } from "../core/database";
import { heldBy, type Account } from "./account";

/** What takes the books from one state of a task's account to a later one. */
export function postingOf(before: Account, after: Account) {
  const rows = after.entries.slice(before.entries.length);
  return {
    held: heldBy(after) - heldBy(before),
    spent: rows.reduce((sum, { amount }) => sum + amount, 0),
    rows: rows.map((row) => ({ id: uuid(), ...row })),
  };
}

/**
 * Common table expressions that book each row of `applied (id, workspace_id, agent_id, key_id, parent_id, via, at, posting)`.
 * Balances are locked in key order, so that replicas cannot deadlock. One that would pass its budget
 * fails the whole statement: see `isOverBudget`.
 */
export const bookPostings = Prisma.sql`
  booked AS (
    INSERT INTO ledger (id, idempotency_key, workspace_id, agent_id, key_id, task_id, parent_task_id, via, turn, step,
                        kind, outcome, amount, estimated, cut, created_at, input_tokens, output_tokens,
                        cache_read_tokens, cache_write_tokens, reasoning_tokens)
    SELECT r.id, r."idempotencyKey", a.workspace_id, a.agent_id, a.key_id, a.id, a.parent_id, a.via, r.turn, r.step,
           r.kind, r.outcome, r.amount, r.estimated, r.cut IS TRUE, a.at, r."inputTokens", r."outputTokens",
           coalesce(r."cacheReadTokens", 0), coalesce(r."cacheWriteTokens", 0), coalesce(r."reasoningTokens", 0)
    FROM applied a, jsonb_to_recordset(a.posting -> 'rows') AS r (
      id uuid, "idempotencyKey" text, turn int, step int, kind text, outcome text, amount bigint,
      estimated boolean, cut boolean, "inputTokens" int, "outputTokens" int,
      "cacheReadTokens" int, "cacheWriteTokens" int, "reasoningTokens" int)
  ),
  movements AS (
    SELECT key_id, sum((posting -> 'held')::bigint) AS held, sum((posting -> 'spent')::bigint) AS spent
    FROM applied GROUP BY key_id
  ),
  balanced AS (
    UPDATE balances b SET held = b.held + m.held, spent = b.spent + m.spent
    FROM movements m
    WHERE b.key_id = m.key_id AND b.key_id = ANY (ARRAY(
      SELECT key_id FROM balances
      WHERE key_id = ANY (ARRAY(SELECT key_id FROM movements WHERE held <> 0 OR spent <> 0))
      ORDER BY key_id FOR NO KEY UPDATE))
  )`;
