import { findKeyBudgets, leastLeft } from "../../billing/budgets";
import type { Caller } from "../auth/caller";
import type { CallerDeps } from "../deps";

/** The budgets above the caller's key. `leftMicroUsd` is what fits them all, and null if there are none. */
export async function readBudgets({ db }: CallerDeps, { keyId }: Caller) {
  const budgets = await findKeyBudgets(db, keyId);
  return { leftMicroUsd: budgets.length > 0 ? leastLeft(budgets) : null, budgets };
}
