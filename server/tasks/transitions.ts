/** The state machine. Each function adds to a change, and touches nothing else. */
import { randomUUID } from "node:crypto";
import type { Message, Part } from "@/lib/content";
import { isEnded, type TaskState } from "@/lib/task-state";
import { heldBy, type StepOutcome, type Usage } from "../billing/account";
import {
  chargeCall,
  chargeStep,
  estimateCall,
  estimateUsage,
  refundTurn,
  voidCall,
  voidRows,
} from "../billing/pricing";
import type { TaskChange } from "./change";
import type { Shortfall, StopReason } from "./events";
import type { Outcome } from "./runtime";
import type { Task } from "./task";
import { artifactsOf, berthMetadataOf, receiptOf } from "./view";

export interface Stop {
  reason: StopReason;
  /** For the caller. */
  text?: string;
  /** For the owner. */
  cause?: string;
  shortfall?: Shortfall;
}

/** What a step's runtime said that it used, and how far beyond its hold the key's budget is thought to go. */
export interface Report {
  usage: Usage | undefined;
  budgetLeft: number;
}

const stoppedState = {
  canceled: "canceled",
  unpaid: "rejected",
  limit: "failed",
  expired: "failed",
  fault: "failed",
} as const satisfies Record<StopReason, TaskState>;

const bookedAs = {
  continue: "continue",
  sleep: "continue",
  complete: "complete",
  ask: "pause",
  "await-approval": "pause",
  reject: "reject",
} as const satisfies Record<Outcome["type"], StepOutcome>;

export const agentMessage = (parts: Part[]): Message => ({
  messageId: randomUUID(),
  role: "ROLE_AGENT",
  parts,
});

export function setStatus(
  change: TaskChange,
  state: TaskState,
  parts?: Part[],
  stop?: Omit<Stop, "text">,
): void {
  const message = parts?.length ? agentMessage(parts) : undefined;
  change.add({ type: "status", state, message, berth: berthMetadataOf(change.task, state), ...stop });
}

/** What the task has cost so far, and has set aside. */
export const committedBy = (task: Task) => receiptOf(task).costMicroUsd + heldBy(task.account);

/** How much more the caller's cap lets the task hold. */
export const roomUnderCap = (task: Task) =>
  task.maxCost === null ? Infinity : task.maxCost - committedBy(task);

const runningStep = ({ origin, turn, steps }: Task) => ({ taskId: origin.id, turn, step: steps + 1 });

const spareFor = (task: Task, report?: Report) => Math.min(report?.budgetLeft ?? 0, roomUnderCap(task));

function charge(task: Task, outcome: StepOutcome, report?: Report) {
  const usage = report?.usage ?? estimateUsage(task.account, task.stepBytes);
  return chargeStep(task.account, runningStep(task), usage, outcome, spareFor(task, report));
}

/**
 * Ends a metered call that is open. It is charged what was reported, or else an estimate from the bytes that
 * it wrote. With an `error` it is free.
 */
export function endCall(
  change: TaskChange,
  callId: string,
  { outputBytes, report, error }: { outputBytes: number; report?: Report; error?: string },
): void {
  const { task } = change;
  const hold = task.account.calls?.[callId];
  if (!hold) return;
  const usage = report?.usage ?? estimateCall(hold, outputBytes);
  const entries =
    error === undefined
      ? chargeCall(hold, runningStep(task), callId, usage, spareFor(task, report))
      : voidCall(hold, runningStep(task), callId, usage);
  change.add({ type: "charged", callId, entries, error });
}

/** Nobody here knows what they have written, so they share what the task has put out since each began. */
function endOpenCalls(change: TaskChange, error?: string): void {
  const { account, outputBytes } = change.task;
  const calls = Object.entries(account.calls ?? {});
  for (const [callId, hold] of calls)
    endCall(change, callId, {
      outputBytes: Math.max(0, outputBytes - hold.outputBytes) / calls.length,
      error,
    });
}

const dropOpenCalls = (change: TaskChange) => endOpenCalls(change, "Its step ended before it did.");

/** Charges for the step, and records how it ended. */
export function endStep(change: TaskChange, outcome: Outcome, report: Report): void {
  const { origin } = change.task;
  // Behind a direct message nobody can name the task to answer it, so its question is its reply.
  if (outcome.type === "ask" && origin.hidden && !origin.parentId)
    outcome = { type: "complete", reply: outcome.question };
  dropOpenCalls(change);
  change.add({ type: "step", outcome, entries: charge(change.task, bookedAs[outcome.type], report) });
  if (outcome.type !== "sleep") return;
  // In the step's own commit, so that no crash comes between. A message that is waiting wakes it at once.
  const isDue = change.task.inbox.length > 0 || outcome.until <= change.at;
  change.add({ type: "queued", notBefore: isDue ? undefined : outcome.until, sleep: true });
}

/**
 * Ends the turn, if its last step has said how. From the moment that step is charged the turn is as
 * good as over, so everyone who is about to change a task calls this first.
 */
export function finishTurn(change: TaskChange): void {
  const { outcome, inbox } = change.task;
  switch (outcome?.type) {
    // An unread message gets a turn of its own, so that nothing which befalls it touches what is paid for.
    case "complete":
      return setStatus(change, inbox.length > 0 ? "submitted" : "completed", outcome.reply);
    case "ask":
      return setStatus(change, inbox.length > 0 ? "submitted" : "input-required", outcome.question);
    case "await-approval":
      return setStatus(change, "auth-required", [
        { text: "Waiting for the agent's owner to approve an action." },
      ]);
    case "reject":
      return setStatus(change, "rejected", [{ text: outcome.reason }]);
    default:
  }
}

export function refund(change: TaskChange, turn: number): void {
  const entries = refundTurn(change.task.origin.id, turn, change.task.account.entries);
  if (entries.length > 0) change.add({ type: "refunded", entries });
}

/** Closes the running step for nothing, and gives back what the turn has cost so far. */
export function writeOffTurn(change: TaskChange, report?: Report): void {
  dropOpenCalls(change);
  change.add({ type: "step", entries: charge(change.task, "fault", report) });
  refund(change, change.task.turn);
}

/**
 * Takes back what the running step has shown. A2A can replace an artifact but not delete one, so whoever
 * follows the task is sent each as it was before the step, or empty.
 */
export function voidStep(change: TaskChange): void {
  dropOpenCalls(change);
  const { account, attempts, stepBytes } = change.task;
  const entries = voidRows(account, runningStep(change.task), attempts, stepBytes);
  const before = artifactsOf({ transcript: change.task.beforeStep });
  const earlier = new Map(before.map((artifact) => [artifact.artifactId, artifact]));
  for (const artifact of artifactsOf(change.task)) {
    const { artifactId, name } = artifact;
    const restored = earlier.get(artifactId) ?? { artifactId, name, parts: [{ text: "" }] };
    if (restored !== artifact) change.add({ type: "artifact", artifact: restored });
  }
  change.add({ type: "voided", entries });
}

/** Ends a task early. The tokens that it has used are paid for, unless the fault is not the caller's. */
export function stop(change: TaskChange, { text, ...why }: Stop, report?: Report): void {
  if (change.task.status.state === "working") {
    if (why.reason === "fault") writeOffTurn(change, report);
    else {
      endOpenCalls(change);
      change.add({ type: "step", entries: charge(change.task, "stopped", report) });
    }
  }
  setStatus(change, stoppedState[why.reason], text === undefined ? undefined : [{ text }], why);
}

export function cancelIfOpen(change: TaskChange): void {
  finishTurn(change);
  if (!isEnded(change.task.status.state)) stop(change, { reason: "canceled" });
}
