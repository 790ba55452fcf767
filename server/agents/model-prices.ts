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

const modelsOf = ({ runtime, models = [] }: AgentSpec) => (runtime.kind === "model" ? [runtime] : models);

/** One for each model of the agent's at these providers that costs more than it earns. */
async function lossesAt(providers: Provider[], spec: AgentSpec) {
  const losses = [];
  for (const { providerId, model } of modelsOf(spec)) {
    const provider = providers.find(({ id }) => id === providerId);
    const [cost] = (provider && (await findTariff(provider, model))) ?? [];
    const loss = cost && describeLoss(spec.priceMicroUsd, spec.maxOutputTokens, cost);
    if (loss) losses.push(`loses money on ${model}. ${loss}`);
  }
  return losses;
}

const newOnes = ({ name }: AgentSpec, losses: string[], before: string[]) =>
  losses.flatMap((loss) => (before.includes(loss) ? [] : `${name} ${loss}`));

export async function lossesAfterSave(tx: Tx, spec: AgentSpec, current?: AgentSpec): Promise<string[]> {
  const ids = [spec, current].flatMap((each) =>
    each ? modelsOf(each).map(({ providerId }) => providerId) : [],
  );
  const providers = ids.length > 0 ? await tx.provider.findMany({ where: { id: { in: ids } } }) : [];
  return newOnes(spec, await lossesAt(providers, spec), current ? await lossesAt(providers, current) : []);
}

export async function lossesAfterRepricing(tx: Tx, before: Provider, after: Provider): Promise<string[]> {
  const warnings = [];
  for (const spec of await specsUsing(tx, before.workspaceId, before.id))
    warnings.push(...newOnes(spec, await lossesAt([after], spec), await lossesAt([before], spec)));
  return warnings;
}
