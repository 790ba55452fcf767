/** What usage reads of the ledger, and how its sums become figures. */
import type { Figures } from "@/lib/contracts/usage";
import { Prisma } from "../../core/database";

type Derived = "meanLatencyMs" | "revenueMicroUsd" | "marginMicroUsd";
export type Measures = Partial<Record<Exclude<keyof Figures, Derived> | "latencyMs", number | null>>;

/** The row of a task's price names a model without being a call of it. The rows of 0.1.0 name none, but have tokens. */
const isUnpricedCall = Prisma.sql`provider_cost IS NULL AND kind = 'charge'
  AND (input_tokens > 0 OR output_tokens > 0 OR (model IS NOT NULL AND (step IS NOT NULL OR outcome <> 'complete')))`;

export const ledgerFigures = {
  from: Prisma.sql`ledger`,
  measures: Prisma.sql`sum(input_tokens)::float8 AS "inputTokens", sum(output_tokens)::float8 AS "outputTokens",
    sum(cache_read_tokens)::float8 AS "cacheReadTokens", sum(cache_write_tokens)::float8 AS "cacheWriteTokens",
    sum(reasoning_tokens)::float8 AS "reasoningTokens", sum(amount)::float8 AS "costMicroUsd",
    -sum(amount) FILTER (WHERE kind = 'refund')::float8 AS "refundedMicroUsd",
    sum(provider_cost)::float8 AS "providerCostMicroUsd", count(*) FILTER (WHERE ${isUnpricedCall})::int AS "unpricedCalls"`,
};

/** The calls that earned nothing. Each counts on its own day, however much later its turn was refunded. */
export const lostFigures = (workspaceId: string, since: Date | undefined) => ({
  from: Prisma.sql`(
    SELECT l.* FROM (
      SELECT task_id, turn, bool_or(kind = 'refund' OR outcome = 'fault') AS whole FROM ledger
      WHERE workspace_id = ${workspaceId}::uuid AND created_at >= ${since}::timestamptz
        AND (kind = 'refund' OR outcome IN ('fault', 'void'))
      GROUP BY task_id, turn
    ) lost JOIN ledger l USING (task_id, turn) WHERE whole OR l.outcome = 'void') lost_calls`,
  measures: Prisma.sql`sum(provider_cost)::float8 AS "lostCostMicroUsd"`,
});

export function addUp(cells: Measures[] = []): Figures {
  const sum = (measure: keyof Measures) => cells.reduce((total, cell) => total + (cell[measure] ?? 0), 0);
  const completed = sum("completed");
  const [revenue, providerCost, unpricedCalls] = [
    sum("costMicroUsd"),
    sum("providerCostMicroUsd"),
    sum("unpricedCalls"),
  ];
  return {
    tasks: sum("tasks"),
    completed,
    failed: sum("failed"),
    rejected: sum("rejected"),
    meanLatencyMs: completed > 0 ? Math.round(sum("latencyMs") / completed) : null,
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cacheReadTokens: sum("cacheReadTokens"),
    cacheWriteTokens: sum("cacheWriteTokens"),
    reasoningTokens: sum("reasoningTokens"),
    costMicroUsd: revenue,
    revenueMicroUsd: revenue,
    refundedMicroUsd: sum("refundedMicroUsd"),
    providerCostMicroUsd: unpricedCalls > 0 && providerCost === 0 ? null : providerCost,
    lostCostMicroUsd: sum("lostCostMicroUsd"),
    unpricedCalls,
    marginMicroUsd: unpricedCalls > 0 ? null : revenue - providerCost,
  };
}
