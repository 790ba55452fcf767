import type { Price } from "./contracts/agent-spec";
import type { ProviderRates } from "./contracts/model-prices";
import { formatMicroUsd } from "./money";

export const isFree = (price: Price) => Object.values(price).every((amount) => amount === 0);

const sides = { input: "perMillionInputTokens", output: "perMillionOutputTokens" } as const;

/**
 * Says how an agent's price loses money, if it does. A price per task makes up for cheap tokens if it covers
 * a call that reads and writes `maxOutputTokens`. An agent that is free is taken to be so on purpose.
 */
export function describeLoss(price: Price, maxOutputTokens: number, cost: ProviderRates): string | undefined {
  const cheap = Object.entries(sides).filter(([, rate]) => price[rate] < cost[rate]);
  const lossPerToken = cheap.reduce((sum, [, rate]) => sum + cost[rate] - price[rate], 0) / 1e6;
  if (isFree(price) || lossPerToken * maxOutputTokens <= price.perTask) return undefined;

  const gaps = cheap.map(
    ([side, rate]) =>
      `A million ${side} tokens cost you ${formatMicroUsd(cost[rate])}, and the caller pays ${formatMicroUsd(price[rate])}.`,
  );
  const covered = Math.floor(price.perTask / lossPerToken).toLocaleString("en");
  const tokens = cheap.map(([side]) => `${covered} ${side}`).join(" and ");
  if (price.perTask > 0) gaps.push(`The price per task makes up for that only up to ${tokens} tokens.`);
  return gaps.join(" ");
}
