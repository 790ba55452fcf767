import type { Identity, Message } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Via } from "@/lib/via";
import { openAccount, type Account, type Hold, type Receipt } from "../billing/account";
import type { RecoveryDecision, Shortfall, StopReason } from "./events";
import type { TranscriptEntry, Outcome, ToolCall } from "./runtime";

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
  via: Via;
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
  /** Each call that has started or answered it. */
  callIds?: string[];
  receipt?: Receipt;
}

/** What the log adds up to. A snapshot is this, as JSON. */
export interface Progress {
  seq: number;
  status: Status;
  transcript: TranscriptEntry[];
  /** What the transcript would be if the running step were voided. */
  beforeStep: TranscriptEntry[];
  /** What came before the task, where its caller sent that. */
  history: Message[] | null;
  /** Messages that no step has read yet. */
  inbox: Message[];
  /** How many of the transcript's last messages have been read by no finished step. */
  newMessages: number;
  /** How many messages the caller has sent. */
  received: number;
  acceptedOutputModes: string[];
  identity: Identity | null;
  traceparent: string | null;
  ancestors: string[];
  /** Its context was made for it, so no task can have come before it there. */
  opensContext: boolean;

  version: number;
  turn: number;
  /** How many of this turn's steps are over. */
  steps: number;
  /** How the turn's last step ended. */
  outcome: Outcome | null;
  /** The bytes of the running step's artifacts, and of all artifacts and notes. */
  stepBytes: number;
  outputBytes: number;
  awaitedCall: ToolCall | null;
  /** No step has ended since it last paused. */
  wasPaused: boolean;

  /** The event by which its worker took it. A working task without one waits for a worker, until `notBefore` at least. */
  claim: { seq: number; at: string } | null;
  notBefore: string | null;
  /** It waits of its own accord, so a message ends the wait. */
  asleep: boolean;
  /**
   * The latest call of a runtime: the event after which it began, and how long the transcript was then.
   * `position` is the last of a connector's messages that the log has.
   */
  run: { seq: number; entries: number; position: number };
  /** How long the turn ran on the workers that handed it over. */
  ranMs: number;
  /** How many workers it has lost since a step, a `once` or a model call last ended. */
  attempts: number;
  reattachable: boolean;
  recovery: RecoveryDecision | null;

  account: Account;
  /** What the latest model call held, which is all there is to go by for the next. */
  lastHold: Hold | null;
  maxCost: number | null;
  children: Record<string, Child>;
  unsettled: boolean;
  stop: { reason: StopReason; cause?: string; shortfall?: Shortfall } | null;
}

export interface Task extends Progress {
  origin: TaskOrigin;
}

/** A task before its first event. Snapshots leave these values out, so they are a part of the stored format. */
export const blankTask = (origin: TaskOrigin): Task => ({
  origin,
  seq: 0,
  status: { state: "submitted", at: origin.createdAt },
  transcript: [],
  beforeStep: [],
  history: null,
  inbox: [],
  newMessages: 0,
  received: 0,
  acceptedOutputModes: [],
  identity: null,
  traceparent: null,
  ancestors: [],
  opensContext: false,
  version: 0,
  turn: 0,
  steps: 0,
  outcome: null,
  stepBytes: 0,
  outputBytes: 0,
  awaitedCall: null,
  wasPaused: false,
  claim: null,
  notBefore: null,
  asleep: false,
  run: { seq: 0, entries: 0, position: 0 },
  ranMs: 0,
  attempts: 0,
  reattachable: false,
  recovery: null,
  account: openAccount(0),
  lastHold: null,
  maxCost: null,
  children: {},
  unsettled: false,
  stop: null,
});

/** Whether its worker itself has a metered call under way, which no other worker could finish. */
export const isCallingModel = ({ account }: Task) =>
  Object.values(account.calls ?? {}).some(({ leased }) => leased);
