/** How money is written: as part of the engine's one statement, so that an event and its charge commit together. */
import { v7 as uuid } from "uuid";
import { Prisma } from "../core/database";
import { heldBy, type Account } from "./account";

/** What takes the books from one state of a task's account to a later one. */
export function postingOf(before: Account, after: Account) {
  const entries = after.entries.slice(before.entries.length);
  return {
    held: heldBy(after) - heldBy(before),
    spent: entries.reduce((sum, { amount }) => sum + amount, 0),
    entries: entries.map((entry) => ({ id: uuid(), ...entry })),
  };
}

/**
 * Common table expressions that book each row of `applied (id, workspace_id, agent_id, key_id, at, posting)`.
 * Balances are locked in key order, so that replicas cannot deadlock. One that would pass its budget
 * fails the whole statement: see `isOverBudget`.
 */
export const bookPostings = Prisma.sql`
  booked AS (
    INSERT INTO ledger (id, idempotency_key, workspace_id, agent_id, key_id, task_id, turn, step, kind, outcome,
                        amount, input_tokens, output_tokens, estimated, created_at)
    SELECT e.id, e."idempotencyKey", a.workspace_id, a.agent_id, a.key_id, a.id, e.turn, e.step, e.kind, e.outcome,
           e.amount, e."inputTokens", e."outputTokens", e.estimated, a.at
    FROM applied a, jsonb_to_recordset(a.posting -> 'entries') AS e (
      id uuid, "idempotencyKey" text, turn int, step int, kind text, outcome text,
      amount bigint, "inputTokens" int, "outputTokens" int, estimated boolean)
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
