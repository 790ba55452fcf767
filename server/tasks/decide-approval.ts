import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import type { TaskChange } from "./change";
import type { ExtraWrite } from "./engine";
import { withTaskId } from "./find";
import type { EngineDeps } from "./deps";
import type { Approval } from "./runtime";
import type { Task } from "./task";
import { finishTurn } from "./transitions";
import { unpause } from "./unpause";

/** Either answer resumes the task: after a denial, the model is told so and goes on. */
export async function decideApproval(
  deps: EngineDeps,
  workspaceId: string,
  taskId: string,
  approval: Approval,
  extraWrite?: ExtraWrite,
): Promise<Task> {
  async function decide(change: TaskChange, tx: Tx): Promise<void> {
    finishTurn(change);
    if (change.task.awaitedCall?.callId !== approval.callId) {
      throw new BerthError("conflict", "The task is not waiting for an approval of that call.");
    }
    change.add({ type: "approval", approval });
    await unpause(tx, change);
  }

  const edit = (id: string) => deps.store.edit({ id, workspaceId }, decide, { extraWrite });
  return (await withTaskId(deps, { workspaceId }, taskId, edit)).task;
}
