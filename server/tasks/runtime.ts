/** The line between the engine and whatever does the work. A runtime knows no binding and no task table. */
import type { Artifact, Identity, Json, Message, Part } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { AgentVersion } from "../agents/agent-version";
import type { TokenCounts } from "../billing/account";
import type { ModelUse } from "../billing/provider-cost";
import type { Shortfall } from "./events";

export interface ToolCall {
  callId: string;
  tool: string;
  input: Json;
}

export interface ToolResult {
  output: Json;
  isError: boolean;
  /** Pictures and other files that came with the output, as bytes. */
  files?: Part[];
}

/** What a model thought before it spoke or called a tool. */
export interface Reasoning {
  /** Empty where the provider shows none of it. */
  text: string;
  /** What the provider needs in order to take it back, such as a signature. */
  providerData?: Json;
}

/** What a runtime writes down for its later steps and for the owner. Callers never see it. */
export type Note =
  | ({ kind: "tool-call"; providerData?: Json } & ToolCall)
  | ({ kind: "tool-result"; callId: string; tool: string } & ToolResult)
  | ({ kind: "reasoning" } & Reasoning)
  | { kind: "memo"; name: string; value: Json }
  /** What a module's `once` gave. */
  | { kind: "once"; name: string; value?: Json }
  /** What came of a module's model call, which `name` is the key of. */
  | { kind: "model-reply"; name: string; value: ModelResult }
  /** A module's `run` stopped to wait here, in this `step`, such as "2:1". `shown`: it had yielded something before. */
  | { kind: "wait"; name: string; step: string; shown: boolean };

export type ModelResult =
  | {
      text: string;
      /** `length`: the text was cut off at the limit on output tokens. */
      ending: "finished" | "length";
      usage: { inputTokens: number; outputTokens: number };
    }
  /** `refused`: for what it was asked. The message is then fit for the caller. */
  | { error: string; refused?: boolean };

/** How a metered call ended. One with an `error` is free, and one without `usage` is charged an estimate. */
export interface CallEnd {
  usage?: TokenCounts;
  /** Of all that the model wrote. */
  outputBytes: number;
  error?: string;
  /** Stored for good, in the commit that charges. */
  note?: Note;
}

/** Holds and charges for model calls beside a turn's steps. Any number may be under way. */
export interface Meter {
  /** Resolves once the money is held, with the function that ends the call. Throws Unpaid or LimitReached. */
  begin(
    call: ModelUse & { inputTokens: number; maxOutputTokens: number },
  ): Promise<(end: CallEnd) => Promise<void>>;
}

/** The owner's word on one tool call. */
export interface Approval {
  callId: string;
  approved: boolean;
  by: string;
  reason?: string;
}

/** One entry of a task's transcript. An artifact stands where its first chunk came. */
export type TranscriptEntry =
  | { kind: "message"; message: Message }
  | { kind: "artifact"; artifact: Artifact }
  | ({ kind: "approval" } & Approval)
  | Note;

/** Another task, as far as a runtime may know it. */
export interface TaskResult {
  taskId: string;
  state: TaskState;
  /** Its question, or the reason that it stopped. */
  statusParts: Part[];
  artifacts: Artifact[];
}

export interface Delegation {
  agentId: string;
  parts: Part[];
  /** Answers the question of this child, rather than starting a new one. */
  taskId?: string;
}

export type DelegationResult =
  | TaskResult
  | {
      error:
        | "unknown-agent"
        | "unknown-task"
        | "paused"
        | "too-large"
        | "too-deep"
        | "cycle"
        | "too-many-questions"
        | "unsupported-content";
      message: string;
    };

