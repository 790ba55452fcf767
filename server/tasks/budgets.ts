/** The budgets above a task: its key's, and that of the customer whom it is billed to. */
import { findBudgets, findKeyBudgets, leastLeft, type Budget } from "../billing/budgets";
import type { Tx } from "../core/database";
import type { Shortfall } from "./events";

/** A task that is not stored yet has no id. */
interface Billed {
  keyId: string;
  id?: string;
  parentId?: string | null;
}

async function budgetsAbove(tx: Tx, { keyId, id, parentId }: Billed): Promise<Budget[]> {
  const storedId = id ?? parentId;
  if (!storedId) return findKeyBudgets(tx, keyId);
  const task = await tx.task.findUnique({ where: { id: storedId }, select: { customerId: true } });
  return findBudgets(tx, { keyId, customerId: task?.customerId ?? null });
}

/** What the task may yet hold or spend. It may be less a moment later. */
export const findBudgetLeft = async (tx: Tx, task: Billed) => leastLeft(await budgetsAbove(tx, task));

/**
 * Names the budget that a hold of `amount` did not fit. Of two, it is one that never renews, so that the caller
 * waits for no month in vain. If money has been released since, it is the one with the least left.
 */
export async function budgetShortfall(
  tx: Tx,
  task: Billed,
  amount: number,
  needed = amount,
): Promise<Shortfall> {
  const budgets = (await budgetsAbove(tx, task)).sort((a, b) => a.leftMicroUsd - b.leftMicroUsd);
  const met = budgets.find(({ period, leftMicroUsd }) => period === "lifetime" && leftMicroUsd < amount);
  const { owner, renewsAt } = met ?? budgets[0] ?? {};
  return { limit: "budget", needed, owner, renewsAt: renewsAt?.toISOString() };
}
