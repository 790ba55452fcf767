import { z } from "zod";
import { agentSpec, modelRuntime } from "./agent-spec";
import { httpUrl, label } from "./fields";
import { wishedHandle } from "./handles";
import { modelPrices } from "./model-prices";
import { attempt, credential, defineRoutes, page, pageQuery, time, word } from "./route";

export const providerKinds = ["openai-compatible", "openai", "anthropic", "google", "azure"] as const;

const providerApis = ["responses", "chat"] as const;

/** The kinds that have both of OpenAI's APIs. */
export const hasApiChoice = (kind: string) => kind === "openai" || kind === "azure";

export const providerInput = z.object({
  name: label,
  kind: word(providerKinds),
  /** Left out, Berth chooses. */
  api: word(providerApis).nullish(),
  baseUrl: httpUrl.nullish(),
  apiKey: credential.nullish(),
  /** Replaces the whole list. */
  modelPrices: modelPrices.nullish(),
});

/** What is left out is kept, and null clears. Another address as `baseUrl` also clears the stored `apiKey`. */
export const providerChange = providerInput.omit({ kind: true }).partial();

export const provider = z.object({
  id: z.uuid(),
  handle: z.string(),
  name: z.string(),
  kind: word(providerKinds),
  api: word(providerApis).nullable(),
  baseUrl: z.string().nullable(),
  hasApiKey: z.boolean(),
  /** The admin saved its URL, which may therefore be loopback or private. */
  trusted: z.boolean(),
  modelPrices: z
    .string()
    .transform((stored) => JSON.parse(stored))
    .pipe(modelPrices),
  createdAt: time,
});

/** What of an agent decides the calls that its model gets. */
export const modelSettings = modelRuntime.omit({ kind: true, providerId: true });

/** With `model`, the test makes the call of an agent with these settings. */
export const providerTest = modelSettings
  .extend({ maxOutputTokens: agentSpec.shape.maxOutputTokens })
  .partial();

export const providerRoutes = defineRoutes({
  createProvider: {
    method: "POST",
    path: "/providers",
    access: "member",
    summary: "Add a model provider",
    body: providerInput.extend(wishedHandle),
    response: provider,
    status: 201,
    warns: true,
  },
  listProviders: {
    method: "GET",
    path: "/providers",
    access: "viewer",
    summary: "The model providers",
    query: pageQuery,
    response: page(provider),
  },
  getProvider: {
    method: "GET",
    path: "/providers/{id}",
    access: "viewer",
    summary: "One provider",
    response: provider,
  },
  updateProvider: {
    method: "PATCH",
    path: "/providers/{id}",
    access: "member",
    summary: "Change a provider; another address clears its stored key",
    body: providerChange,
    response: provider,
    warns: true,
  },
  deleteProvider: {
    method: "DELETE",
    path: "/providers/{id}",
    access: "member",
    summary: "Delete a provider that no agent uses",
    warns: true,
  },
  testProvider: {
    method: "POST",
    path: "/providers/{id}/test",
    access: "member",
    summary: "List the provider's models, and try one as an agent would call it",
    body: providerTest,
    copiedFrom: modelRuntime,
    response: attempt({ models: z.array(z.string()) }),
  },
});

export type Provider = z.infer<typeof provider>;
export type ModelSettings = z.infer<typeof modelSettings>;
export type ProviderTest = z.input<typeof providerTest>;
export type ProviderInput = z.infer<typeof providerInput>;
export type ProviderChange = z.infer<typeof providerChange>;
