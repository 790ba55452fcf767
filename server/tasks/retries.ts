/** Recognises a send that has been accepted before. */
import { hash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import { invalid } from "../core/errors";
import type { SendRequest } from "./engine";
import type { Parts } from "./parts";
import type { SendMark } from "./sql/commit-changes";
import type { Task } from "./task";

const digest = (value: object) => hash("sha256", stringify(value), "base64url");

/** Marks are stored with the message under a unique index, so of two racing sends only one can commit. */
export function marksOf(request: SendRequest): SendMark[] {
  const { keyId, taskId, contextId, alias, idempotencyKey, agent } = request;
  const { messageId, ...message } = request.message;
  const contentHash = digest({ message, taskId, contextId, alias });
  const byMessageId = agent.spec.protocol.deduplicateMessageIds || alias !== undefined;
  return [
    ...(idempotencyKey === undefined ? [] : [{ keyId, idempotencyKey }]),
    ...(byMessageId ? [{ keyId, messageId, contentHash }] : []),
  ].map((identity) => ({ fingerprint: digest(identity), contentHash }));
}

/** The task that took this send the first time, if any did. */
export async function findFirstTask(
  { db, store }: Parts,
  request: SendRequest,
  marks: SendMark[],
): Promise<Task | undefined> {
  const sends = await db.send.findMany({
    where: { fingerprint: { in: marks.map((mark) => mark.fingerprint) } },
  });
  for (const { taskId, contentHash } of sends) {
    const task = await store.load({ id: taskId });
    const opensTask = request.taskId === undefined && request.alias === undefined;
    if (task?.stop?.reason === "unpaid" && opensTask) {
      // The budget may have been raised since, so the send gets another try.
      await db.send.deleteMany({ where: { taskId } });
    } else if (contentHash !== marks[0]?.contentHash) {
      throw invalid("Idempotency-Key", "Was used before, for a message with other content");
    } else if (task) {
      return task;
    }
  }
  return undefined;
}
