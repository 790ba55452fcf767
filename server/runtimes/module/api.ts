/** `berth-a2a/module`: what an agent module is written against, the built-in ones included. */
import type { z } from "zod";
import type { Part } from "@/lib/content";
import type { RuntimeEvent, StepInput, TranscriptEntry } from "../../tasks/runtime";

export { z } from "zod";
export { textOf } from "@/lib/content";
export { documentModes } from "../media-types";
export type { Artifact, Json, JsonObject, Message, Part } from "@/lib/content";
export type { RuntimeEvent, TaskResult, TranscriptEntry } from "../../tasks/runtime";

/** Another name for `TranscriptEntry`. */
export type Moment = TranscriptEntry;

export interface Turn<Options> extends Omit<StepInput, "agent"> {
  /** The parts of `messages`: what the caller has sent since the module last ran. */
  parts: readonly Part[];
  /** The agent's options, as the module's own schema parsed them. */
  options: Options;
  /** Aborts when the task is canceled or runs out of time. */
  signal: AbortSignal;
  /** Whether the caller takes output of this media type. */
  accepts(mediaType: string): boolean;
  /** A file's bytes, sent or fetched. If they cannot be had, the task is rejected with the reason. */
  readBytes(file: Part): Promise<Uint8Array>;
  /** The text of a text, Word, Excel or PDF file, with `\n` for line ends. One that cannot be read rejects the task. */
  readText(file: Part): Promise<string>;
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
  /** Returning completes the task. Throwing fails it, free of charge, and only the owner sees why. */
  run(turn: Turn<Options>): AsyncIterable<RuntimeEvent> | Iterable<RuntimeEvent>;
}

/** Gives `run` the type of the options. A module's file exports the result as its default. */
export const defineModule = <Options = unknown>(module: AgentModule<Options>) => module;
