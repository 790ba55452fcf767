/** How money is written: as part of the engine's one statement, so that an event and its charge commit together. */
import { Prisma } from "../core/database";
import { newId } from "../core/ids";
import { heldBy, type Account } from "./account";

/** What takes the books from one state of a task's account to a later one, if anything does. */
export function postingOf(before: Account, after: Account) {
  const rows = after.entries.slice(before.entries.length);
  const held = heldBy(after) - heldBy(before);
  if (held === 0 && rows.length === 0) return undefined;
  return {
    held,
    spent: rows.reduce((sum, { amount }) => sum + amount, 0),
    rows: rows.map((row) => ({ id: newId(), ...row })),
  };
}

/**
 * Common table expressions that book each row of
 * `applied (id, workspace_id, agent_id, key_id, billed_to, parent_id, via, at, posting)`, to its key and to the
 * customer that it is billed to. A balance that would pass its budget fails the whole statement: see `isOverBudget`.
 *
 * - Balances are locked in one order, so that replicas cannot deadlock.
 * - The month is read from the database's clock once they are locked, and never runs backwards. So when a balance
 *   is seen in a later month, all that will ever be booked to it in an earlier one has committed.
 * - Rows are dated within that month, whatever the clock of the replica that made them says.
 */
export const bookPostings = Prisma.sql`
  movements AS (
    SELECT payer_id, sum(held)::bigint AS held, sum(spent)::bigint AS spent, bool_or(held + spent > 0) AS takes
    FROM (
      SELECT unnest(array_remove(ARRAY[key_id, billed_to], NULL)) AS payer_id,
        (posting -> 'held')::bigint AS held, (posting -> 'spent')::bigint AS spent
      -- Even a free row is on a statement.
      FROM applied WHERE posting IS NOT NULL AND (billed_to IS NOT NULL OR NOT posting @> '{"held": 0, "spent": 0}')
    ) shares GROUP BY payer_id
  ),
  locked AS (
    SELECT id, month FROM balances
    WHERE key_id = ANY (ARRAY(SELECT payer_id FROM movements)) OR customer_id = ANY (ARRAY(SELECT payer_id FROM movements))
    ORDER BY key_id, customer_id FOR NO KEY UPDATE
  ),
  booking AS MATERIALIZED (
    SELECT CASE WHEN max(month) IS NOT NULL THEN greatest(max(month), current_month()) END AS month FROM locked
  ),
  balanced AS (
    UPDATE balances b SET held = b.held + m.held, spent = b.spent + m.spent, lowered = b.lowered AND NOT m.takes,
      month = CASE WHEN b.month IS NOT NULL THEN (TABLE booking) END,
      month_spent = CASE WHEN b.month IS NULL THEN 0 WHEN b.month = (TABLE booking) THEN b.month_spent + m.spent ELSE m.spent END
    FROM movements m
    WHERE m.payer_id = coalesce(b.key_id, b.customer_id) AND b.id = ANY (ARRAY(SELECT id FROM locked))
  ),
  booked AS (
    INSERT INTO ledger (id, idempotency_key, workspace_id, agent_id, key_id, customer_id, task_id, parent_task_id, via,
                        turn, step, kind, outcome, amount, estimated, cut, input_tokens, output_tokens,
                        cache_read_tokens, cache_write_tokens, reasoning_tokens, provider_cost, model, created_at)
    SELECT r.id, r."idempotencyKey", a.workspace_id, a.agent_id, a.key_id, a.billed_to, a.id, a.parent_id, a.via,
           r.turn, r.step, r.kind, r.outcome, r.amount, r.estimated, r.cut IS TRUE, r."inputTokens", r."outputTokens",
           coalesce(r."cacheReadTokens", 0), coalesce(r."cacheWriteTokens", 0), coalesce(r."reasoningTokens", 0),
           r."providerCost", r.model,
           greatest((TABLE booking), least(a.at, (TABLE booking) + interval '1 month - 1 millisecond'))
    FROM applied a, jsonb_to_recordset(a.posting -> 'rows') AS r (
      id uuid, "idempotencyKey" text, turn int, step int, kind text, outcome text, amount bigint,
      estimated boolean, cut boolean, "inputTokens" int, "outputTokens" int,
      "cacheReadTokens" int, "cacheWriteTokens" int, "reasoningTokens" int, "providerCost" bigint, model text)
  )`;
