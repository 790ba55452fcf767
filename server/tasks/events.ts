/** The stored form of a task. Whatever is added here must stay readable for good. */
import type { Artifact, Identity, Message } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Entry, Hold, Receipt } from "../billing/account";
import type { Approval, Note, Outcome } from "./runtime";

/** Why a task was stopped. Only after a `fault` is the turn refunded. */
export type StopReason = "canceled" | "unpaid" | "limit" | "expired" | "fault";

/** `requeued`: the turn was lost, and an unread message gets its own. `reattached`: the work lives elsewhere. */
export type RecoveryDecision = "finished" | "failed" | "requeued" | "reattached";

/** What callers see under `metadata.berth`. */
export interface BerthMetadata {
  receipt?: Receipt;
  recovery?: { recovered: true; mayBeIncomplete: boolean; decision: RecoveryDecision };
}

export type TaskEvent =
  /** `ancestors` are the agents that delegated down to this task, from the top. */
  | { type: "opened"; price: number; version: number; ancestors?: string[] }
  | {
      type: "message";
      message: Message;
      acceptedOutputModes?: string[];
      maxCost?: number;
      identity?: Identity;
      traceparent?: string;
    }
  /** A worker begins a turn on this version of the agent, and reads the unread messages. */
  | { type: "claimed"; version: number }
  /** A later step of the turn reads the first `count` unread messages. */
  | { type: "read"; count: number }
  | { type: "held"; hold: Hold }
  | { type: "artifact"; artifact: Artifact; append?: true; lastChunk?: true }
  | { type: "note"; note: Note; reattachable?: true }
  /** A step is over and paid for. It has no outcome if it was cut short. */
  | { type: "step"; outcome?: Outcome; entries: Entry[] }
  | { type: "refunded"; entries: Entry[] }
  | { type: "approval"; approval: Approval }
  /** A child is about to be started or answered, or (with `receipt`) has run up this much. */
  | { type: "child"; childId: string; agentId: string; receipt?: Receipt }
  /** After a stop: every child has been canceled, and refunded where due. */
  | { type: "settled" }
  | { type: "recovered"; decision: RecoveryDecision }
  /** `cause` is for the owner alone. */
  | {
      type: "status";
      state: TaskState;
      message?: Message;
      berth?: BerthMetadata;
      reason?: StopReason;
      cause?: string;
    };

export interface LoggedEvent {
  seq: number;
  /** ISO 8601 */
  at: string;
  event: TaskEvent;
}