export interface StepInput {
  taskId: string;
  contextId: string;
  keyId: string;
  agent: AgentVersion;
  /** Both count from 1, and `step` starts again with each turn. */
  turn: number;
  step: number;
  /** The task so far, ending with `messages`. */
  transcript: readonly TranscriptEntry[];
  /** The caller's messages that no finished step has seen. Empty after `continue`, an approval or a reattachment. */
  messages: readonly Message[];
  /** Empty when the caller takes anything. */
  acceptedOutputModes: readonly string[];
  identity: Identity | null;
  /** Transcripts of the context's earlier tasks, oldest first, within BERTH_CONTEXT_CHARS. */
  earlierTasks(): Promise<(readonly TranscriptEntry[])[]>;
  /** Those of the tasks named in `referenceTaskIds` that belong to the same key. */
  referencedTasks(): Promise<TaskResult[]>;
  /**
   * Runs a child task until it ends or asks something. Call it for one child at a time. A call with the
   * `callId` of an earlier one gets the same child. Unless it `staysPut`, the step may be handed over while it waits.
   */
  delegate(
    delegation: Delegation,
    callId: string,
    options?: { staysPut: boolean },
  ): Promise<DelegationResult>;
  meter: Meter;
  /** Ends the turn as if the step had thrown this, for work that goes on beside its generator. */
  abort(error: unknown): void;
}

/** How a step ends. The engine charges for the step as soon as it hears this. */
export type Outcome =
  | { type: "continue" }
  | { type: "complete"; reply?: Part[] }
  | { type: "ask"; question: Part[] }
  | { type: "await-approval"; call: ToolCall }
  /** Another step follows at `until` (ISO 8601), or when a message comes. Until then the turn has no worker. */
  | { type: "sleep"; until: string }
  | { type: "reject"; reason: string };

export type RuntimeEvent =
  /**
   * Streams into the step's text artifact, or into the one named. Deltas are joined before they are stored.
   * With `append`, it adds to what an earlier step put there.
   */
  | { type: "text"; text: string; artifact?: { artifactId: string; name?: string }; append?: boolean }
  /** Adds an artifact, replaces the one with its id, or with `append` adds to it. */
  | {
      type: "artifact";
      artifact: Omit<Artifact, "artifactId"> & { artifactId?: string };
      append?: boolean;
      lastChunk?: boolean;
    }
  /** A status message while the work goes on. */
  | { type: "progress"; parts: Part[] }
  /**
   * Before the outcome, a note is stored with the next write, and goes if the step is voided. With `durable`
   * or after the outcome, it is stored before the runtime goes on, and stays. `reattachable` says that the
   * work now lives elsewhere: after a crash the step is run again to find it, rather than failed, until a durable
   * note sets it to false. `input`
   * says that it holds what the caller sent, which the runtime has counted against the limit on input.
   */
  | { type: "note"; note: Note; durable?: boolean; reattachable?: boolean; input?: boolean }
  /** Another worker could go on from here with nothing done twice. On a replica that is draining, one does. */
  | { type: "checkpoint" }
  /** Comes before any tokens are used. The runtime goes on only once the money for them is held. */
  | { type: "reserve"; inputTokens: number; call?: ModelUse }
  /** Without it, a step that reserved is charged an estimate. */
  | ({ type: "usage" } & TokenCounts)
  | Outcome;

export interface Runtime {
  /**
   * Runs one step. Ending without an outcome means `complete`; throwing fails the task, for free.
   * Only notes may follow the outcome, and only after `continue`: that is where tools run.
   */
  step(input: StepInput, signal: AbortSignal): AsyncIterable<RuntimeEvent>;
  /** Throws a BerthError if the agent cannot take these parts, or can give none of these output modes. */
  admit(agent: AgentVersion, parts: readonly Part[], acceptedOutputModes: readonly string[]): void;
  /** Hears, at most once and on any replica, that a task was stopped from outside. Large entries are left out. */
  abandon(agent: AgentVersion, transcript: readonly TranscriptEntry[]): Promise<void>;
}

/** Thrown by a runtime at a limit of the agent's own. The task fails with this message, and pays for its tokens. */
export class LimitReached extends Error {}

/** The money for a model call could not be held. */
export class Unpaid extends Error {
  constructor(readonly shortfall: Shortfall) {
    super(`The ${shortfall.limit} is too small.`);
  }
}
