import type { BudgetInput } from "@/lib/contracts/budgets";
import { formatMicroUsd } from "@/lib/money";
import type { Tx } from "../core/database";
import { violates } from "../core/database-errors";
import type { Budget } from "./budgets";

/** The database refused a write because it would have taken a key or a customer past its budget. */
export const isOverBudget = (error: unknown) => violates(error, "within_budget");

const columnsOf = (budget: BudgetInput | null) => ({
  budget: budget?.amountMicroUsd ?? null,
  period: budget?.period ?? "lifetime",
});

/** A lifetime budget below what the key has spent and holds fails: see `isOverBudget`. */
export async function setKeyBudget(tx: Tx, keyId: string, budget: BudgetInput | null): Promise<void> {
  const isMonthly = budget?.period === "month";
  const { month } = await tx.balance.update({
    where: { keyId },
    data: { ...columnsOf(budget), lowered: isMonthly, ...(!isMonthly && { month: null, monthSpent: 0 }) },
  });
  if (!isMonthly || month) return;
  // What the month has cost so far counts. The balance is locked by now, so this sees all of it.
  await tx.$executeRaw`
    UPDATE balances SET month = m.start, month_spent = (
      SELECT coalesce(sum(amount), 0) FROM ledger
      WHERE key_id = ${keyId}::uuid AND created_at >= m.start AND created_at < m.start + interval '1 month')
    FROM (SELECT current_month() AS start) m WHERE key_id = ${keyId}::uuid`;
}

export const openCustomerBalance = (tx: Tx, customerId: string) =>
  tx.$executeRaw`INSERT INTO balances (customer_id, month) VALUES (${customerId}::uuid, current_month())`;

export const setCustomerBudget = (tx: Tx, customerId: string, budget: BudgetInput | null) =>
  tx.balance.update({ where: { customerId }, data: { ...columnsOf(budget), lowered: true } });

export const isSameBudget = (a: BudgetInput | null, b: BudgetInput | null) =>
  a?.amountMicroUsd === b?.amountMicroUsd && a?.period === b?.period;

export const lifetimeAmountOf = (budget: BudgetInput | null) =>
  budget?.period === "lifetime" ? budget.amountMicroUsd : null;

/** For the audit log. */
export const budgetSettings = (budget: BudgetInput | null) => ({
  budgetMicroUsd: lifetimeAmountOf(budget),
  monthlyBudgetMicroUsd: budget?.period === "month" ? budget.amountMicroUsd : null,
});

export const describeRenewal = (renewsAt: string) => `on ${renewsAt.slice(0, 10)} at 00:00 UTC`;

/** For an owner whose change leaves a caller under a budget that has nothing left. */
export function usedUpWarnings(name: string, budget: Budget | null): string[] {
  if (!budget || budget.leftMicroUsd > 0) return [];
  const { amountMicroUsd, spentMicroUsd, heldMicroUsd, renewsAt } = budget;
  const used = `${formatMicroUsd(spentMicroUsd + heldMicroUsd)} is spent or held${renewsAt ? " this month" : ""}`;
  const until = renewsAt ? `it renews ${describeRenewal(renewsAt.toISOString())}` : "it is raised";
  return [
    `Nothing is left of the budget of ${name}: ${used}, of ${formatMicroUsd(amountMicroUsd)}. Paid work is refused until ${until}.`,
  ];
}
