/**
 * What passes between a module's `run` and the server. It is all JSON, and in order, so the two may be in
 * different processes. run-module.ts is the author's side, and serve-run.ts the server's.
 */
import type { JsonObject, Message, Part } from "@/lib/content";
import type { Delegation, ModelResult, RuntimeEvent, StepInput } from "../../tasks/runtime";
import type { ModelSettings } from "./turn";

/** One call of `run`, which is one step. */
export interface RunStart extends Pick<
  StepInput,
  | "taskId"
  | "contextId"
  | "keyId"
  | "turn"
  | "step"
  | "transcript"
  | "messages"
  | "acceptedOutputModes"
  | "identity"
> {
  /** As the owner saved them. */
  options: JsonObject;
}

export interface ModelAsk extends ModelSettings {
  messages: Pick<Message, "role" | "parts">[];
  outputSchema?: JsonObject;
}

/** Each is safe to make again. */
export type Call =
  /** An event that must be stored before the module goes on. */
  | { method: "emit"; event: RuntimeEvent }
  /** `key` names the call for the whole task. With `stream`, its text comes ahead of the reply too. */
  | { method: "model"; key: string; request: ModelAsk; stream: boolean }
  | { method: "delegate"; key: string; delegation: Delegation }
  | { method: "readBytes" | "readText"; file: Part }
  | { method: "earlierTasks" | "referencedTasks" };

export interface Replies {
  emit: null;
  model: ModelResult;
  delegate: Awaited<ReturnType<StepInput["delegate"]>>;
  /** Base64 */
  readBytes: string;
  readText: string;
  earlierTasks: Awaited<ReturnType<StepInput["earlierTasks"]>>;
  referencedTasks: Awaited<ReturnType<StepInput["referencedTasks"]>>;
}

/** From the author's side. The last is `end` or `error`. */
export type RunMessage =
  | { type: "event"; event: RuntimeEvent }
  | { type: "call"; id: number; call: Call }
  | { type: "end" }
  | { type: "error"; message: string };

/** From the server, to the call with that id: any number of `text`, and then one of the others. */
export type Answer =
  | { type: "text"; id: number; text: string }
  | { type: "reply"; id: number; value: unknown }
  /** `rejects`: the caller's content is at fault, so the task is rejected unless the module catches it. */
  | { type: "failure"; id: number; message: string; rejects: boolean };

export interface Run<Sent = RunMessage> {
  /** The module goes on when the next is asked for. */
  messages: AsyncIterable<Sent>;
  receive(answer: Answer): void;
}

export const startOf = (input: Omit<RunStart, "options">, options: JsonObject = {}): RunStart => ({
  taskId: input.taskId,
  contextId: input.contextId,
  keyId: input.keyId,
  turn: input.turn,
  step: input.step,
  transcript: input.transcript,
  messages: input.messages,
  acceptedOutputModes: input.acceptedOutputModes,
  identity: input.identity,
  options,
});
