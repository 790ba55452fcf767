/** Recognises a send that has been accepted before. */
import { hash } from "node:crypto";
import { stringify } from "safe-stable-stringify";
import { BerthError, invalid } from "../core/errors";
import { findBudgetLeft } from "./budgets";
import type { SendRequest } from "./engine";
import type { EngineDeps } from "./deps";
import type { Fingerprint } from "./sql/commit-changes";
import type { Task } from "./task";
import { receiptOf } from "./view";

const digest = (value: object) => hash("sha256", stringify(value), "base64url");

/** They are stored with the message under a unique index, so of two racing sends only one can commit. */
export function fingerprintsOf(request: SendRequest): Fingerprint[] {
  const { keyId, taskId, contextId, alias, idempotencyKey, agent, conversation } = request;
  const { messageId, ...message } = request.message;
  const contentHash = conversation?.contentHash ?? digest({ message, taskId, contextId, alias });
  const byMessageId = (agent.spec.protocol.deduplicateMessageIds && !conversation) || alias !== undefined;
  return [
    ...(idempotencyKey === undefined ? [] : [{ keyId, idempotencyKey }]),
    ...(byMessageId ? [{ keyId, messageId, contentHash }] : []),
  ].map((identity) => ({ fingerprint: digest(identity), contentHash }));
}

/**
 * Whether a send whose task ran out of money gets a new one. While the limit that stopped it is still too small,
 * the new task would only pay for the same steps again.
 */
async function deservesAnotherRun({ db }: EngineDeps, request: SendRequest, first: Task): Promise<boolean> {
  const opensTask = request.taskId === undefined && request.alias === undefined;
  if (!opensTask || first.stop?.reason !== "unpaid" || first.received > 1) return false;
  const { shortfall } = first.stop;
  const repriced = first.version !== request.agent.number && receiptOf(first).costMicroUsd === 0;
  if (!shortfall || repriced) return true;
  const room =
    shortfall.limit === "cap"
      ? (request.maxCostMicroUsd ?? Infinity)
      : await findBudgetLeft(db, { keyId: request.keyId });
  return room >= shortfall.needed;
}

const erased = () =>
  new BerthError(
    "conflict",
    "This message was sent before, and its task has since been erased. It was not run or charged again. To have it run anew, send it with a new messageId and Idempotency-Key.",
  );

/** The task that took this send the first time, if any did. */
export async function findFirstTask(
  deps: EngineDeps,
  request: SendRequest,
  fingerprints: Fingerprint[],
): Promise<Task | undefined> {
  const { db, store } = deps;
  const sends = await db.send.findMany({
    where: { fingerprint: { in: fingerprints.map(({ fingerprint }) => fingerprint) } },
  });
  for (const { taskId, contentHash } of sends) {
    if (taskId === null) throw erased();
    const task = await store.load({ id: taskId });
    if (!task) continue;
    const isSame = contentHash === fingerprints[0]?.contentHash;
    // A send that could not be paid for has not used its Idempotency-Key up: it may come again with a higher cap.
    const isFreed = isSame ? await deservesAnotherRun(deps, request, task) : task.stop?.reason === "unpaid";
    if (isFreed) await db.send.deleteMany({ where: { taskId } });
    else if (isSame) return task;
    else throw invalid("Idempotency-Key", "Was used before, for a message with other content");
  }
  return undefined;
}
