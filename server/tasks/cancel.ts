import { endedStates } from "@/lib/task-state";
import { Prisma } from "../core/database";
import { BerthError } from "../core/errors";
import type { TaskChange } from "./change";
import type { ExtraWrite, Scope } from "./engine";
import { refIn, withTaskId } from "./find";
import type { EngineDeps } from "./deps";
import { afterEnd } from "./settle";
import { deleteTasks } from "./sql/delete-tasks";
import type { Task } from "./task";
import { cancelIfOpen } from "./transitions";

function cancelOrRefuse(change: TaskChange): void {
  cancelIfOpen(change);
  const { state } = change.task.status;
  if (state !== "canceled")
    throw new BerthError("task-not-cancelable", `The task is ${state}, so it cannot be canceled.`);
}

/** The worker, wherever it is, hears of the new event, finds that the task is no longer its own, and aborts. */
export async function cancel(
  deps: EngineDeps,
  scope: Scope,
  idOrAlias: string,
  extraWrite?: ExtraWrite,
): Promise<Task> {
  const edit = (id: string) => deps.store.edit(refIn(scope, id), cancelOrRefuse, { extraWrite });
  return afterEnd(deps, await withTaskId(deps, scope, idOrAlias, edit));
}

/** Before a deletion. It releases the tasks' holds and books what they have used, so the books stay whole. */
export async function cancelAll(deps: EngineDeps, tasks: { id: string }[]): Promise<void> {
  for (const { id } of tasks) {
    const change = await deps.store.edit({ id }, cancelIfOpen);
    if (change) await afterEnd(deps, change);
  }
}

export async function deleteAll(
  deps: EngineDeps,
  { workspaceId, agentId }: { workspaceId: string; agentId?: string },
): Promise<void> {
  const key = { workspaceId, agentId };
  const where = { ...key, state: { notIn: [...endedStates] } };
  await cancelAll(deps, await deps.db.task.findMany({ where, select: { id: true } }));
  const ofAgent = agentId ? Prisma.sql`AND agent_id = ${agentId}::uuid` : Prisma.empty;
  const ofKeys = Prisma.sql`key_id IN (SELECT id FROM keys WHERE workspace_id = ${workspaceId}::uuid ${ofAgent})`;
  // Between batches the timers get their turn, even on the embedded store. A task that was locked is tried again.
  while (
    (await deleteTasks(deps.db, ofKeys)) ||
    (await deps.db.task.findFirst({ where: { key }, select: { id: true } }))
  )
    await new Promise(setImmediate);
}
