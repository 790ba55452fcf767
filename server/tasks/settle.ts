/** What follows the end of a task, outside its own transaction. */
import { findVersion } from "../agents/versions";
import { storedSize } from "../files/refs";
import { endUses } from "../files/uses";
import type { TaskChange } from "./change";
import type { EngineDeps } from "./deps";
import type { TaskEvent } from "./events";
import type { Task } from "./task";
import { cancelIfOpen, refund } from "./transitions";
import { isWrittenOff, receiptOf } from "./view";

interface Settled {
  task: Task;
  refunded: number;
}

/** Lets the runtime stop whatever it has going elsewhere. Nobody waits for that. */
function abandon({ db, runtime, log }: EngineDeps, { before, task }: TaskChange): void {
  if (!task.stop || before.stop || task.turn === 0) return;
  findVersion(db, task.origin.agentId, task.version)
    .then(
      (agent) =>
        agent &&
        runtime.abandon(
          agent,
          task.transcript.filter((entry) => storedSize(entry) === 0),
        ),
    )
    .catch((err) =>
      log.warn({ err, taskId: task.origin.id }, "Could not pass a task's end on to its runtime"),
    );
}

/** Or a key with no budget left could fill the disk for nothing. */
async function dropUnpaidFiles({ db }: EngineDeps, task: Task): Promise<void> {
  if (task.stop?.reason !== "unpaid" || receiptOf(task).costMicroUsd > 0 || task.received > 1) return;
  await db.$transaction((tx) => endUses(tx, { taskId: { in: [task.origin.id] } }));
}

/**
 * Cancels a child, refunds it and all below it, and gives the sum. Turns that failed of themselves were
 * refunded then, and do not count. Repeating it changes nothing, and gives the same sum.
 */
async function refundChild(deps: EngineDeps, id: string): Promise<Settled | undefined> {
  const change = await deps.store.edit({ id }, (change) => {
    cancelIfOpen(change);
    for (let turn = 1; turn <= change.task.turn; turn++) refund(change, turn);
  });
  if (!change) return undefined;
  abandon(deps, change);

  const { task, refunded } = await settleChildren(deps, change.task, true);
  const own = task.account.entries.filter(({ kind, turn }) => kind === "refund" && !isWrittenOff(task, turn));
  return { task, refunded: own.reduce((sum, { amount }) => sum - amount, refunded) };
}

/**
 * Refunds a turn's children, and gives the sum. Call it only once the turn's write-off is committed:
 * until then, its worker's last write may yet complete it.
 */
export async function refundChildren(deps: EngineDeps, { children }: Task, turn: number): Promise<number> {
  let sum = 0;
  for (const [id, child] of Object.entries(children)) {
    if (child.turn === turn) sum += (await refundChild(deps, id))?.refunded ?? 0;
  }
  return sum;
}

async function cancelChild(deps: EngineDeps, id: string): Promise<Settled | undefined> {
  const change = await deps.store.edit({ id }, cancelIfOpen);
  return change && { task: await afterEnd(deps, change), refunded: 0 };
}

async function settleChildren(deps: EngineDeps, parent: Task, refundAll: boolean): Promise<Settled> {
  const events: TaskEvent[] = [];
  let refunded = 0;
  for (const [childId, { agentId, turn }] of Object.entries(parent.children)) {
    const writtenOff = isWrittenOff(parent, turn);
    const child = await (refundAll || writtenOff ? refundChild : cancelChild)(deps, childId);
    if (!child) continue;
    events.push({ type: "child", childId, agentId, receipt: receiptOf(child.task) });
    if (!writtenOff) refunded += child.refunded;
  }
  const change =
    (parent.unsettled || events.length > 0) &&
    (await deps.store.edit({ id: parent.origin.id }, (change) => change.add(...events, { type: "settled" })));
  return { task: change ? change.task : parent, refunded };
}

/**
 * Cancels an ended task's open children, refunds those of a turn that was written off, and brings its
 * receipt up to date. Repeating it does no harm, and the task stays `unsettled` until it has been done once.
 */
export const settle = async (deps: EngineDeps, parent: Task): Promise<Task> =>
  (await settleChildren(deps, parent, false)).task;

/** Call it with any committed change that may have ended its task. */
export async function afterEnd(deps: EngineDeps, change: TaskChange): Promise<Task> {
  abandon(deps, change);
  await dropUnpaidFiles(deps, change.task);
  return change.task.unsettled ? settle(deps, change.task) : change.task;
}
