/** Deleting an agent or a workspace, and saying first what would go. */
import { endedStates } from "@/lib/task-state";
import { currentWorkspace, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { requireAgent } from "../agents/read-agents";
import { agentsUsing } from "../agents/references";
import type { Db } from "../core/database";
import { invalid } from "../core/errors";
import { callersKeys } from "../keys/key-status";
import type { ApiDeps } from "./handler";

/** A whole workspace, or one of its agents. */
interface Doomed {
  workspaceId: string;
  agentId?: string;
}

/** Tasks go with their key. An agent's work for another agent's caller therefore stays, under its parent. */
const countWork = async (db: Db, keys: Doomed) => ({
  activeKeys: await db.key.count({ where: { ...keys, ...callersKeys() } }),
  tasks: await db.task.count({ where: { key: keys } }),
  openTasks: await db.task.count({ where: { key: keys, state: { notIn: [...endedStates] } } }),
});

/** Shuts the callers out, settles what is running, and takes the tasks away in batches, so that no lock is long. */
async function windDown({ db, auth, tasks }: ApiDeps, keys: Doomed): Promise<void> {
  await db.key.updateMany({ where: { ...keys, revokedAt: null }, data: { revokedAt: new Date() } });
  auth.forget();
  await tasks.cancelAll(keys);
  while ((await db.task.deleteMany({ where: { key: keys }, limit: 1000 })).count > 0) {
    // On the embedded store, queries alone would starve the timers.
    await new Promise(setImmediate);
  }
}

export async function previewAgentDeletion({ db }: ApiDeps, actor: Actor, agentId: string) {
  const { workspaceId, version } = await requireAgent(db, actor, agentId);
  const calledBy = (await agentsUsing(db, workspaceId, agentId)).filter(({ id }) => id !== agentId);
  return { versions: version, ...(await countWork(db, { workspaceId, agentId })), calledBy };
}

export async function deleteAgent(deps: ApiDeps, actor: Actor, agentId: string): Promise<void> {
  const { workspaceId, name } = await requireAgent(deps.db, actor, agentId);
  await windDown(deps, { workspaceId, agentId });
  await deps.db.$transaction(async (tx) => {
    await tx.agent.deleteMany({ where: { id: agentId } });
    await audit(tx, actor, "agent.delete", agentId, { name });
  });
  deps.auth.forget();
}

export async function previewWorkspaceDeletion({ db }: ApiDeps, { workspaceId }: Actor) {
  const where = { workspaceId };
  return {
    members: await db.membership.count({ where }),
    agents: await db.agent.count({ where }),
    providers: await db.provider.count({ where }),
    mcpServers: await db.mcpServer.count({ where }),
    ledgerEntries: await db.ledgerEntry.count({ where }),
    ...(await countWork(db, where)),
  };
}

/** The audit log goes too, so the deletion is left in the server's own. */
export async function deleteWorkspace(deps: ApiDeps, actor: Actor, name: string): Promise<void> {
  const { workspaceId, userId } = actor;
  if (name !== currentWorkspace(actor, workspaceId)?.name)
    throw invalid("name", "Is not this workspace's name");
  await windDown(deps, { workspaceId });
  await deps.db.workspace.deleteMany({ where: { id: workspaceId } });
  deps.auth.forget();
  deps.log.info({ workspaceId, userId }, "A workspace was deleted");
}
