import type { Tx } from "../core/database";

/** The ledger's rows for one turn of a task, in the order that they were written. */
export async function findTurnRows(tx: Tx, taskId: string, turn: number) {
  const rows = await tx.ledgerEntry.findMany({
    where: { taskId, turn },
    select: { idempotencyKey: true, outcome: true, amount: true },
    orderBy: [{ createdAt: "asc" }, { id: "asc" }],
  });
  return rows.map(({ amount, ...row }) => ({ ...row, amountMicroUsd: Number(amount) }));
}

/** A task, and those below it that have rows: all whose rows add up to its cost. */
export async function findPaidFamily(tx: Tx, taskId: string): Promise<string[]> {
  const rows = await tx.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE family (id) AS (
      SELECT ${taskId}::uuid UNION SELECT task_id FROM family JOIN ledger ON parent_task_id = family.id
    )
    SELECT id FROM family`;
  return rows.map(({ id }) => id);
}
