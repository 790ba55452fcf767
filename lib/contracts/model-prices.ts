/** What a provider charges the owner for a model. Callers never see it. */
import { z } from "zod";
import { label, microUsd } from "./fields";
import { defineRoutes } from "./route";

const rate = microUsd.max(1e11, "Must be at most $100,000");

export const providerRates = z.strictObject({
  perMillionInputTokens: rate,
  perMillionOutputTokens: rate,
  /** Where absent, these cost what other input does. */
  perMillionCacheReadTokens: rate.optional(),
  perMillionCacheWriteTokens: rate.optional(),
  /** Where absent, they cost what other output does. */
  perMillionReasoningTokens: rate.optional(),
  perCall: rate.optional(),
});

export const isSameModel = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** The owner's own figures, which take the place of the list prices. */
export const modelPrices = z
  .array(providerRates.extend({ model: label }))
  .max(200)
  .superRefine((prices, context) => {
    for (const [index, { model }] of prices.entries()) {
      if (prices.findIndex((each) => isSameModel(each.model, model)) < index)
        context.addIssue({ code: "custom", path: [index, "model"], message: "Has a price already" });
    }
  });

export const modelPriceRoutes = defineRoutes({
  getModelPrice: {
    method: "GET",
    path: "/providers/{id}/price",
    access: "viewer",
    summary: "What a model costs at this provider: its list price, and the owner's own",
    query: z.object({ model: label }),
    response: z.object({
      /** For a short prompt: some models charge more for a long one. Null where unknown. */
      list: providerRates.nullable(),
      override: providerRates.nullable(),
    }),
  },
});

export type ProviderRates = z.infer<typeof providerRates>;
export type ModelPrices = z.infer<typeof modelPrices>;
