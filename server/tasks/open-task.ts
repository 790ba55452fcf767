import { randomUUID } from "node:crypto";
import { v7 as uuid } from "uuid";
import { isOverBudget } from "../billing/balances";
import { BerthError } from "../core/errors";
import { Draft } from "./draft";
import type { SendRequest } from "./engine";
import type { TaskEvent } from "./events";
import type { Parts } from "./parts";
import { overBudget, overCap } from "./refusals";
import type { SendMark } from "./sql/commit-changes";
import { blankTask, type Task } from "./task";
import { stop, type Stop } from "./transitions";

export interface Opening {
  marks?: SendMark[];
  child?: { id: string; parentId: string; ancestors: string[] };
}

export const messageEvent = (request: SendRequest): TaskEvent => ({
  type: "message",
  message: request.message,
  acceptedOutputModes: request.acceptedOutputModes?.length ? request.acceptedOutputModes : undefined,
  maxCost: request.maxCostMicroUsd,
  identity: request.identity,
  traceparent: request.traceparent,
});

function begin(request: SendRequest, { child }: Opening, price: number): Draft {
  const { agent } = request;
  const draft = new Draft(
    blankTask({
      id: child?.id ?? uuid(),
      workspaceId: agent.workspaceId,
      agentId: agent.agentId,
      keyId: request.keyId,
      contextId: request.contextId ?? randomUUID(),
      alias: request.alias ?? null,
      parentId: child?.parentId ?? null,
      hidden: request.hidden ?? false,
      createdAt: new Date().toISOString(),
    }),
  );
  draft.add(
    { type: "opened", price, version: agent.number, ancestors: child?.ancestors },
    messageEvent(request),
  );
  return draft;
}

async function ensureQueueRoom({ config, countQueued }: Parts, keyId: string): Promise<void> {
  if ((await countQueued(keyId)) < config.BERTH_MAX_QUEUED_TASKS) return;
  const message = `This key has ${config.BERTH_MAX_QUEUED_TASKS} tasks waiting already (BERTH_MAX_QUEUED_TASKS).`;
  throw new BerthError("rate-limited", message, { retryAfterSeconds: 5 });
}

/** Stores a new task and holds its price. A replica with a free slot claims it in the same statement. */
export async function openTask(parts: Parts, request: SendRequest, opening: Opening): Promise<Task> {
  const price = request.agent.spec.priceMicroUsd.perTask;
  const commit = (draft: Draft, leased = false) =>
    parts.store.commit({ draft, leased, marks: opening.marks }, request.alongside);

  async function reject(why: Stop): Promise<Task> {
    const draft = begin(request, opening, 0);
    stop(draft, why);
    await commit(draft);
    return draft.task;
  }

  if (price > (request.maxCostMicroUsd ?? Infinity)) return reject(overCap(price));
  const draft = begin(request, opening, price);
  const submitted = draft.task;
  try {
    const claimed = await parts.slots.claimAtOnce(async () => {
      draft.add({ type: "claimed", version: request.agent.number });
      await commit(draft, true);
      return draft;
    });
    if (!claimed) await ensureQueueRoom(parts, request.keyId).then(() => commit(draft));
    return submitted;
  } catch (error) {
    if (isOverBudget(error)) return reject(overBudget(price));
    throw error;
  }
}
