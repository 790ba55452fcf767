/** Deleting an agent or a workspace, and saying first what would go. */
import { currentWorkspace, type Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { callersKeys } from "../agents/active-keys";
import { requireAgent } from "../agents/read-agents";
import { agentsUsing } from "../agents/references";
import { invalid } from "../core/errors";
import { named, type Warn } from "../core/warnings";
import { countTasksOf } from "../tasks/reports/activity";
import { countDoomedTasks } from "../tasks/reports/agent-tasks";
import type { ApiDeps } from "./handler";
import { keepNames } from "./names";

/** A whole workspace, or one of its agents. */
interface Doomed {
  workspaceId: string;
  agentId?: string;
}

/** Shuts the callers out, and takes their tasks away. */
async function windDown({ db, auth, tasks }: ApiDeps, keys: Doomed): Promise<void> {
  await db.key.updateMany({ where: { ...keys, revokedAt: null }, data: { revokedAt: new Date() } });
  auth.forget();
  await tasks.deleteAll(keys);
}

export async function previewAgentDeletion({ db }: ApiDeps, actor: Actor, agentId: string) {
  const { workspaceId, version } = await requireAgent(db, actor, agentId);
  return {
    versions: version,
    activeKeys: await db.key.count({ where: { agentId, ...callersKeys() } }),
    ...(await countDoomedTasks(db, agentId)),
    calledBy: await agentsUsing(db, workspaceId, agentId),
  };
}

export async function deleteAgent(deps: ApiDeps, actor: Actor, agentId: string, warn: Warn): Promise<void> {
  const { workspaceId, name } = await requireAgent(deps.db, actor, agentId);
  const parents = await agentsUsing(deps.db, workspaceId, agentId);
  if (parents.length > 0)
    warn([`Once ${name} is deleted, ${named("agent", parents)} cannot delegate to it.`]);
  await windDown(deps, { workspaceId, agentId });
  await deps.db.$transaction(async (tx) => {
    await keepNames(tx, agentId);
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
    activeKeys: await db.key.count({ where: { ...where, ...callersKeys() } }),
    ...(await countTasksOf(db, where)),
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
