/**
 * The stored form of a task. Whatever is added here must stay readable for good. A large value in an event, and so
 * in a folded task, is absent whatever its type says: files/refs.ts has what stands in its place.
 */
import type { Artifact, Identity, Message } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Hold, LedgerRow, Receipt } from "../billing/account";
import type { Approval, Note, Outcome } from "./runtime";

/** Why a task was stopped. Only after a `fault` is the turn refunded. */
export type StopReason = "canceled" | "unpaid" | "limit" | "expired" | "fault";

/** What stopped a task as `unpaid`, and what the task would have cost in all with the step that it could not hold. */
export interface Shortfall {
  limit: "budget" | "cap";
  needed: number;
  /** Whose budget it was, and when a monthly one renews. 0.1.0 knew only a key's, for life. */
  owner?: "key" | "customer";
  renewsAt?: string;
}

/**
 * `requeued`: the turn was lost, and an unread message gets its own. `reattached`: the work lives elsewhere.
 * `resumed`: the turn goes on from its last paid step.
 */
export type RecoveryDecision = "finished" | "failed" | "requeued" | "reattached" | "resumed";

/** What callers see under `metadata.berth`. */
export interface BerthMetadata {
  receipt?: Receipt;
  recovery?: { recovered: true; mayBeIncomplete: boolean; decision: RecoveryDecision };
}

/** Raised, here and in the database's `stored_format()`, when older replicas could no longer fold a log rightly. */
export const storedFormat = 2;

/** The connector that does a turn's work, and the socket over which its worker reaches it. */
export interface Holder {
  connectorId: string;
  connectionId: string;
}

export type TaskEvent =
  /** `ancestors` are the agents that delegated down to this task, from the top. */
  | { type: "opened"; price: number; version: number; ancestors?: string[]; opensContext?: true }
  | {
      type: "message";
      message: Message;
      /** What its caller says came before the task. */
      history?: Message[];
      acceptedOutputModes?: string[];
      maxCost?: number;
      identity?: Identity;
      traceparent?: string;
    }
  /**
   * A worker takes the task. If that was `submitted`, a turn begins on this version of the agent, and reads
   * the unread messages. If it was `working`, its turn goes on. If it had a worker, this one takes a connector's run over.
   */
  | { type: "claimed"; version: number; holder?: Holder }
  /** The log has what a connector's run has said, up to this one of its messages. */
  | { type: "relayed"; position: number }
  /** The turn waits for another worker: at once after a hand-over, and until `notBefore` after a recovery or in a sleep. */
  | { type: "queued"; notBefore?: string; sleep?: true }
  /** A later step of the turn reads the first `count` unread messages. */
  | { type: "read"; count: number }
  /** A model call begins: the step's own, or with `call` a metered one. */
  | { type: "held"; hold: Hold; call?: { callId: string; model: string; leased?: true } }
  /** A metered call is over and paid for. With an `error` it is free. */
  | { type: "charged"; callId: string; entries: LedgerRow[]; error?: string }
  | { type: "artifact"; artifact: Artifact; append?: true; lastChunk?: true }
  | { type: "note"; note: Note; durable?: true; reattachable?: boolean; input?: true }
  /** The running step is taken back, to be run again. Only its durable notes stay, and the row of its model call. */
  | { type: "voided"; entries?: LedgerRow[] }
  /** A step is over and paid for. It has no outcome if it was cut short. */
  | { type: "step"; outcome?: Outcome; entries: LedgerRow[] }
  | { type: "refunded"; entries: LedgerRow[] }
  | { type: "approval"; approval: Approval }
  /** A child is about to be started or answered, or (with `receipt`) has run up this much. */
  | { type: "child"; childId: string; agentId: string; callId?: string; receipt?: Receipt }
  /** After a stop: every child has been canceled, and refunded where due. */
  | { type: "settled" }
  | { type: "recovered"; decision: RecoveryDecision; attempt?: number }
  /** `cause` is for the owner alone. */
  | {
      type: "status";
      state: TaskState;
      message?: Message;
      berth?: BerthMetadata;
      reason?: StopReason;
      cause?: string;
      shortfall?: Shortfall;
    };

export interface LoggedEvent {
  seq: number;
  /** ISO 8601 */
  at: string;
  event: TaskEvent;
}
