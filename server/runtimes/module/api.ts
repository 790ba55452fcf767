/** `berth-a2a/module`: what an agent module is written against, the built-in ones included. */
import type { TranscriptEntry } from "../../tasks/runtime";
import type { AgentModule } from "./turn";

export { z } from "zod";
export { textOf } from "@/lib/content";
export { documentModes } from "../media-types";
export type { ModelCallSeen, ScriptedReply, TestSetup } from "./testing/stage";
export { testEveryCrash, testModule, type TestTask } from "./testing/test-task";
export type { Artifact, Json, JsonObject, Message, Part } from "@/lib/content";
export type { RuntimeEvent, TaskResult, TranscriptEntry } from "../../tasks/runtime";
export type {
  AgentModule,
  ModelCall,
  ModelReply,
  ModelRequest,
  ModuleEvent,
  OnceContext,
  Turn,
} from "./turn";

/** Another name for `TranscriptEntry`. */
export type Moment = TranscriptEntry;

/** Gives `run` the type of the options. A module's file exports the result as its default. */
export const defineModule = <Options = unknown>(module: AgentModule<Options>) => module;
