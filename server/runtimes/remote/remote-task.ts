import { z } from "zod";
import { withoutUndefined } from "@/lib/json";
import type { TranscriptEntry, RuntimeEvent } from "../../tasks/runtime";
import { versions } from "./choose-interface";

/** How a task is tied to the remote agent's. It is stored as a memo, and the latest one holds. */
const remoteTask = z.object({
  /** A fingerprint of the agent's URL, which may hold a token. Ids mean nothing at another URL. */
  remote: z.string(),
  version: z.enum(versions),
  /** Null after a direct message. */
  taskId: z.string().nullable(),
  contextId: z.string().nullable(),
  /** How many of the caller's messages have been passed on. */
  sent: z.number(),
  phase: z.enum(["running", "asking", "ended"]),
  /** A fingerprint of the endpoint that the task was sent to. */
  endpoint: z.string().optional(),
  /** A fingerprint of the artifacts as they were before the latest message. */
  artifactsBefore: z.string().optional(),
  /** While it is not known whether an answer has arrived: what `sent` was before it. */
  sentBefore: z.number().optional(),
  /** Messages have come that may be pieces of the answer. They are not stored. */
  hasSpoken: z.boolean().optional(),
  /** False while asking for the task would not find its work. */
  findable: z.boolean().optional(),
});

export type RemoteTask = z.infer<typeof remoteTask>;

const name = "remote-task";

export const remoteTasksIn = (transcript: readonly TranscriptEntry[]): RemoteTask[] =>
  transcript.flatMap((entry) =>
    entry.kind === "memo" && entry.name === name ? [remoteTask.parse(entry.value)] : [],
  );

export const findRemoteTask = (
  transcript: readonly TranscriptEntry[],
  remote: string,
): RemoteTask | undefined => remoteTasksIn(transcript).findLast((each) => each.remote === remote);

/** Once a running task's id is stored, and its server will tell of it, a crash loses nothing. */
export const storeRemoteTask = (value: RemoteTask): RuntimeEvent => ({
  type: "note",
  note: { kind: "memo", name, value: withoutUndefined(value) },
  durable: value.phase === "running",
  reattachable: value.phase === "running" && value.taskId !== null && value.findable !== false,
});
