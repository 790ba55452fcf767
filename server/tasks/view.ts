/** What a caller may see of a task and of its events. Everything else is the owner's. */
import type { Artifact, Message } from "@/lib/content";
import { isAtRest } from "@/lib/task-state";
import { addReceipts, receiptFor, type Receipt } from "../billing/account";
import type { BerthMetadata, LoggedEvent, RecoveryDecision } from "./events";
import type { TaskResult } from "./runtime";
import type { Status, Task } from "./task";

export const artifactsOf = (task: Pick<Task, "transcript">): Artifact[] =>
  task.transcript.filter((entry) => entry.kind === "artifact").map(({ artifact }) => artifact);

export const historyOf = (task: Task): Message[] => [
  ...task.transcript.filter((entry) => entry.kind === "message").map(({ message }) => message),
  ...task.inbox,
];

/** Whether the turn failed through no fault of the caller's, and so costs nothing. */
export const isWrittenOff = (task: Task, turn: number) =>
  task.account.entries.some((row) => row.turn === turn && row.outcome === "fault");

/** The task's tokens and cost, its children's included. */
export const receiptOf = (task: Task): Receipt =>
  addReceipts([
    receiptFor(task.account.entries),
    ...Object.values(task.children).flatMap(({ turn, receipt }) =>
      receipt && !isWrittenOff(task, turn) ? receipt : [],
    ),
  ]);

/** Whether the same turn is taken up again, with nothing lost. */
const goesOn = (decision: RecoveryDecision) => decision === "reattached" || decision === "resumed";

/** Undefined while there is nothing to say. */
export function berthMetadataOf(task: Task, state = task.status.state): BerthMetadata | undefined {
  const { recovery: decision } = task;
  if (!isAtRest(state) && !decision) return undefined;
  return {
    ...(isAtRest(state) && { receipt: receiptOf(task) }),
    ...(decision && { recovery: { recovered: true, mayBeIncomplete: !goesOn(decision), decision } }),
  };
}

export const resultOf = (task: Task): TaskResult => ({
  taskId: task.origin.id,
  state: task.status.state,
  statusParts: task.status.message?.parts ?? [],
  artifacts: artifactsOf(task),
});

export type Update =
  | { kind: "status"; status: Status; berth?: BerthMetadata }
  | { kind: "artifact"; artifact: Artifact; append: boolean; lastChunk: boolean };

/** Undefined for an event that callers do not see. */
export function updateOf({ at, event }: LoggedEvent): Update | undefined {
  switch (event.type) {
    case "claimed":
      return { kind: "status", status: { state: "working", at } };
    case "status":
      return {
        kind: "status",
        status: { state: event.state, at, message: event.message },
        berth: event.berth,
      };
    case "artifact":
      return {
        kind: "artifact",
        artifact: event.artifact,
        append: !!event.append,
        lastChunk: !!event.lastChunk,
      };
    default:
      return undefined;
  }
}
