/** What follows the end of a task, outside its own transaction. */
import { findVersion } from "../agents/versions";
import type { Draft } from "./draft";
import type { TaskEvent } from "./events";
import type { Parts } from "./parts";
import type { Task } from "./task";
import { cancelIfOpen, refund } from "./transitions";
import { isWrittenOff, receiptOf } from "./view";

/** Lets the runtime stop whatever it has going elsewhere. Nobody waits for that. */
function abandon({ db, runtime, log }: Parts, { origin, version, transcript }: Task): void {
  findVersion(db, origin.agentId, version)
    .then((agent) => agent && runtime.abandon(agent, transcript))
    .catch((err) => log.warn({ err, taskId: origin.id }, "Could not pass a task's end on to its runtime"));
}

/**
 * Cancels an ended task's open children, refunds those of a turn that was written off, and brings its
 * receipt up to date. Repeating it does no harm, and the task stays `unsettled` until it has been done once.
 */
export async function settleChildren(parts: Parts, parent: Task, refundAll = false): Promise<Task> {
  const events: TaskEvent[] = [];
  for (const [childId, { agentId, turn }] of Object.entries(parent.children)) {
    const refundChild = refundAll || isWrittenOff(parent, turn);
    const draft = await parts.store.edit({ id: childId }, (draft) => {
      cancelIfOpen(draft);
      for (let childTurn = 1; refundChild && childTurn <= draft.task.turn; childTurn++)
        refund(draft, childTurn);
    });
    if (!draft) continue;
    const receipt = receiptOf(await settle(parts, draft, refundChild));
    events.push({ type: "child", childId, agentId, receipt });
  }
  const draft = await parts.store.edit({ id: parent.origin.id }, (draft) =>
    draft.add(...events, { type: "settled" }),
  );
  return draft?.task ?? parent;
}

/** Call it with any committed draft that may have ended its task. */
export async function settle(parts: Parts, { before, task }: Draft, refundAll = false): Promise<Task> {
  if (task.stop && !before.stop && task.turn > 0) abandon(parts, task);
  const owesRefunds = refundAll && Object.keys(task.children).length > 0;
  return task.unsettled || owesRefunds ? settleChildren(parts, task, refundAll) : task;
}
