/** What is left of budgets. It may be less a moment later: only the statement in postings.ts decides. */
import type { BudgetInput, Period } from "@/lib/contracts/budgets";
import { Prisma, type Tx } from "../core/database";

/** Whom a task is billed to. */
export interface Payers {
  keyId: string;
  customerId: string | null;
}

export interface Budget extends BudgetInput {
  owner: "key" | "customer";
  /** In the period. */
  spentMicroUsd: number;
  heldMicroUsd: number;
  leftMicroUsd: number;
  renewsAt: Date | null;
}

/**
 * A relation with a row for each key and customer:
 * `(key_id, customer_id, budget, period, month, month_spent, lifetime_spent, spent, held, remaining, renews_at)`.
 * `spent` is that of the budget's period, and `month` reads like 2030-01. A month in which nothing has been
 * booked yet counts as empty, which is why no job has to turn it.
 */
export const currentBalances = Prisma.sql`(
  SELECT key_id, customer_id, budget, period, to_char(m.start, 'YYYY-MM') AS month, s.month_spent,
    b.spent AS lifetime_spent, p.spent, held,
    CASE WHEN budget IS NOT NULL THEN greatest(budget - greatest(p.spent, 0) - held, 0) END AS remaining,
    CASE period WHEN 'month' THEN m.start + interval '1 month' END AS renews_at
  FROM balances b,
    LATERAL (SELECT greatest(b.month, (SELECT current_month())) AS start) m,
    LATERAL (SELECT CASE WHEN b.month = m.start THEN b.month_spent ELSE 0 END AS month_spent) s,
    LATERAL (SELECT CASE period WHEN 'month' THEN s.month_spent ELSE b.spent END AS spent) p
)`;

interface CurrentBalanceRow {
  key_id: string | null;
  customer_id: string | null;
  budget: bigint | null;
  period: Period;
  month: string;
  month_spent: bigint;
  lifetime_spent: bigint;
  spent: bigint;
  held: bigint;
  remaining: bigint | null;
  renews_at: Date | null;
}

const budgetOf = (row: CurrentBalanceRow): Budget | null =>
  row.budget === null
    ? null
    : {
        owner: row.key_id ? "key" : "customer",
        amountMicroUsd: Number(row.budget),
        period: row.period,
        spentMicroUsd: Number(row.spent),
        heldMicroUsd: Number(row.held),
        leftMicroUsd: Number(row.remaining),
        renewsAt: row.renews_at,
      };

/** By the ids of keys and customers. Only customers, and keys with a monthly budget, count their months. */
export async function findCurrentBalances(tx: Tx, ids: string[]) {
  const rows = await tx.$queryRaw<CurrentBalanceRow[]>`
    SELECT * FROM ${currentBalances} b WHERE key_id = ANY (${ids}::uuid[]) OR customer_id = ANY (${ids}::uuid[])`;
  return new Map(
    rows.map((row) => [
      row.key_id ?? row.customer_id,
      {
        budget: budgetOf(row),
        spentMicroUsd: Number(row.lifetime_spent),
        heldMicroUsd: Number(row.held),
        month: row.month,
        monthSpentMicroUsd: Number(row.month_spent),
      },
    ]),
  );
}

/** All that a hold must fit: the key's first. */
export async function findBudgets(tx: Tx, { keyId, customerId }: Payers): Promise<Budget[]> {
  const ids = customerId ? [keyId, customerId] : [keyId];
  const found = await findCurrentBalances(tx, ids);
  return ids.flatMap((id) => found.get(id)?.budget ?? []);
}

/** Those that bound the key's new tasks. None means that it may spend without end. */
export async function findKeyBudgets(tx: Tx, keyId: string): Promise<Budget[]> {
  const key = await tx.key.findUnique({ where: { id: keyId }, select: { customerId: true } });
  return findBudgets(tx, { keyId, customerId: key?.customerId ?? null });
}

export const leastLeft = (budgets: Budget[]) => Math.min(...budgets.map(({ leftMicroUsd }) => leftMicroUsd));
