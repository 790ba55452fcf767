import type { Identity, Message } from "@/lib/content";
import type { TaskState } from "@/lib/task-state";
import type { Via } from "@/lib/via";
import type { AgentVersion } from "../agents/agent-version";
import type { Tx } from "../core/database";
import type { Files } from "../files/files";
import type { TaskChange } from "./change";
import type { LoggedEvent } from "./events";
import type { Conversation } from "./history";
import type { Approval, Meter } from "./runtime";
import type { Task } from "./task";
import type { Connection } from "./worker/seats";

/** Whose eyes a task is looked for with. A key does not see its hidden tasks; a workspace sees all of its own. */
export type Scope = { keyId: string } | { workspaceId: string };

/** Writes something more in the transaction that changes the task, such as a webhook or an audit row. */
export type ExtraWrite = (tx: Tx, changed: Task) => Promise<unknown>;

export interface SendRequest {
  keyId: string;
  agent: AgentVersion;
  message: Message;
  /** A2A by default. */
  via?: Via;
  /** Continues this task. */
  taskId?: string;
  contextId?: string;
  /** A first-generation caller's own task id: continues the task that has it, or makes one. */
  alias?: string;
  hidden?: boolean;
  conversation?: Conversation;
  acceptedOutputModes?: string[];
  maxCostMicroUsd?: number;
  idempotencyKey?: string;
  identity?: Identity;
  traceparent?: string;
  extraWrite?: ExtraWrite;
}

export interface TaskQuery {
  keyId: string;
  contextId?: string;
  state?: TaskState;
  /** Inclusive. */
  statusAfter?: Date;
  limit: number;
  cursor?: string;
  /** What the files that will be shown of a task come to. A page is bounded in bytes as well. */
  sizeOf?(task: Task): number;
}

export interface ErasureRequest {
  workspaceId: string;
  /** A context is named by any of its tasks. */
  of: { task: string } | { contextOf: string } | { customer: string };
  /** Writes the audit entry, in the transaction that makes the erasure certain. */
  record(tx: Tx, found: { tasks: number }): Promise<unknown>;
}

/** A task has grown to `seq`, here or on another replica. Notices from other replicas can be missed. */
export interface Notice {
  taskId: string;
  workspaceId: string;
  seq: number;
  /** Set when the change gave it this state. */
  state?: TaskState;
}

/** `local` is the change itself, if this process committed it. */
export type NoticeListener = (notice: Notice, local?: TaskChange) => void;

export interface Engine {
  /** Resolves once the message is committed, with the task as of that moment; for a retry, as of now. */
  send(request: SendRequest): Promise<{ task: Task; replayed: boolean }>;
  /** Takes an id, or in a key's scope an alias too. Foreign and missing throw the same `task-not-found`. */
  get(scope: Scope, id: string): Promise<Task>;
  /** The tasks that replied to a conversation with this digest, and that no send has gone on from. */
  findReplies(keyId: string, digest: string): AsyncIterable<Task>;
  /** The latest status first. */
  list(query: TaskQuery): Promise<{ tasks: Task[]; nextCursor: string | null; total: number }>;
  cancel(scope: Scope, id: string, extraWrite?: ExtraWrite): Promise<Task>;
  /** Cancels all that is open at an agent or in a workspace, and deletes the tasks of its keys. */
  deleteAll(where: { workspaceId: string; agentId?: string }): Promise<void>;
  /** Cancels what is running, and resolves once all that the tasks held is gone but for their amounts. */
  erase(request: ErasureRequest): Promise<void>;
  /** Throws `conflict` unless the task is waiting for a word on exactly this call. */
  decideApproval(workspaceId: string, id: string, approval: Approval, extraWrite?: ExtraWrite): Promise<Task>;
  /** For model calls that reach any replica while the task is in this turn. After it, `begin` throws TurnOver. */
  meter(task: Task, agent: AgentVersion, signal: AbortSignal): Meter;

  /** Every event after `task.seq`, once and in order, until the task ends or the signal aborts. */
  follow(task: Task, signal: AbortSignal): AsyncGenerator<LoggedEvent>;
  /** The task once its state passes the test. Throws the signal's reason if that aborts first. */
  until(task: Task, reached: (state: TaskState) => boolean, signal: AbortSignal): Promise<Task>;
  /** The task as it was at an event. */
  asOf(task: Task, seq: number): Promise<Task>;
  /** May return fewer than `limit` when the events are large. Empty only at the end of the log. */
  readLog(taskId: string, afterSeq: number, limit: number): Promise<LoggedEvent[]>;
  /** Tasks and events only refer to their large values. This loads them. */
  files: Pick<Files, "load" | "withContent" | "stream">;
  /** Returns the function that stops listening. */
  onNotice(listener: NoticeListener): () => void;

  /** Starts claiming turns, recovering lost ones and expiring old tasks. */
  startWorker(): void;
  /** Claims its agent's turns for a connector, in any role, until the function that it returns is called. */
  connect(connection: Connection): () => void;
  /** Takes over the turns that the connector has from earlier sockets, and names those that are left for a later call. */
  takeOver(connection: Connection): Promise<string[]>;
  runningTurns(): number;
  /** Starts no new step, hands each turn over, and recovers those whose step outlasts BERTH_DRAIN_SECONDS. */
  drain(): Promise<void>;
  close(): Promise<void>;
}
