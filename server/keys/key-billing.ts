/** A key's budget and its customer, as a request sets them. */
import type { BudgetInput } from "@/lib/contracts/budgets";
import type { KeyChange } from "@/lib/contracts/keys";
import type { Actor } from "../accounts/actor";
import {
  isOverBudget,
  isSameBudget,
  lifetimeAmountOf,
  setKeyBudget,
  usedUpWarnings,
} from "../billing/balances";
import { findKeyBudgets } from "../billing/budgets";
import type { Tx } from "../core/database";
import { invalid } from "../core/errors";
import { keepCustomer } from "../customers/read-customers";

type Billing = Pick<KeyChange, "budget" | "budgetMicroUsd" | "customerId">;

interface Billed {
  id: string;
  name: string;
  customerId: string | null;
  budget: BudgetInput | null;
}

/**
 * `budgetMicroUsd` is the lifetime budget, so a null there leaves a monthly one alone. A program that sends back
 * the key that it read sends both fields, and the one that it changed counts.
 */
function wantedBudget({ budget, budgetMicroUsd: amountMicroUsd }: Billing, now: BudgetInput | null) {
  const setsLifetime = amountMicroUsd !== undefined && amountMicroUsd !== lifetimeAmountOf(now);
  if (budget !== undefined && !isSameBudget(budget, now)) {
    if (setsLifetime && amountMicroUsd !== lifetimeAmountOf(budget))
      throw invalid("budgetMicroUsd", "Must be left out when budget is given: a key has one budget");
    return { field: "budget.amountMicroUsd", budget };
  }
  if (!setsLifetime) return undefined;
  const lifetime = amountMicroUsd === null ? null : ({ amountMicroUsd, period: "lifetime" } as const);
  return { field: "budgetMicroUsd", budget: lifetime };
}

/** Gives what the owner should be warned of. */
export async function setBilling(tx: Tx, actor: Actor, key: Billed, change: Billing): Promise<string[]> {
  const { customerId = key.customerId } = change;
  const wanted = wantedBudget(change, key.budget);
  const moves = customerId !== key.customerId;
  if (!wanted && !moves) return [];

  const before = await findKeyBudgets(tx, key.id);
  const joined = moves && customerId ? await keepCustomer(tx, actor, customerId) : undefined;
  if (moves) await tx.key.update({ where: { id: key.id }, data: { customerId } });
  if (wanted) {
    await setKeyBudget(tx, key.id, wanted.budget).catch((error) => {
      const tooLow = invalid(wanted.field, "Must not be less than the key has spent and holds");
      throw isOverBudget(error) ? tooLow : error;
    });
  }

  const after = await findKeyBudgets(tx, key.id);
  const escapes = after.length === 0 && before.some(({ owner }) => owner === "customer");
  return [
    ...(wanted ? usedUpWarnings(key.name, after.find(({ owner }) => owner === "key") ?? null) : []),
    ...(joined ? usedUpWarnings(joined.name, joined.budget) : []),
    ...(escapes ? [`${key.name} leaves its customer's budget, and no other will bound it.`] : []),
  ];
}
