import type { Price } from "@/lib/contracts/agent-spec";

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
}

/** `stopped`: by a cancel or a limit. `fault`: through no doing of the caller's. */
export type StepOutcome = "continue" | "pause" | "complete" | "reject" | "stopped" | "fault";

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
  entries: LedgerRow[];
}

export const openAccount = (price: number): Account => ({ priceHeld: price, stepHold: null, entries: [] });

export const heldBy = (account: Account) => account.priceHeld + (account.stepHold?.amount ?? 0);

export const withHold = (account: Account, stepHold: Hold): Account => ({ ...account, stepHold });

/** Books a step's rows, and releases the holds that they take the place of. */
export const withRows = (account: Account, entries: LedgerRow[]): Account => ({
  priceHeld: entries.some(({ outcome }) => outcome === "complete") ? 0 : account.priceHeld,
  stepHold: null,
  entries: [...account.entries, ...entries],
});

export const withoutHold = (account: Account): Account => ({ ...account, stepHold: null });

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
