import { findVersion } from "../../agents/versions";
import { findTurnRows } from "../../billing/ledger";
import type { Tx } from "../../core/database";
import type { TaskChange } from "../change";
import type { EngineDeps } from "../deps";
import type { RecoveryDecision } from "../events";
import { fault } from "../refusals";
import { afterEnd, refundChildren } from "../settle";
import { findLapsedLeases, type Lease } from "../sql/leases";
import type { Task } from "../task";
import { finishTurn, setStatus, stop, voidStep, writeOffTurn, type Stop } from "../transitions";
import { isWrittenOff } from "../view";
import { forEachTask } from "./each-task";

const maxAttempts = 3;
/** Each try waits this much longer than the last. */
const backOffMs = 2000;

const crashed = fault("The worker stopped in the middle of the turn, and its lease ran out.");
const outOfAttempts: Stop = {
  reason: "fault",
  text: `The task lost its worker ${maxAttempts} times in a row without finishing a step. Nothing is charged for this turn.`,
  cause: `All ${maxAttempts} attempts at one step lost their worker. The step itself may be what brings it down.`,
};

/** Only `resumed` runs a step again that may have called a model, and only where the agent asks for that. */
function decide(task: Task, ledger: { outcome: string | null }[], resumes: boolean): RecoveryDecision {
  if (ledger.some(({ outcome }) => outcome !== "continue" && outcome !== "void")) return "finished";
  if (task.attempts + 1 >= maxAttempts) return "failed";
  if (task.reattachable) return "reattached";
  if (resumes) return "resumed";
  return task.inbox.length > 0 ? "requeued" : "failed";
}

function carryOut(change: TaskChange, decision: RecoveryDecision): void {
  const attempt = change.task.attempts + 1;
  const notBefore = new Date(Date.parse(change.at) + attempt * backOffMs).toISOString();
  change.add({ type: "recovered", decision, attempt });
  switch (decision) {
    case "finished":
      return finishTurn(change);
    case "failed":
      return stop(change, attempt >= maxAttempts ? outOfAttempts : crashed);
    case "requeued":
      writeOffTurn(change);
      return setStatus(change, "submitted");
    case "resumed":
      voidStep(change);
      return change.add({ type: "queued", notBefore });
    case "reattached":
      return change.add({ type: "queued", notBefore });
  }
}

/** Decides, carries the decision out, and gives the id of the record that it leaves for the owner. */
async function reconcile(change: TaskChange, tx: Tx, resumes: boolean): Promise<string> {
  const { origin, turn, attempts } = change.before;
  const { workspaceId, agentId, id: taskId } = origin;
  const rows = await findTurnRows(tx, taskId, turn);
  const decision = decide(change.task, rows, resumes);
  carryOut(change, decision);
  const refund = change.task.account.entries.find((row) => row.turn === turn && row.kind === "refund");
  const outcome = { decision, attempt: attempts + 1, refunded: Math.abs(refund?.amount ?? 0) };
  const { id } = await tx.recovery.create({
    data: { workspaceId, agentId, taskId, turn, found: JSON.stringify(rows), ...outcome },
  });
  return id;
}

export async function recover(deps: EngineDeps, { id, claimSeq }: Lease): Promise<void> {
  const { db, store, log } = deps;
  // Another replica may get here first, and so may a write that began just before the lease ran out.
  const isLost = (task: Task) => task.claim?.seq === claimSeq;
  const task = await store.load({ id });
  if (!task || !isLost(task)) return;
  const resumes = (await findVersion(db, task.origin.agentId, task.version))?.spec.onCrash === "resume";

  let recoveryId: string | undefined;
  const change = await store.edit({ id }, async (change, tx) => {
    recoveryId = isLost(change.task) ? await reconcile(change, tx, resumes) : undefined;
  });
  if (!change || !recoveryId) return;

  const { turn, recovery: decision } = change.task;
  log.warn({ taskId: id, turn, decision }, "Recovered a turn whose worker was lost");
  const sum = isWrittenOff(change.task, turn) ? await refundChildren(deps, change.task, turn) : 0;
  if (sum > 0)
    await db.recovery.updateMany({ where: { id: recoveryId }, data: { refunded: { increment: sum } } });
  await afterEnd(deps, change);
}

/** Decides what becomes of each turn whose worker is gone, by what the ledger says of it. */
export const recoverLostTurns = async (deps: EngineDeps) =>
  forEachTask(deps, await findLapsedLeases(deps.db), (lease) => recover(deps, lease));
