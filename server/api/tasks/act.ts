/** What a member can do to a task. */
import type { Actor } from "../../accounts/actor";
import { audit } from "../../accounts/audit";
import { BerthError } from "../../core/errors";
import type { Approval } from "../../tasks/runtime";
import type { ApiDeps } from "../handler";

export const cancelTask = ({ tasks }: ApiDeps, actor: Actor, id: string) =>
  tasks.cancel({ workspaceId: actor.workspaceId }, id, (tx) => audit(tx, actor, "task.cancel", id));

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

export const decideApproval = (
  { tasks }: ApiDeps,
  actor: Actor,
  id: string,
  decision: Omit<Approval, "by">,
) =>
  tasks.decideApproval(actor.workspaceId, id, { ...decision, by: actor.email }, (tx) =>
    audit(tx, actor, decision.approved ? "tool-call.approve" : "tool-call.deny", id, decision),
  );
