/**
 * What passes over a connector's socket. A frame is a line of JSON. One that carries a message of a module's run
 * has that on a second line, so that the connector can keep it and send it again without reading it.
 */
import { z } from "zod";
import type { Json, Part } from "@/lib/content";
import { skill } from "@/lib/contracts/agent-spec";
import { label } from "@/lib/contracts/fields";
import type { Answer, RunStart } from "../module/protocol";

/** The WebSocket subprotocol. Its number goes up when either side could no longer serve the other's last release. */
export const subprotocol = "berth-connect.1";

/** After any other code, a connector dials again. */
export const closeCodes = { done: 1000, again: 1012, refused: 1008 };

const modes = z.array(label).min(1).max(100);

/** What a connector runs: a module, or the way to an A2A server. */
export const code = z.object({
  kind: z.enum(["module", "server"]),
  source: label,
  version: label,
  profile: z.object({ skills: z.array(skill).max(100), inputModes: modes, outputModes: modes }),
});
export type Code = z.infer<typeof code>;

const status = z.object({
  code,
  loadError: z
    .string()
    .transform((text) => text.slice(0, 2000).replaceAll("\0", "").toWellFormed())
    .nullable(),
  isLeaving: z.boolean(),
});
export type Status = z.infer<typeof status>;

/** One call of `run`. `seq` is the task's event after which it began. */
const runId = { taskId: z.uuid(), seq: z.int().min(0) };
export type RunId = { taskId: string; seq: number };

export const maxTurns = 10_000;

export const fromConnector = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("hello"),
    /** The same on each socket of one process. */
    id: z.uuid(),
    host: label,
    turns: z.int().min(1).max(maxTurns),
    status,
    /** The tasks whose runs it has from earlier sockets. */
    taskIds: z.array(z.uuid()).max(maxTurns * 2),
  }),
  z.object({ type: z.literal("status"), status }),
  /** The second line is the run's message at this position, counted from 1. */
  z.object({ type: z.literal("message"), ...runId, position: z.int().min(1).max(1e9) }),
  /** The run is gone, and how it would have ended is not known. */
  z.object({ type: z.literal("crashed"), ...runId }),
  z.object({ type: z.literal("oversized"), ...runId }),
]);
export type FromConnector = z.infer<typeof fromConnector>;
export type Hello = Extract<FromConnector, { type: "hello" }>;

export interface Welcome {
  type: "welcome";
  agentName: string;
  leaseSeconds: number;
  drainSeconds: number;
  /** Of one message. */
  maxBytes: number;
}

export type ToConnector =
  | Welcome
  /** Starts the run or, if the connector has it, asks for its messages again. */
  | ({ type: "run"; start: RunStart } & RunId)
  | ({ type: "answer"; answer: Answer } & RunId)
  /** The turn is over, or no longer this connector's. */
  | { type: "stop"; taskId: string }
  /** A task has been stopped that an A2A server may still be working on. */
  | { type: "abandoned"; remoteTask: Json }
  /** To a connector that is leaving: it has no turn at this socket, and gets none. */
  | { type: "released" };

/** Calls that the connector itself makes in a run, beside the module's. Their ids are below zero. */
export type OwnCall =
  /** It is answered once all before it has been read. */
  | { method: "sync" }
  /** What goes with each request to an A2A server. */
  | { method: "headers" }
  | { method: "fetchFile"; file: Part };

export interface OwnReplies {
  sync: null;
  headers: Record<string, string>;
  fetchFile: Part;
}

/** Stands for the agent's URL in the memo of a task at an A2A server, whichever connector reaches it. */
export const localServer = "connected";
