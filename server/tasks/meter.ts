/** Holding and charging for model calls: a step's own, and the metered calls that are made beside it. */
import { randomUUID } from "node:crypto";
import type { AgentVersion } from "../agents/agent-version";
import { tokenDetails, type TokenCounts, type Usage } from "../billing/account";
import { isOverBudget } from "../billing/balances";
import { holdFor } from "../billing/pricing";
import type { Db } from "../core/database";
import { budgetShortfall, findBudgetLeft } from "./budgets";
import type { TaskChange } from "./change";
import type { EngineDeps } from "./deps";
import type { TaskEvent } from "./events";
import { LimitReached, Unpaid, type CallEnd, type Meter, type Note } from "./runtime";
import type { Task, TaskOrigin } from "./task";
import { committedBy, endCall, roomUnderCap } from "./transitions";

/** The turn for which a model call was asked is over. */
export class TurnOver extends Error {
  constructor() {
    super("The turn is over.");
  }
}

/** How a meter reaches its task. */
interface Access {
  origin: TaskOrigin;
  /** Commits what `revise` adds to the task. */
  write(revise: (change: TaskChange) => void): Promise<unknown>;
  leased?: true;
  /** Makes a note fit for the log. Without it, no note is kept. */
  prepare?(note: Note): Promise<Note>;
}

const isTokenCount = (count: number) => Number.isInteger(count) && count >= 0 && count <= 10_000_000;

/** Undefined for figures that cannot be true. */
export function usageOf(counts: TokenCounts): Usage | undefined {
  const { inputTokens, outputTokens } = counts;
  if (![inputTokens, outputTokens].every(isTokenCount)) return undefined;
  const usage: Usage = { inputTokens, outputTokens, estimated: false };
  for (const detail of tokenDetails) {
    const count = counts[detail];
    if (count && isTokenCount(count)) usage[detail] = count;
  }
  return usage;
}

/** Throws Unpaid if the caller's cap or a budget does not cover the hold. */
export async function holdMoney(
  db: Db,
  { origin, write }: Access,
  held: Extract<TaskEvent, { type: "held" }>,
): Promise<void> {
  const { amount } = held.hold;
  let needed = amount;
  try {
    await write((change) => {
      needed = committedBy(change.task) + amount;
      if (amount > Math.max(0, roomUnderCap(change.task))) throw new Unpaid({ limit: "cap", needed });
      change.add(held);
    });
  } catch (error) {
    throw isOverBudget(error) ? new Unpaid(await budgetShortfall(db, origin, amount, needed)) : error;
  }
}

/**
 * Commits a charge. Usage may come to more than was held, and only the database knows whether the budget
 * allows that. So it is tried in full, then with what is left, and at last within the hold.
 */
export async function withinBudget<Result>(
  db: Db,
  origin: TaskOrigin,
  commit: (budgetLeft: number) => Promise<Result>,
): Promise<Result> {
  for (let budgetLeft = Infinity, tries = 1; ; tries++) {
    try {
      return await commit(budgetLeft);
    } catch (error) {
      if (!isOverBudget(error) || budgetLeft === 0) throw error;
      budgetLeft = tries < 4 ? await findBudgetLeft(db, origin).catch(() => 0) : 0;
    }
  }
}

/** The turn's metered calls that are over or under way. */
const callsIn = ({ account: { entries, calls = {} }, turn }: Task) =>
  entries.filter((row) => row.turn === turn && row.step === null).length + Object.keys(calls).length;

export function createMeter({ db, config }: EngineDeps, agent: AgentVersion, access: Access): Meter {
  const { origin, leased, write } = access;

  const writeWithinLimit: Access["write"] = (revise) =>
    write((change) => {
      const limit = config.BERTH_MAX_STEPS;
      if (callsIn(change.task) >= limit)
        throw new LimitReached(`The turn made ${limit} model calls without an end (BERTH_MAX_STEPS).`);
      revise(change);
    });

  async function end(callId: string, { usage, outputBytes, error, note: given }: CallEnd): Promise<void> {
    const note = given && (await access.prepare?.(given));
    await withinBudget(db, origin, (budgetLeft) =>
      write((change) => {
        // Whatever ended its step has dealt with it.
        if (!change.task.account.calls?.[callId]) return;
        if (note) change.add({ type: "note", note, durable: true });
        endCall(change, callId, {
          outputBytes,
          error,
          report: { usage: usage && usageOf(usage), budgetLeft },
        });
      }),
    );
  }

  return {
    async begin({ model, tariff, inputTokens, maxOutputTokens }) {
      const callId = randomUUID();
      const hold = {
        ...holdFor(agent.spec.priceMicroUsd, inputTokens, maxOutputTokens),
        call: { model, tariff },
      };
      await holdMoney(
        db,
        { origin, write: writeWithinLimit },
        { type: "held", hold, call: { callId, model, leased } },
      );
      return (how) => end(callId, how);
    },
  };
}

/** For a replica that need not be the task's worker. */
export function meterOfTurn(deps: EngineDeps, { origin, turn }: Task, agent: AgentVersion): Meter {
  const isOpen = (task: Task) =>
    task.turn === turn &&
    task.status.state === "working" &&
    (task.outcome?.type ?? "continue") === "continue";

  const write: Access["write"] = async (revise) => {
    const change = await deps.store.edit({ id: origin.id }, (change) => {
      if (!isOpen(change.task)) throw new TurnOver();
      revise(change);
    });
    if (!change) throw new TurnOver();
  };
  return createMeter(deps, agent, { origin, write });
}
