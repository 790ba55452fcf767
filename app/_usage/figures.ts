import type { Earnings, Figures } from "@/lib/contracts/usage";
import { formatMicroUsd } from "@/lib/money";
import { formatCount, formatDuration } from "../_ui/format";

export const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 })
  .format;

export const latency = ({ meanLatencyMs }: Figures) =>
  meanLatencyMs === null ? "–" : formatDuration(meanLatencyMs);

export const tokens = (figures: Figures) => compact(figures.inputTokens + figures.outputTokens);

/** Calls of an unknown price make a cost a lower bound, and a margin an upper one. */
export const providerCost = ({ providerCostMicroUsd: cost, unpricedCalls }: Earnings) =>
  cost === null ? "Unknown" : `${unpricedCalls > 0 ? "≥ " : ""}${formatMicroUsd(cost)}`;

export function margin({ revenueMicroUsd, providerCostMicroUsd: cost, unpricedCalls }: Earnings): string {
  return cost === null
    ? "Unknown"
    : `${unpricedCalls > 0 ? "≤ " : ""}${formatMicroUsd(revenueMicroUsd - cost)}`;
}

export const lostCost = (figures: Earnings) =>
  providerCost({
    ...figures,
    providerCostMicroUsd: figures.lostCostMicroUsd || (figures.unpricedCalls > 0 ? null : 0),
  });

export const otherTasks = ({ tasks, completed, failed, rejected }: Figures) =>
  tasks - completed - failed - rejected;

export function describeOutcomes(figures: Figures): string {
  const { completed, failed, rejected } = figures;
  const counts = Object.entries({ completed, failed, rejected, "canceled or open": otherTasks(figures) });
  const listed = counts.map(([outcome, count]) => `${formatCount(count)} ${outcome}`).join(", ");
  return `${listed}. “Failed” leaves out rejections: tasks refused by their agent, or for want of money.`;
}
