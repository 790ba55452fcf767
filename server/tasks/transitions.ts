/** The state machine. Each function adds to a draft, and touches nothing else. */
import { randomUUID } from "node:crypto";
import type { Message, Part } from "@/lib/content";
import { isEnded, type TaskState } from "@/lib/task-state";
import { heldBy, type StepOutcome, type Usage } from "../billing/account";
import { chargeStep, estimateUsage, noUsage, refundTurn } from "../billing/pricing";
import type { Draft } from "./draft";
import type { StopReason } from "./events";
import type { Outcome } from "./runtime";
import type { Task } from "./task";
import { berthMetadataOf, receiptOf } from "./view";

export interface Stop {
  reason: StopReason;
  /** For the caller. */
  text?: string;
  /** For the owner. */
  cause?: string;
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

export function setStatus(draft: Draft, state: TaskState, parts?: Part[], stop?: Omit<Stop, "text">): void {
  const message = parts?.length ? agentMessage(parts) : undefined;
  draft.add({ type: "status", state, message, berth: berthMetadataOf(draft.task, state), ...stop });
}

/** How much more the caller's cap lets the task hold. */
export const roomUnderCap = (task: Task) =>
  task.maxCost === null ? Infinity : task.maxCost - receiptOf(task).costMicroUsd - heldBy(task.account);

function charge({ origin, account, turn, steps, stepBytes }: Task, outcome: StepOutcome, usage?: Usage) {
  const ref = { taskId: origin.id, turn, step: steps + 1 };
  return chargeStep(account, ref, usage ?? estimateUsage(account, stepBytes), outcome);
}

/** Charges for the step, and records how it ended. */
export function endStep(draft: Draft, outcome: Outcome, usage?: Usage): void {
  const { origin, inbox } = draft.task;
  // Behind a direct message nobody can name the task to answer it, so its question is its reply.
  if (outcome.type === "ask" && origin.hidden && !origin.parentId)
    outcome = { type: "complete", reply: outcome.question };
  // A task may not complete over an unread message, so that takes another step.
  if (outcome.type === "complete" && inbox.length > 0) {
    if (outcome.reply) setStatus(draft, "working", outcome.reply);
    outcome = { type: "continue" };
  }
  draft.add({ type: "step", outcome, entries: charge(draft.task, bookedAs[outcome.type], usage) });
}

/**
 * Ends the turn, if its last step has said how. From the moment that step is charged the turn is as
 * good as over, so everyone who is about to change a task calls this first.
 */
export function finishTurn(draft: Draft): void {
  const { outcome, inbox } = draft.task;
  switch (outcome?.type) {
    case "complete":
      return setStatus(draft, "completed", outcome.reply);
    case "ask":
      return setStatus(draft, inbox.length > 0 ? "submitted" : "input-required", outcome.question);
    case "await-approval":
      return setStatus(draft, "auth-required", [
        { text: "Waiting for the agent's owner to approve an action." },
      ]);
    case "reject":
      return setStatus(draft, "rejected", [{ text: outcome.reason }]);
    default:
  }
}

export function refund(draft: Draft, turn: number): void {
  const entries = refundTurn(draft.task.origin.id, turn, draft.task.account.entries);
  if (entries.length > 0) draft.add({ type: "refunded", entries });
}

/** Closes the running step for nothing, and gives back what the turn has cost so far. */
export function writeOffTurn(draft: Draft): void {
  draft.add({ type: "step", entries: charge(draft.task, "fault", noUsage) });
  refund(draft, draft.task.turn);
}

/** Ends a task early. The tokens that it has used are paid for, unless the fault is not the caller's. */
export function stop(draft: Draft, { reason, text, cause }: Stop, usage?: Usage): void {
  if (draft.task.status.state === "working") {
    if (reason === "fault") writeOffTurn(draft);
    else draft.add({ type: "step", entries: charge(draft.task, "stopped", usage) });
  }
  setStatus(draft, stoppedState[reason], text === undefined ? undefined : [{ text }], { reason, cause });
}

export function cancelIfOpen(draft: Draft): void {
  finishTurn(draft);
  if (!isEnded(draft.task.status.state)) stop(draft, { reason: "canceled" });
}
