/** A customer's months in the ledger. They are calendar months in UTC, by the database's clock. */
import type { StatementSums } from "@/lib/contracts/customers";
import type { Tx } from "../core/database";

/** "2030-01" as its first moment, and the next month's. */
export function boundsOf(month: string): { from: Date; to: Date } {
  const from = new Date(`${month}-01T00:00:00Z`);
  return { from, to: new Date(Date.UTC(from.getUTCFullYear(), from.getUTCMonth() + 1)) };
}

/**
 * Brings the customer's balance into the month that is running, and gives that month. Every earlier one is then
 * whole: a commit that began before midnight holds the balance's lock, and this waits for it.
 */
export async function turnMonth(tx: Tx, customerId: string): Promise<string> {
  await tx.$executeRaw`
    UPDATE balances SET month = current_month(), month_spent = 0
    WHERE customer_id = ${customerId}::uuid AND month < current_month()`;
  const [row] = await tx.$queryRaw<[{ month: string }]>`
    SELECT to_char(month, 'YYYY-MM') AS month FROM balances WHERE customer_id = ${customerId}::uuid`;
  return row.month;
}

/** It reads only columns of `ledger_statement_idx`, and so never the table. */
export function sumMonth(tx: Tx, customerId: string, month: string) {
  const { from, to } = boundsOf(month);
  return tx.$queryRaw<({ agentId: string; keyId: string } & StatementSums)[]>`
    SELECT *, "totalMicroUsd" + "refundedMicroUsd" AS "chargedMicroUsd" FROM (
      SELECT agent_id AS "agentId", key_id AS "keyId", (count(*) FILTER (WHERE turn = 1 AND step = 1))::int AS tasks,
        sum(input_tokens)::float8 AS "inputTokens", sum(output_tokens)::float8 AS "outputTokens",
        coalesce(-sum(amount) FILTER (WHERE amount < 0), 0)::float8 AS "refundedMicroUsd",
        sum(amount)::float8 AS "totalMicroUsd"
      FROM ledger
      WHERE customer_id = ${customerId}::uuid AND created_at >= ${from}::timestamptz AND created_at < ${to}::timestamptz
      GROUP BY agent_id, key_id
    ) lines ORDER BY "agentId", "keyId"`;
}
