/** Providers' published prices, from the catalogue that ships in @pydantic/genai-prices. Nothing is fetched. */
import type { ModelPrice, PriceOptions } from "@pydantic/genai-prices";
import { isSameModel, type ModelPrices, type ProviderRates } from "@/lib/contracts/model-prices";
import type { Tariff } from "./provider-cost";

export interface PricedProvider {
  kind: string;
  baseUrl: string | null;
  /** JSON */
  modelPrices?: string;
}

/** Only their makers can run these, so whatever serves one is a gateway. Any other model may be self-hosted. */
const closedModel = /^(gpt-(?!oss)|o\d|claude-|gemini-|grok-)/i;

function tariffOf(prices: ModelPrice): Tariff | undefined {
  if (prices.input_mtok === undefined || prices.output_mtok === undefined) return undefined;
  const starts = Object.values(prices).flatMap((price) =>
    typeof price === "object" ? price.tiers.map(({ start }) => start) : [],
  );
  return [undefined, ...new Set(starts.sort((a, b) => a - b))].map((above) => {
    function microUsd(name: string, per = 1): number | undefined {
      const price = prices[name];
      const usd =
        typeof price === "object"
          ? (price.tiers.findLast(({ start }) => start <= (above ?? -1))?.price ?? price.base)
          : price;
      return usd === undefined ? undefined : Math.round((usd * 1e6) / per);
    }
    return {
      ...(above !== undefined && { above }),
      perMillionInputTokens: microUsd("input_mtok") ?? 0,
      perMillionOutputTokens: microUsd("output_mtok") ?? 0,
      perMillionCacheReadTokens: microUsd("cache_read_mtok"),
      perMillionCacheWriteTokens: microUsd("cache_write_mtok"),
      perMillionReasoningTokens: microUsd("output_reasoning_mtok"),
      perCall: microUsd("requests_kcount", 1000),
    };
  });
}

/** As of now: prices change on set dates, and some with the hour. */
export async function findListPrice({ kind, baseUrl }: PricedProvider, model: string) {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const options: PriceOptions = {
    providerId:
      (baseUrl && findProvider({ providerApiUrl: new URL(baseUrl).href })?.id) ||
      (kind === "openai-compatible" ? undefined : kind),
  };
  if (!options.providerId && !closedModel.test(model)) return undefined;
  const found = calcPrice({}, model.replace(/^models\//, ""), options);
  return found ? tariffOf(found.model_price) : undefined;
}

export function findOverride(
  { modelPrices = "[]" }: PricedProvider,
  name: string,
): ProviderRates | undefined {
  const prices: ModelPrices = JSON.parse(modelPrices);
  return prices.flatMap(({ model, ...rates }) => (isSameModel(model, name) ? rates : []))[0];
}

export async function findTariff(provider: PricedProvider, model: string): Promise<Tariff | undefined> {
  const override = findOverride(provider, model);
  return override ? [override] : findListPrice(provider, model);
}
