import type { Tx } from "../../core/database";
import { taskNotFound } from "../refusals";
import { hashContext } from "./subject";

/**
 * Call it in the transaction that copies something out of a task, so that an erasure finds the copy even after
 * retention has deleted the task. The lock puts that transaction wholly before an erasure, or makes it fail.
 */
export async function recordProvenance(tx: Tx, taskId: string): Promise<void> {
  await tx.$executeRaw`SELECT FROM tasks WHERE id = ${taskId}::uuid FOR KEY SHARE`;
  const select = {
    id: true,
    workspaceId: true,
    keyId: true,
    customerId: true,
    contextId: true,
    parentId: true,
  };
  const find = (id: string | null) => (id ? tx.task.findUnique({ where: { id }, select }) : null);
  let root = await find(taskId);
  if (!root) throw taskNotFound();
  for (let parent; (parent = await find(root.parentId));) root = parent;

  const { id: rootId, workspaceId, keyId, customerId, contextId } = root;
  await tx.provenance.createMany({
    data: { taskId, workspaceId, keyId, customerId, rootId, contextHash: hashContext(contextId) },
    skipDuplicates: true,
  });
}
