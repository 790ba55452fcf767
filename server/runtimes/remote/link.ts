import { z } from "zod";
import type { Moment, RuntimeEvent } from "../../tasks/runtime";
import { versions } from "./choose-interface";

/** How a task is tied to the remote agent's. It is stored as a memo, and the latest one holds. */
const link = z.object({
  /** A fingerprint of the agent's URL, which may hold a token. Ids mean nothing at another URL. */
  remote: z.string(),
  version: z.enum(versions),
  /** Null after a direct message. */
  taskId: z.string().nullable(),
  contextId: z.string().nullable(),
  /** How many of the caller's messages have been passed on. */
  sent: z.number(),
  phase: z.enum(["running", "asking", "ended"]),
});

export type Link = z.infer<typeof link>;

const name = "remote-task";

export const findLink = (transcript: readonly Moment[], remote: string): Link | undefined =>
  transcript
    .flatMap((moment) => (moment.kind === "memo" && moment.name === name ? [link.parse(moment.value)] : []))
    .findLast((each) => each.remote === remote);

/** Once a running task's id is stored, a crash loses nothing. */
export const storeLink = (value: Link): RuntimeEvent => ({
  type: "note",
  note: { kind: "memo", name, value },
  reattachable: value.phase === "running",
});
