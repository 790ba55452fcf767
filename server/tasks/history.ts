/** For callers that keep the conversation themselves, name no task, and send all of it each time. */
import { randomUUID } from "node:crypto";
import type { Message } from "@/lib/content";
import { isJsonObject } from "@/lib/json";
import { BerthError } from "../core/errors";
import type { EngineDeps } from "./deps";
import type { TranscriptEntry } from "./runtime";
import type { Fingerprint } from "./sql/commit-changes";

export interface Conversation {
  /** What was said before the message. The agent remembers this, in place of its context. */
  history: Message[];
  /** Of all that was said, the message included, and of who said it. */
  digest: string;
  /** Of the request as it came. */
  contentHash: string;
  /** The caller says that it has sent this before. */
  isRetry: boolean;
  /** The task that gave the history's last reply, and the digest that it replied to. */
  after?: { taskId: string; digest: string };
}

/** Another send has gone on from the same reply. */
export class Overtaken extends BerthError {
  constructor() {
    super("conflict", "Another message has gone on from that reply.");
  }
}

/** Whether the task's `earlierTasks()` came from its caller, so that Berth may have seen nothing of them. */
export const bringsHistory = ([first]: readonly TranscriptEntry[]) =>
  first?.kind === "message" &&
  isJsonObject(first.message.metadata?.berth) &&
  first.message.metadata.berth.history === true;

/** A greeting is sent without end, so only so many of its latest tasks are looked at. */
const latestSends = 200;

/** The tasks that this conversation led to, and that one could go on from. Those that wait for an answer come first. */
export async function* findReplies({ db, store }: EngineDeps, keyId: string, digest: string) {
  const found = await db.$queryRaw<{ id: string }[]>`
    -- prepare: find-replies
    SELECT t.id
    FROM (SELECT task_id FROM sends WHERE conversation = ${digest} ORDER BY task_id DESC LIMIT ${latestSends}::int) s
      JOIN tasks t ON t.id = s.task_id
    WHERE t.state IN ('input-required', 'completed') AND NOT EXISTS (
      SELECT FROM sends WHERE fingerprint = t.id || '/' || ${digest}
    )
    ORDER BY t.state = 'completed', t.id DESC LIMIT 25`;
  for (const { id } of found) {
    const task = await store.load({ id, keyId });
    if (task) yield task;
  }
}

/** What a send is found by later. It is unique to the reply that it goes on from, so only one send can. */
export const fingerprintIn = ({ after, digest, contentHash }: Conversation): Fingerprint => ({
  fingerprint: after ? `${after.taskId}/${after.digest}` : randomUUID(),
  contentHash,
  conversation: digest,
});

/**
 * The latest send of the same request. The ten minutes count from when its task came to rest, since a client
 * may well have waited that long for the first try.
 */
export const findFirstTry = ({ db }: EngineDeps, { digest, contentHash }: Conversation) =>
  db.$queryRaw<Fingerprint[]>`
    SELECT fingerprint, content_hash AS "contentHash"
    FROM (SELECT * FROM sends WHERE conversation = ${digest} ORDER BY task_id DESC LIMIT ${latestSends}::int) s
      JOIN tasks t ON t.id = s.task_id
    WHERE content_hash = ${contentHash}
      AND (t.state IN ('submitted', 'working', 'auth-required') OR t.status_at > now() - interval '10 minutes')
    ORDER BY t.id DESC LIMIT 1`;
