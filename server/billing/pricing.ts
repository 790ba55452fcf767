import type { Account, LedgerRow, Hold, Rates, StepOutcome, Usage } from "./account";
import { providerCostOf } from "./provider-cost";

export interface StepRef {
  taskId: string;
  turn: number;
  step: number;
}

const noUsage: Usage = { inputTokens: 0, outputTokens: 0, estimated: false };

/** Four bytes of UTF-8 to a token is about right for prose and code, in any script. */
export const estimateTokens = (bytes: number) => Math.ceil(bytes / 4);

/** Rounded up to a micro-USD. The products can pass 2^53, hence the BigInts. */
export function tokenCost(rates: Rates, inputTokens: number, outputTokens: number): number {
  const millionths =
    BigInt(inputTokens) * BigInt(rates.perMillionInputTokens) +
    BigInt(outputTokens) * BigInt(rates.perMillionOutputTokens);
  return Number((millionths + 999_999n) / 1_000_000n);
}

export const holdFor = (
  { perMillionInputTokens, perMillionOutputTokens }: Rates,
  inputTokens: number,
  maxOutputTokens: number,
): Hold => {
  const rates = { perMillionInputTokens, perMillionOutputTokens };
  return { amount: tokenCost(rates, inputTokens, maxOutputTokens), inputTokens, rates };
};

export const estimateCall = ({ inputTokens }: Hold, outputBytes: number): Usage => ({
  inputTokens,
  outputTokens: estimateTokens(outputBytes),
  estimated: true,
});

/** What a step is taken to have used when nobody reported it. One that held nothing called no model. */
export const estimateUsage = ({ stepHold }: Account, outputBytes: number): Usage =>
  stepHold ? estimateCall(stepHold, outputBytes) : noUsage;

/** The owner's side of a model call, whatever the caller pays for it. */
const costOf = (hold: Hold | null, usage: Usage) =>
  hold?.call && { model: hold.call.model, providerCost: providerCostOf(hold.call.tariff, usage) };

/** A task's price and a refund count towards the model that was called last. */
function lastModelIn(rows: Pick<LedgerRow, "model">[]) {
  const model = rows.findLast((row) => row.model)?.model;
  return model ? { model } : undefined;
}

/**
 * A step's row, and the task's own if this is the first step to complete an answer. A fault costs nothing.
 * Reported usage may pass the hold by what is `spare`, and an estimate may not.
 */
export function chargeStep(
  account: Account,
  { taskId, turn, step }: StepRef,
  used: Usage,
  outcome: StepOutcome,
  spare = 0,
): LedgerRow[] {
  const hold = account.stepHold;
  const usage = outcome === "fault" ? noUsage : used;
  const cost = hold ? tokenCost(hold.rates, usage.inputTokens, usage.outputTokens) : 0;
  const amount = Math.min(cost, (hold?.amount ?? 0) + (usage.estimated ? 0 : Math.max(0, spare)));
  const cut = amount < cost && !usage.estimated;
  const charge = { kind: "charge", turn, outcome } as const;

  const rows: LedgerRow[] = [
    {
      idempotencyKey: `${taskId}:${turn}:${step}`,
      step,
      amount,
      ...charge,
      ...usage,
      ...(cut && { cut }),
      ...costOf(hold, used),
    },
  ];
  if (outcome === "complete" && account.priceHeld > 0) {
    const price = { idempotencyKey: taskId, step: null, amount: account.priceHeld, ...charge, ...noUsage };
    rows.push({ ...price, ...lastModelIn([...account.entries, ...rows]) });
  }
  return rows;
}

/** The row of a metered call, which is priced like a step that goes on. It has no number, since it ends none. */
export function chargeCall(hold: Hold, ref: StepRef, callId: string, usage: Usage, spare = 0): LedgerRow[] {
  const rows = chargeStep({ priceHeld: 0, stepHold: hold, entries: [] }, ref, usage, "continue", spare);
  return rows.map((row) => ({ ...row, step: null, idempotencyKey: `${row.idempotencyKey}:${callId}` }));
}

/** A call that failed or was lost is free to the caller, but not to the owner, so it gets a row too. */
export function voidCall(
  hold: Hold,
  { taskId, turn, step }: StepRef,
  name: string,
  used: Usage,
): LedgerRow[] {
  const cost = costOf(hold, used);
  if (!cost) return [];
  const idempotencyKey = `${taskId}:${turn}:${step}:${name}`;
  return [
    { idempotencyKey, kind: "charge", turn, step: null, outcome: "void", amount: 0, ...noUsage, ...cost },
  ];
}

/** The same for a step's own call, which may be lost once in each attempt. */
export const voidRows = ({ stepHold }: Account, ref: StepRef, attempt: number, outputBytes: number) =>
  stepHold ? voidCall(stepHold, ref, `void:${attempt}`, estimateCall(stepHold, outputBytes)) : [];

/** The row that brings a turn's rows to zero, unless they are there already. */
export function refundTurn(
  taskId: string,
  turn: number,
  rows: Pick<LedgerRow, "turn" | "amount" | "model">[],
): LedgerRow[] {
  const net = rows.reduce((sum, row) => sum + (row.turn === turn ? row.amount : 0), 0);
  if (net === 0) return [];
  const idempotencyKey = `${taskId}:${turn}:refund`;
  const model = lastModelIn(rows.filter((row) => row.turn === turn));
  return [
    { ...noUsage, idempotencyKey, kind: "refund", turn, step: null, outcome: null, amount: -net, ...model },
  ];
}
