import { endedStates } from "@/lib/task-state";
import { BerthError } from "../core/errors";
import type { Draft } from "./draft";
import type { Alongside, Scope } from "./engine";
import { refIn, withTaskId } from "./find";
import type { Parts } from "./parts";
import { settle } from "./settle";
import type { Task } from "./task";
import { cancelIfOpen } from "./transitions";

function cancelOrRefuse(draft: Draft): void {
  cancelIfOpen(draft);
  const { state } = draft.task.status;
  if (state !== "canceled")
    throw new BerthError("task-not-cancelable", `The task is ${state}, so it cannot be canceled.`);
}

/** The worker, wherever it is, hears of the new event, finds that the task is no longer its own, and aborts. */
export async function cancel(
  parts: Parts,
  scope: Scope,
  idOrAlias: string,
  alongside?: Alongside,
): Promise<Task> {
  const edit = (id: string) => parts.store.edit(refIn(scope, id), cancelOrRefuse, { alongside });
  return settle(parts, await withTaskId(parts, scope, idOrAlias, edit));
}

export async function cancelAll(
  parts: Parts,
  { workspaceId, agentId }: { workspaceId: string; agentId?: string },
): Promise<void> {
  const where = { workspaceId, agentId, state: { notIn: [...endedStates] } };
  for (const { id } of await parts.db.task.findMany({ where, select: { id: true } })) {
    const draft = await parts.store.edit({ id }, cancelIfOpen);
    if (draft) await settle(parts, draft);
  }
}
