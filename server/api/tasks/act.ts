/** What a member can do to a task. */
import type { Actor } from "../../accounts/actor";
import { audit } from "../../accounts/audit";
import { BerthError } from "../../core/errors";
import { recordProvenance } from "../../tasks/erasure/provenance";
import { findTaskOwners } from "../../tasks/reports/owners";
import type { Approval } from "../../tasks/runtime";
import type { ApiDeps } from "../handler";
import { withNames } from "../names";

/** The audit log outlives the task, so it gets the names of the agent and the key, and none of the task's content. */
export async function namesOf({ db }: ApiDeps, { workspaceId }: Actor, id: string) {
  const owners = await findTaskOwners(db, [workspaceId], id);
  const [named] = owners ? await withNames(db, [owners]) : [];
  return { agentName: named?.agentName, keyName: named?.keyName };
}

export async function cancelTask(deps: ApiDeps, actor: Actor, id: string) {
  const names = await namesOf(deps, actor, id);
  return deps.tasks.cancel({ workspaceId: actor.workspaceId }, id, (tx) =>
    audit(tx, actor, "task.cancel", id, names),
  );
}

/** A task that has ended meanwhile does not stop the others from being canceled. */
export async function cancelTasks(deps: ApiDeps, actor: Actor, ids: string[]) {
  const canceled = [];
  const refused = [];
  for (const id of new Set(ids)) {
    try {
      await cancelTask(deps, actor, id);
      canceled.push(id);
    } catch (error) {
      if (!(error instanceof BerthError && error.code.startsWith("task-"))) throw error;
      refused.push({ id, detail: error.message });
    }
  }
  return { canceled, refused };
}

export async function decideApproval(
  deps: ApiDeps,
  actor: Actor,
  id: string,
  decision: Omit<Approval, "by">,
) {
  const { workspaceId, email } = actor;
  const { awaitedCall } = await deps.tasks.get({ workspaceId }, id);
  const detail = { ...decision, tool: awaitedCall?.tool, ...(await namesOf(deps, actor, id)) };
  return deps.tasks.decideApproval(workspaceId, id, { ...decision, by: email }, async (tx) => {
    // The reason may quote the call.
    await recordProvenance(tx, id);
    await audit(tx, actor, decision.approved ? "tool-call.approve" : "tool-call.deny", id, detail);
  });
}
