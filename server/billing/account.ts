import type { Price } from "@/lib/contracts/agent-spec";
import type { ModelUse } from "./provider-cost";

export interface TokenCounts {
  inputTokens: number;
  outputTokens: number;
  /** Those of the input that the provider read from its cache, and those that it wrote to it. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** Those of the output that went on thinking. */
  reasoningTokens?: number;
}

export interface Usage extends TokenCounts {
  /** Counted by Berth from the text, because the provider gave no figures. */
  estimated: boolean;
}

export interface Charged extends Usage {
  /** The tokens came to more than the budget or the cap allowed, and only that much was charged. */
  cut?: true;
}

export interface Receipt extends Charged {
  costMicroUsd: number;
}

export type Rates = Omit<Price, "perTask">;

/** Money set aside for one step, with what is needed to charge for the step if it is cut short. */
export interface Hold {
  amount: number;
  inputTokens: number;
  rates: Rates;
  call?: ModelUse;
}

/** Money set aside for a metered call: a model call beside the step, of which several may be under way. */
export interface CallHold extends Hold {
  /** The task's worker makes the call, so it cannot outlive that worker. */
  leased?: true;
  /** What the task's output had come to when the call began. */
  outputBytes: number;
}

/** `stopped`: by a cancel or a limit. `fault`: through no doing of the caller's. `void`: lost, and run again. */
export type StepOutcome = "continue" | "pause" | "complete" | "reject" | "stopped" | "fault" | "void";

/** One ledger row, less the ids that its task supplies. */
export interface LedgerRow extends Charged {
  idempotencyKey: string;
  kind: "charge" | "refund";
  turn: number;
  step: number | null;
  outcome: StepOutcome | null;
  amount: number;
  /** What the provider charges for the step's model call, where that is known. For owners only. */
  providerCost?: number;
  model?: string;
}

/** One task's money. */
export interface Account {
  /** The task's own price, until it is charged or released. */
  priceHeld: number;
  stepHold: Hold | null;
  /** By the id of the call. */
  calls?: Record<string, CallHold>;
  entries: LedgerRow[];
}

export const openAccount = (price: number): Account => ({ priceHeld: price, stepHold: null, entries: [] });

export const heldBy = ({ priceHeld, stepHold, calls = {} }: Account) =>
  Object.values(calls).reduce((sum, { amount }) => sum + amount, priceHeld + (stepHold?.amount ?? 0));

export const withHold = (account: Account, stepHold: Hold): Account => ({ ...account, stepHold });

export const withCall = (account: Account, callId: string, hold: CallHold): Account => ({
  ...account,
  calls: { ...account.calls, [callId]: hold },
});

/** Books a metered call's rows in the place of its hold. */
export function withCallRows(account: Account, callId: string, entries: LedgerRow[]): Account {
  const { [callId]: _, ...calls } = account.calls ?? {};
  return { ...account, calls, entries: [...account.entries, ...entries] };
}

/** Books a step's rows, and releases the holds that they take the place of. A call that is still open is free. */
export const withRows = (account: Account, entries: LedgerRow[]): Account => ({
  priceHeld: entries.some(({ outcome }) => outcome === "complete") ? 0 : account.priceHeld,
  stepHold: null,
  entries: [...account.entries, ...entries],
});

/** Releases what was held for the work of a worker that has gone. */
export const withoutHold = ({ calls, ...account }: Account): Account => ({
  ...account,
  stepHold: null,
  calls: calls && Object.fromEntries(Object.entries(calls).filter(([, { leased }]) => !leased)),
});

export const withoutCalls = ({ calls: _, ...account }: Account): Account => account;

export const released = (account: Account): Account => ({ ...account, priceHeld: 0, stepHold: null });

export const tokenDetails = ["cacheReadTokens", "cacheWriteTokens", "reasoningTokens"] as const;

export function addReceipts(receipts: Receipt[]): Receipt {
  const sum: Receipt = { inputTokens: 0, outputTokens: 0, costMicroUsd: 0, estimated: false };
  for (const each of receipts) {
    sum.inputTokens += each.inputTokens;
    sum.outputTokens += each.outputTokens;
    sum.costMicroUsd += each.costMicroUsd;
    sum.estimated ||= each.estimated;
    if (each.cut) sum.cut = true;
    for (const detail of tokenDetails) if (each[detail]) sum[detail] = (sum[detail] ?? 0) + each[detail];
  }
  return sum;
}

export const receiptFor = (rows: LedgerRow[]) =>
  addReceipts(rows.map((row) => ({ costMicroUsd: row.amount, ...row })));
