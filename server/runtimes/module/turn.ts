/** What a module's `run` is given, and what it may yield. An author's editor shows these comments. */
import type { z } from "zod";
import type { Identity, Json, Message, Part } from "@/lib/content";
import type { reasoningEfforts } from "@/lib/contracts/agent-spec";
import type {
  Approval,
  Delegation,
  DelegationResult,
  RuntimeEvent,
  TaskResult,
  TranscriptEntry,
} from "../../tasks/runtime";

/** A `Date`, an ISO 8601 time with its zone, or milliseconds since 1970. */
export type Time = Date | string | number;

export type Duration = Partial<Record<"days" | "hours" | "minutes" | "seconds", number>>;

export type ModuleEvent =
  | RuntimeEvent
  /**
   * Waits with no worker until then, or until a message comes. `run` is then called again, and passes a sleep
   * with the same `until`. So take the time from `once`, or use `turn.sleep`.
   */
  | { type: "sleep"; until: Time };

/** A value as it comes back from JSON: a `Date` is then a string. */
export type Stored<Value> = Value extends Json | undefined | void
  ? Value
  : Value extends { toJSON(): infer Form }
    ? Form
    : Value extends object
      ? { [Key in keyof Value]: Stored<Value[Key]> }
      : Value;

export interface OnceContext {
  /** A UUID that is the same on every try of this name in this task. Give it to the service that you call. */
  idempotencyKey: string;
  signal: AbortSignal;
}

export interface ModelSettings {
  /** One of the agent's `models`. The first by default. */
  model?: string;
  /** The system prompt. */
  instructions?: string;
  temperature?: number;
  reasoningEffort?: (typeof reasoningEfforts)[number];
  /** What the money is held for. The agent's own `maxOutputTokens` is the default, and the most. */
  maxOutputTokens?: number;
}

export interface ModelRequest<Data = undefined> extends ModelSettings {
  /** The user's message. Parts may be the caller's files, which are read as for a model agent. */
  prompt?: string | readonly Part[];
  /** A conversation that comes before the prompt. */
  messages?: readonly { role: "user" | "assistant"; content: string | readonly Part[] }[];
  /** Asks for JSON, and gives it parsed as `data`. Such a reply is not streamed. */
  schema?: z.ZodType<Data>;
  /** The call is known by this rather than by its content. Give one if the prompt holds the time, say. */
  name?: string;
}

export interface ModelReply<Data = undefined> {
  text: string;
  /** The answer, as the request's `schema` parsed it. */
  data: Data;
  /** `length`: the text was cut off at `maxOutputTokens`. */
  ending: "finished" | "length";
  usage: { inputTokens: number; outputTokens: number };
}

/** `await` it for the reply, or `yield*` it to stream the text to the caller as well. Nothing is sent before. */
export interface ModelCall<Data = undefined>
  extends PromiseLike<ModelReply<Data>>, AsyncIterable<{ type: "text"; text: string }, ModelReply<Data>> {}

/**
 * `run` is called again from the top after each wait, and after a crash where the agent has `onCrash: "resume"`.
 * `once`, `model`, `delegate`, `approve`, `ask` and `sleep` then give what they gave before, and what was
 * yielded before the wait is not shown again.
 */
export interface Turn<Options = unknown> {
  /** The parts of the task's first message. They are the same on every call of `run`. */
  request: readonly Part[];
  /** What the caller has sent since `run` was last called. It is empty after an approval or a full sleep. */
  messages: readonly Message[];
  /** The parts of `messages`. */
  parts: readonly Part[];
  /** The whole task so far: messages, artifacts, approvals and notes. */
  transcript: readonly TranscriptEntry[];
  /** The agent's options, as the module's own schema parsed them. */
  options: Options;
  /** Aborts when the task is canceled or runs out of time. */
  signal: AbortSignal;
  /** The verified end user. */
  identity: Identity | null;
  /** Empty when the caller takes anything. */
  acceptedOutputModes: readonly string[];
  taskId: string;
  contextId: string;
  keyId: string;
  /** Both count from 1. `step` counts the calls of `run` that have ended in this turn. */
  turn: number;
  step: number;

  /**
   * Runs `fn`, and stores its result as JSON before it returns. From then on the name gives that result, for the
   * whole task, so in a loop put the index in the name. If `fn` throws, nothing is stored.
   *
   * If the process dies inside `fn`, or before the result is stored, `fn` runs again with the same `idempotencyKey`.
   *
   * @example
   * const id = await turn.once("charge", ({ idempotencyKey }) => charge(order, idempotencyKey));
   */
  once<Result>(name: string, fn: (context: OnceContext) => Result): Promise<Stored<Awaited<Result>>>;
  /**
   * Calls one of the agent's `models`, at the agent's token prices. A call that has finished is never paid for again.
   * A failure is free, and throws. If the caller's budget or cap does not cover the call, the task stops.
   *
   * @example
   * const { text } = yield* turn.model({ instructions: "Be brief.", prompt: turn.request });
   * const { data } = await turn.model({ prompt: text, schema: z.object({ urgent: z.boolean() }) });
   */
  model<Data = undefined>(request: string | ModelRequest<Data>): ModelCall<Data>;
  /**
   * Pauses as `auth-required` until the agent's owner decides. The decision covers exactly this `input`.
   *
   * @example
   * const { approved, reason } = await turn.approve("refund", { order, amount });
   */
  approve(action: string, input?: Json): Promise<Omit<Approval, "callId">>;
  /** Pauses as `input-required`, and gives the parts of the caller's answer. */
  ask(question: string | Part[]): Promise<Part[]>;
  /**
   * Waits for up to a year, with no worker. A message ends the wait early: its parts are the result, which is
   * otherwise empty. A duration counts from the first time that `run` comes here.
   *
   * @example
   * await turn.sleep({ days: 3 });
   */
  sleep(until: Duration | Date): Promise<Part[]>;
  /** Runs another agent of the workspace as a child task, until it ends or asks. Call one at a time. */
  delegate(delegation: Delegation): Promise<DelegationResult>;

  /** Whether the caller takes output of this media type. */
  accepts(mediaType: string): boolean;
  /** A file's bytes, sent or fetched. If they cannot be had, the task is rejected with the reason. */
  readBytes(file: Part): Promise<Uint8Array>;
  /** The text of a text, Word, Excel or PDF file, with `\n` for line ends. One that cannot be read rejects the task. */
  readText(file: Part): Promise<string>;
  /** Transcripts of the context's earlier tasks, oldest first, within BERTH_CONTEXT_CHARS. */
  earlierTasks(): Promise<(readonly TranscriptEntry[])[]>;
  /** Those of the tasks named in `referenceTaskIds` that belong to the same key. */
  referencedTasks(): Promise<TaskResult[]>;
}

export interface AgentModule<Options = unknown> {
  description: string;
  /** Listed in the Card of an agent that names no skills of its own. */
  skills?: { id: string; name: string; description?: string; tags?: string[]; examples?: string[] }[];
  /** Media types, which may have wildcards. Both are `text/*` and `application/json` by default. See `documentModes`. */
  inputModes?: string[];
  outputModes?: string[];
  /** A zod object: what an owner may set for each agent. */
  options?: z.ZodType<Options>;
  /**
   * A generator of events, or an async function that returns the answer. Returning completes the task.
   * Throwing fails it, free of charge, and only the owner sees why.
   */
  run(turn: Turn<Options>): AsyncIterable<ModuleEvent> | Iterable<ModuleEvent> | Promise<string | void>;
}
