import type { Tx } from "../core/database";

/** The ledger's rows for one turn of a task, in the order that they were written. */
export async function findTurnEntries(tx: Tx, taskId: string, turn: number) {
  const rows = await tx.ledgerEntry.findMany({
    where: { taskId, turn },
    select: { idempotencyKey: true, outcome: true, amount: true },
    orderBy: [{ createdAt: "asc" }, { id: "asc" }],
  });
  return rows.map(({ amount, ...row }) => ({ ...row, amountMicroUsd: Number(amount) }));
}
