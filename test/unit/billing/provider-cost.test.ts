import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { afterEach, expect, test, vi } from "vitest";
import { describeLoss } from "@/lib/losing-price";
import { findListPrice, findTariff } from "@/server/billing/list-prices";
import { providerCostOf } from "@/server/billing/provider-cost";

afterEach(() => void vi.useRealTimers());

test("a tariff comes to what the catalogue itself works out, for short and long prompts", async () => {
  // Some prices change with the hour, which must not turn between the two look-ups.
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-12-01T12:00:00Z") });
  const providers = (await waitForUpdate()).filter(({ id }) =>
    ["openai", "anthropic", "google", "deepseek", "perplexity"].includes(id),
  );
  let [compared, tiered] = [0, 0];
  for (const { id: kind, models } of providers) {
    for (const { id: model } of models) {
      const tariff = await findListPrice({ kind, baseUrl: null }, model);
      if (!tariff) continue;
      compared++;
      tiered += Number(tariff.length > 1);
      for (const inputTokens of [9000, 200_000, 200_001, 900_000]) {
        const usage = {
          inputTokens,
          outputTokens: 700,
          cacheReadTokens: 3000,
          cacheWriteTokens: 1000,
          reasoningTokens: 300,
        };
        const theirs = {
          input_tokens: inputTokens,
          output_tokens: 700,
          cache_read_tokens: 3000,
          cache_write_tokens: 1000,
          output_reasoning_tokens: 300,
        };
        const expected = calcPrice(theirs, model, { providerId: kind }).total_price * 1e6;
        expect(Math.abs(providerCostOf(tariff, usage) - expected), `${model} at ${inputTokens}`).toBeLessThan(
          1,
        );
      }
    }
  }
  expect([compared > 100, tiered > 0]).toEqual([true, true]);
});

test.each([
  ["openai", null, "GPT-4o", true],
  ["openai", null, "gpt-of-my-own", false],
  ["azure", "https://acme.openai.azure.com", "gpt-4o", true],
  ["azure", "https://acme.openai.azure.com", "my-deployment", false],
  ["google", null, "models/gemini-2.5-pro", true],
  ["anthropic", "https://gateway.example.test", "claude-sonnet-4-5", true],
  ["openai-compatible", "https://api.deepseek.com/v1", "deepseek-chat", true],
  ["openai-compatible", "https://openrouter.ai/api/v1", "openai/gpt-4o", true],
  ["openai-compatible", "https://gateway.example.test/v1", "gpt-4o", true],
  ["openai-compatible", "http://localhost:11434/v1", "deepseek-chat", false],
  ["openai-compatible", "http://localhost:11434/v1", "gpt-oss-20b", false],
])("at %s (%s), whether %s has a list price is %s", async (kind, baseUrl, model, isKnown) => {
  expect(!!(await findListPrice({ kind, baseUrl }, model))).toBe(isKnown);
});

test("a cost is zero only where the owner says so", async () => {
  const costAt = async (rate) => {
    const prices = [{ model: "Mine", perMillionInputTokens: rate, perMillionOutputTokens: rate }];
    const provider = {
      kind: "openai",
      baseUrl: null,
      modelPrices: JSON.stringify(rate === null ? [] : prices),
    };
    return providerCostOf(await findTariff(provider, "mine"), { inputTokens: 1, outputTokens: 1 });
  };
  expect([await costAt(null), await costAt(0), await costAt(1)]).toEqual([undefined, 0, 1]);
});

test.each([
  ["that is free", [0, 0, 0], undefined],
  ["at cost", [0, 2e6, 8e6], undefined],
  ["with cheap output", [0, 9e6, 7e6], "A million output tokens cost you $8.00, and the caller pays $7.00."],
  ["per task that covers a full call", [10_000, 0, 0], undefined],
  [
    "per task that does not",
    [5000, 0, 0],
    expect.stringContaining("only up to 500 input and 500 output tokens"),
  ],
])("the loss of a price %s", (_, [perTask, perMillionInputTokens, perMillionOutputTokens], loss) => {
  const cost = { perMillionInputTokens: 2e6, perMillionOutputTokens: 8e6 };
  expect(describeLoss({ perTask, perMillionInputTokens, perMillionOutputTokens }, 1000, cost)).toEqual(loss);
});
