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

export interface Receipt extends Usage {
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
export interface Entry extends Usage {
  idempotencyKey: string;
  kind: "charge" | "refund";
  turn: number;
  step: number | null;
  outcome: StepOutcome | null;
  amount: number;
}

/** One task's money. */
export interface Account {
  /** The task's own price, until it is charged or released. */
  priceHeld: number;
  stepHold: Hold | null;
  entries: Entry[];
}

export const openAccount = (price: number): Account => ({ priceHeld: price, stepHold: null, entries: [] });

export const heldBy = (account: Account) => account.priceHeld + (account.stepHold?.amount ?? 0);

export const withHold = (account: Account, stepHold: Hold): Account => ({ ...account, stepHold });

/** Books a step's entries, and releases the holds that they settle. */
export const withEntries = (account: Account, entries: Entry[]): Account => ({
  priceHeld: entries.some(({ outcome }) => outcome === "complete") ? 0 : account.priceHeld,
  stepHold: null,
  entries: [...account.entries, ...entries],
});

export const released = (account: Account): Account => ({ ...account, priceHeld: 0, stepHold: null });

export const addReceipts = (receipts: Receipt[]): Receipt =>
  receipts.reduce(
    (sum, each) => ({
      inputTokens: sum.inputTokens + each.inputTokens,
      outputTokens: sum.outputTokens + each.outputTokens,
      costMicroUsd: sum.costMicroUsd + each.costMicroUsd,
      estimated: sum.estimated || each.estimated,
    }),
    { inputTokens: 0, outputTokens: 0, costMicroUsd: 0, estimated: false },
  );

export const receiptFor = (entries: Entry[]) =>
  addReceipts(entries.map((entry) => ({ ...entry, costMicroUsd: entry.amount })));
