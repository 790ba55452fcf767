import type { Price, RuntimeSpec } from "@/lib/contracts/agent-spec";
import { formatMicroUsd } from "@/lib/money";
import { useAll } from "../_data/api";

/** A model reports its tokens, and an operator's module may. So does any agent that is allowed models. */
export function useChargesTokens(
  { kind, name }: { kind: RuntimeSpec["kind"]; name?: string },
  models: unknown[] = [],
): boolean {
  const modules = useAll("listModules", {}, { enabled: kind === "module" }).data;
  if (models.length > 0) return true;
  if (kind !== "module") return kind === "model" || kind === "connected";
  return modules?.find((module) => module.name === name?.toLowerCase())?.builtIn === false;
}

export function describePrice(price: Price, chargesTokens: boolean) {
  const { perTask, perMillionInputTokens: input, perMillionOutputTokens: output } = price;
  const parts = [
    perTask > 0 && `${formatMicroUsd(perTask)} a task`,
    chargesTokens &&
      input + output > 0 &&
      `${formatMicroUsd(input)} in, ${formatMicroUsd(output)} out per 1M tokens`,
  ];
  return parts.filter(Boolean).join(" + ") || "Free";
}
