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
  const own = { workspaceId, keyId, customerId, rootId, contextHash: hashContext(contextId) };
  const known = await tx.provenance.findUnique({ where: { taskId: rootId } });
  await tx.provenance.createMany({ data: { ...own, ...known, taskId }, skipDuplicates: true });
}

/** For a new task that says again what another was sent. It is then erased with that one. */
export const inheritProvenance = (tx: Tx, taskId: string, originalId: string) => tx.$executeRaw`
  INSERT INTO provenances (task_id, workspace_id, key_id, customer_id, root_id, context_hash)
  SELECT ${taskId}::uuid, workspace_id, key_id, customer_id, root_id, context_hash
  FROM provenances WHERE task_id = ${originalId}::uuid FOR KEY SHARE
  ON CONFLICT DO NOTHING`;
