import { appendChunk, type Artifact, type Message } from "@/lib/content";
import type { Identity } from "@/lib/content";
import { isEnded, type TaskState } from "@/lib/task-state";
import { openAccount, released, withEntries, withHold, type Account, type Receipt } from "../billing/account";
import type { LoggedEvent, RecoveryDecision, StopReason, TaskEvent } from "./events";
import type { Moment, Outcome, ToolCall } from "./runtime";

/** What is fixed when a task is made. */
export interface TaskOrigin {
  id: string;
  workspaceId: string;
  agentId: string;
  keyId: string;
  contextId: string;
  alias: string | null;
  parentId: string | null;
  hidden: boolean;
  createdAt: string;
}

export interface Status {
  state: TaskState;
  at: string;
  message?: Message;
}

export interface Child {
  agentId: string;
  /** The parent's turn that last called it. */
  turn: number;
  receipt?: Receipt;
}

/** What the log adds up to. A snapshot is this, as JSON. */
export interface Progress {
  seq: number;
  status: Status;
  transcript: Moment[];
  /** Messages that no step has read yet. */
  inbox: Message[];
  /** How many messages the caller has sent. */
  received: number;
  acceptedOutputModes: string[];
  identity: Identity | null;
  traceparent: string | null;
  ancestors: string[];

  version: number;
  turn: number;
  /** How many of this turn's steps are over. */
  steps: number;
  /** How the turn's last step ended. */
  outcome: Outcome | null;
  /** The bytes of output since the last step, and in all. */
  stepBytes: number;
  outputBytes: number;
  reattachable: boolean;
  awaitedCall: ToolCall | null;

  account: Account;
  maxCost: number | null;
  children: Record<string, Child>;
  unsettled: boolean;
  stop: { reason: StopReason; cause?: string } | null;
  recovery: RecoveryDecision | null;
}

export interface Task extends Progress {
  origin: TaskOrigin;
}

/** A task before its first event. */
export const blankTask = (origin: TaskOrigin): Task => ({
  origin,
  seq: 0,
  status: { state: "submitted", at: origin.createdAt },
  transcript: [],
  inbox: [],
  received: 0,
  acceptedOutputModes: [],
  identity: null,
  traceparent: null,
  ancestors: [],
  version: 0,
  turn: 0,
  steps: 0,
  outcome: null,
  stepBytes: 0,
  outputBytes: 0,
  reattachable: false,
  awaitedCall: null,
  account: openAccount(0),
  maxCost: null,
  children: {},
  unsettled: false,
  stop: null,
  recovery: null,
});

type EventOf<Type> = Extract<TaskEvent, { type: Type }>;

const read = (task: Task, count: number) => ({
  transcript: [
    ...task.transcript,
    ...task.inbox.slice(0, count).map((message) => ({ kind: "message", message }) as const),
  ],
  inbox: task.inbox.slice(count),
});

const sizeOf = ({ parts }: Artifact) =>
  parts.reduce((sum, part) => sum + Buffer.byteLength(part.text ?? JSON.stringify(part)), 0);

function withArtifact(task: Task, { artifact, append }: EventOf<"artifact">): Partial<Progress> {
  const index = task.transcript.findLastIndex(
    (moment) => moment.kind === "artifact" && moment.artifact.artifactId === artifact.artifactId,
  );
  const earlier = task.transcript[index];
  const transcript =
    earlier?.kind === "artifact"
      ? task.transcript.with(index, {
          ...earlier,
          artifact: append ? appendChunk(earlier.artifact, artifact) : artifact,
        })
      : [...task.transcript, { kind: "artifact", artifact } as const];
  const bytes = sizeOf(artifact);
  return { transcript, stepBytes: task.stepBytes + bytes, outputBytes: task.outputBytes + bytes };
}

function withStatus(
  task: Task,
  { state, message, reason, cause }: EventOf<"status">,
  at: string,
): Partial<Progress> {
  const status = { state, at, message };
  // Progress reports come and go; they are no part of the conversation.
  if (state === "working") return { status };
  return {
    status,
    transcript: message ? [...task.transcript, { kind: "message", message }] : task.transcript,
    outcome: null,
    reattachable: task.reattachable && state === "submitted",
    awaitedCall:
      state === "auth-required" && task.outcome?.type === "await-approval" ? task.outcome.call : null,
    account: isEnded(state) ? released(task.account) : task.account,
    unsettled: isEnded(state) && Object.keys(task.children).length > 0,
    stop: reason ? { reason, cause } : null,
  };
}

function changesBy(task: Task, event: TaskEvent, at: string): Partial<Progress> {
  switch (event.type) {
    case "opened":
      return { account: openAccount(event.price), version: event.version, ancestors: event.ancestors ?? [] };
    case "message":
      return {
        inbox: [...task.inbox, event.message],
        received: task.received + 1,
        acceptedOutputModes: event.acceptedOutputModes ?? task.acceptedOutputModes,
        maxCost: event.maxCost ?? task.maxCost,
        identity: event.identity ?? task.identity,
        traceparent: event.traceparent ?? null,
      };
    case "claimed":
      return {
        ...read(task, task.inbox.length),
        status: { state: "working", at },
        version: event.version,
        turn: task.turn + 1,
        steps: 0,
      };
    case "read":
      return read(task, event.count);
    case "held":
      return { account: withHold(task.account, event.hold), stepBytes: 0 };
    case "artifact":
      return withArtifact(task, event);
    case "note":
      return {
        transcript: [...task.transcript, event.note],
        reattachable: task.reattachable || !!event.reattachable,
      };
    case "step":
      return {
        account: withEntries(task.account, event.entries),
        steps: task.steps + 1,
        outcome: event.outcome ?? null,
      };
    case "refunded":
      return { account: withEntries(task.account, event.entries) };
    case "approval":
      return { transcript: [...task.transcript, { kind: "approval", ...event.approval }] };
    case "child": {
      const earlier = task.children[event.childId];
      const turn = event.receipt && earlier ? earlier.turn : task.turn;
      const child = { agentId: event.agentId, turn, receipt: event.receipt ?? earlier?.receipt };
      return { children: { ...task.children, [event.childId]: child } };
    }
    case "settled":
      return { unsettled: false };
    case "recovered":
      return { recovery: event.decision };
    case "status":
      return withStatus(task, event, at);
  }
}

/** The one place that says what an event means. It leaves `task` as it was. */
export const apply = (task: Task, { seq, at, event }: LoggedEvent): Task => ({
  ...task,
  ...changesBy(task, event, at),
  seq,
});
