import type { Tx } from "../../core/database";

export async function countQueued(tx: Tx, keyIds: string[]): Promise<number[]> {
  const groups = await tx.task.groupBy({
    by: "keyId",
    where: { state: "submitted", keyId: { in: keyIds } },
    _count: true,
  });
  return keyIds.map((keyId) => groups.find((group) => group.keyId === keyId)?._count ?? 0);
}
