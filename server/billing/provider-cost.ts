/** What model calls cost the owner. It is kept on ledger rows, and never reaches a receipt. */
import type { ProviderRates } from "@/lib/contracts/model-prices";
import type { TokenCounts } from "./account";

/** The first band applies, unless the prompt has more tokens than a later one is `above`. That prices the whole call. */
export type Tariff = (ProviderRates & { above?: number })[];

/** It is stored with the call's hold, so that whoever ends the step can price it, on any replica. */
export interface ModelUse {
  model: string;
  /** Absent where the price is unknown. */
  tariff?: Tariff;
}

/** To the nearest micro-USD, but a call that costs anything never comes to zero. */
export function providerCostOf(tariff: Tariff | undefined, usage: TokenCounts): number | undefined {
  const { inputTokens, outputTokens } = usage;
  const rates = tariff?.findLast(({ above = -1 }) => inputTokens > above);
  if (!rates) return undefined;

  const { perMillionInputTokens: input, perMillionOutputTokens: output } = rates;
  const cacheRead = Math.min(usage.cacheReadTokens ?? 0, inputTokens);
  const cacheWrite = Math.min(usage.cacheWriteTokens ?? 0, inputTokens - cacheRead);
  const reasoning = Math.min(usage.reasoningTokens ?? 0, outputTokens);
  const millionths =
    (inputTokens - cacheRead - cacheWrite) * input +
    cacheRead * (rates.perMillionCacheReadTokens ?? input) +
    cacheWrite * (rates.perMillionCacheWriteTokens ?? input) +
    (outputTokens - reasoning) * output +
    reasoning * (rates.perMillionReasoningTokens ?? output);
  // No tokens means that the provider did not take the request.
  const cost = millionths / 1e6 + (inputTokens > 0 ? (rates.perCall ?? 0) : 0);
  return cost > 0 ? Math.max(1, Math.round(cost)) : 0;
}
