import type { Price } from "@/lib/contracts/agent-spec";
import { formatMicroUsd } from "@/lib/money";

export function describePrice({
  perTask,
  perMillionInputTokens: input,
  perMillionOutputTokens: output,
}: Price) {
  const parts = [
    perTask > 0 && `${formatMicroUsd(perTask)} a task`,
    input + output > 0 && `${formatMicroUsd(input)} in, ${formatMicroUsd(output)} out per 1M tokens`,
  ];
  return parts.filter(Boolean).join(" + ") || "Free";
}
