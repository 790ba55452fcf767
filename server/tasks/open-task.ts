import { randomUUID } from "node:crypto";
import type { Message } from "@/lib/content";
import type { AgentSpec } from "@/lib/contracts/agent-spec";
import { revisionOf } from "../agents/versions";
import { isOverBudget } from "../billing/balances";
import { tokenCost } from "../billing/pricing";
import { smallBytes } from "../core/byte-budget";
import { BerthError } from "../core/errors";
import { newId } from "../core/ids";
import { extractFiles, storedSize } from "../files/refs";
import { budgetShortfall, findBudgetLeft } from "./budgets";
import { TaskChange } from "./change";
import type { ExtraWrite, SendRequest } from "./engine";
import type { Shortfall, TaskEvent } from "./events";
import type { EngineDeps } from "./deps";
import { fold } from "./fold";
import { withFilesStored } from "./message-files";
import { AgentPaused, unpaid } from "./refusals";
import type { Fingerprint } from "./sql/commit-changes";
import { blankTask, type Task } from "./task";
import { stop } from "./transitions";

export interface OpenOptions {
  fingerprints?: Fingerprint[];
  child?: { id: string; parentId: string; ancestors: string[] };
}

export const messageEvent = (request: SendRequest, history?: Message[]): TaskEvent => ({
  type: "message",
  message: request.message,
  history,
  acceptedOutputModes: request.acceptedOutputModes?.length ? request.acceptedOutputModes : undefined,
  maxCost: request.maxCostMicroUsd,
  identity: request.identity,
  traceparent: request.traceparent,
});

function begin(request: SendRequest, { child }: OpenOptions, price: number): TaskChange {
  const { agent } = request;
  const opensContext = request.contextId === undefined || undefined;
  const change = new TaskChange(
    blankTask({
      id: child?.id ?? newId(),
      workspaceId: agent.workspaceId,
      agentId: agent.agentId,
      keyId: request.keyId,
      contextId: request.contextId ?? randomUUID(),
      alias: request.alias ?? null,
      parentId: child?.parentId ?? null,
      hidden: request.hidden ?? false,
      via: request.via ?? "a2a",
      createdAt: new Date().toISOString(),
    }),
  );
  change.add(
    { type: "opened", price, version: agent.number, ancestors: child?.ancestors, opensContext },
    messageEvent(request, request.conversation?.history),
  );
  return change;
}

/** A model agent does nothing without holding at least its most output. */
export const leastHoldOf = ({ runtime, priceMicroUsd, maxOutputTokens }: AgentSpec) =>
  runtime.kind === "model" ? tokenCost(priceMicroUsd, 0, maxOutputTokens) : 0;

async function ensureQueueRoom({ config, countQueued }: EngineDeps, keyId: string): Promise<void> {
  if ((await countQueued(keyId)) < config.BERTH_MAX_QUEUED_TASKS) return;
  const message = `This key has ${config.BERTH_MAX_QUEUED_TASKS} tasks waiting already (BERTH_MAX_QUEUED_TASKS).`;
  throw new BerthError("rate-limited", message, { retryAfterSeconds: 5 });
}

/** Stores a new task and holds its price. A replica with a free slot claims it in the same statement. */
export async function openTask(deps: EngineDeps, sent: SendRequest, options: OpenOptions): Promise<Task> {
  const { value: said, contents } = extractFiles({ message: sent.message, conversation: sent.conversation });
  const request = { ...sent, ...said };
  const price = request.agent.spec.priceMicroUsd.perTask;
  const billed = { keyId: request.keyId, parentId: options.child?.parentId };

  async function commit(change: TaskChange, extraWrite: ExtraWrite | undefined): Promise<void> {
    const { fingerprints } = options;
    if (!(await deps.store.commit({ change, leased: !!change.task.claim, fingerprints }, extraWrite)))
      throw new AgentPaused();
  }

  /** Nobody pays for its files, so they are not kept. */
  async function reject(limit: Shortfall["limit"], needed = price): Promise<Task> {
    const shortfall = limit === "cap" ? { limit, needed } : await budgetShortfall(deps.db, billed, needed);
    const change = begin(request, options, 0);
    stop(change, unpaid(shortfall));
    await commit(change, request.extraWrite);
    return change.task;
  }

  async function submit(extraWrite: ExtraWrite | undefined): Promise<Task> {
    const change = begin(request, options, price);
    const submitted = fold(change.before, change.events);
    // The limit on a draft's turns is the live version's, which only the queue looks up.
    const claimed =
      !revisionOf(request.agent.number) &&
      (await deps.scheduler.claimAtOnce(change.task.origin, request.agent, async (holder) => {
        change.add({ type: "claimed", version: request.agent.number, holder });
        await commit(change, extraWrite);
        return change;
      }));
    if (!claimed) await ensureQueueRoom(deps, request.keyId).then(() => commit(change, extraWrite));
    return submitted;
  }

  if (price > (request.maxCostMicroUsd ?? Infinity)) return reject("cap");
  // Asking first costs a query, which is worth it only to spare the writing of a large file.
  if (storedSize(said) >= smallBytes) {
    const least = price + leastHoldOf(request.agent.spec);
    if (least > (request.maxCostMicroUsd ?? Infinity)) return reject("cap", least);
    if (least > (await findBudgetLeft(deps.db, billed))) return reject("budget", least);
  }
  try {
    return await withFilesStored(deps, request, contents, submit);
  } catch (error) {
    if (isOverBudget(error)) return reject("budget");
    throw error;
  }
}
