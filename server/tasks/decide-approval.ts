import { BerthError } from "../core/errors";
import type { Draft } from "./draft";
import type { Alongside } from "./engine";
import { withTaskId } from "./find";
import type { Parts } from "./parts";
import type { Approval } from "./runtime";
import type { Task } from "./task";
import { finishTurn, setStatus } from "./transitions";

/** Either answer resumes the task: after a denial, the model is told so and goes on. */
export async function decideApproval(
  parts: Parts,
  workspaceId: string,
  taskId: string,
  approval: Approval,
  alongside?: Alongside,
): Promise<Task> {
  function decide(draft: Draft): void {
    finishTurn(draft);
    if (draft.task.awaitedCall?.callId !== approval.callId) {
      throw new BerthError("conflict", "The task is not waiting for an approval of that call.");
    }
    draft.add({ type: "approval", approval });
    setStatus(draft, "submitted");
  }

  const edit = (id: string) => parts.store.edit({ id, workspaceId }, decide, { alongside });
  return (await withTaskId(parts, { workspaceId }, taskId, edit)).task;
}
