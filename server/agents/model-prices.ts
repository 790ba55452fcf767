/** An agent's price, against what its model costs. A loss is warned of when it is new, not at each save. */
import type { AgentSpec } from "@/lib/contracts/agent-spec";
import { describeLoss } from "@/lib/losing-price";
import { findListPrice, findOverride, findTariff, type PricedProvider } from "../billing/list-prices";
import type { Tx } from "../core/database";
import type { Provider } from "../core/generated/client";
import { specsUsing } from "./references";

export const getModelPrice = async (provider: PricedProvider, model: string) => ({
  list: (await findListPrice(provider, model))?.map(({ above, ...rates }) => rates)[0] ?? null,
  override: findOverride(provider, model) ?? null,
});

async function lossAt(
  provider: PricedProvider | null,
  { runtime, priceMicroUsd, maxOutputTokens }: AgentSpec,
) {
  if (runtime.kind !== "model" || !provider) return undefined;
  const [cost] = (await findTariff(provider, runtime.model)) ?? [];
  const loss = cost && describeLoss(priceMicroUsd, maxOutputTokens, cost);
  return loss && `loses money on ${runtime.model}. ${loss}`;
}

const ifNew = ({ name }: AgentSpec, loss?: string, before?: string) =>
  loss && loss !== before ? [`${name} ${loss}`] : [];

export async function lossesAfterSave(tx: Tx, spec: AgentSpec, current?: AgentSpec): Promise<string[]> {
  const lossOf = async (each?: AgentSpec) =>
    each?.runtime.kind === "model"
      ? lossAt(await tx.provider.findUnique({ where: { id: each.runtime.providerId } }), each)
      : undefined;
  return ifNew(spec, await lossOf(spec), await lossOf(current));
}

export async function lossesAfterRepricing(tx: Tx, before: Provider, after: Provider): Promise<string[]> {
  const warnings = [];
  for (const spec of await specsUsing(tx, before.workspaceId, before.id))
    warnings.push(...ifNew(spec, await lossAt(after, spec), await lossAt(before, spec)));
  return warnings;
}
