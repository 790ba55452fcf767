import type { Db } from "../../core/database";

/** The workspace, agent and key of a task, if it is in one of these workspaces. */
export const findTaskOwners = (db: Db, workspaceIds: string[], id: string) =>
  db.task.findFirst({
    where: { id, workspaceId: { in: workspaceIds } },
    select: { workspaceId: true, agentId: true, keyId: true },
  });
