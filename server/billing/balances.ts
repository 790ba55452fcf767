import type { Tx } from "../core/database";
import { violates } from "../core/database-errors";
import { invalid } from "../core/errors";

/** The database refused a write because it would have taken a key past its budget. */
export const isOverBudget = (error: unknown) => violates(error, "within_budget");

export const readBalance = (row: { budget: bigint | null; spent: bigint; held: bigint } | null) => ({
  budgetMicroUsd: row?.budget == null ? null : Number(row.budget),
  spentMicroUsd: Number(row?.spent ?? 0),
  heldMicroUsd: Number(row?.held ?? 0),
});

/** What the key may yet hold or spend. It may be less a moment later. */
export async function findBudgetLeft(tx: Tx, keyId: string): Promise<number> {
  const row = await tx.balance.findUnique({ where: { keyId } });
  return row?.budget == null ? Infinity : Number(row.budget - row.spent - row.held);
}

/** Opens the key's balance if it has none. Null is no budget. */
export async function setBudget(tx: Tx, keyId: string, budget: number | null): Promise<void> {
  await tx.balance
    .upsert({ where: { keyId }, create: { keyId, budget }, update: { budget } })
    .catch((error) => {
      throw isOverBudget(error)
        ? invalid("budgetMicroUsd", "Must not be less than the key has spent and holds")
        : error;
    });
}
