import type { LanguageModelV3 } from "@ai-sdk/provider";
import { LRUCache } from "lru-cache";
import type { Core } from "../../core/core";
import type { Outbound, OutboundRules } from "../../core/outbound";

export interface ProviderRow {
  name: string;
  kind: string;
  baseUrl: string | null;
  sealedApiKey: string | null;
  trusted: boolean;
}

/** Both are always given, or the SDK would take the operator's own from the environment. */
interface ProviderAccess {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

interface ProviderKind {
  defaultUrl?: string;
  /** For the list of models, which the SDK does not fetch. */
  headers(apiKey: string): Record<string, string>;
  /** Each package is loaded on first use, to keep the start light. */
  model(access: ProviderAccess, id: string): Promise<LanguageModelV3>;
}

const bearer = (apiKey: string): Record<string, string> =>
  apiKey ? { authorization: `Bearer ${apiKey}` } : {};

const kinds: Record<string, ProviderKind> = {
  "openai-compatible": {
    headers: bearer,
    async model(access, id) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const features = { includeUsage: true, supportsStructuredOutputs: true };
      return createOpenAICompatible({ name: "openaiCompatible", ...access, ...features }).chatModel(id);
    },
  },
  openai: {
    defaultUrl: "https://api.openai.com/v1",
    headers: bearer,
    model: async (access, id) => (await import("@ai-sdk/openai")).createOpenAI(access).chat(id),
  },
  anthropic: {
    defaultUrl: "https://api.anthropic.com/v1",
    headers: (apiKey) => ({ "x-api-key": apiKey, "anthropic-version": "2023-06-01" }),
    model: async (access, id) => (await import("@ai-sdk/anthropic")).createAnthropic(access)(id),
  },
  google: {
    defaultUrl: "https://generativelanguage.googleapis.com/v1beta",
    headers: (apiKey) => ({ "x-goog-api-key": apiKey }),
    model: async (access, id) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(access)(id),
  },
};

const keptModels = new WeakMap<Outbound, LRUCache<string, Promise<LanguageModelV3>>>();

/** Calls share a model, since the SDK may compile about 90 KB of schemas for each that it makes. */
function sharedModel(outbound: Outbound, madeFrom: unknown[], make: () => Promise<LanguageModelV3>) {
  const models = keptModels.get(outbound) ?? new LRUCache({ max: 100 });
  keptModels.set(outbound, models);
  const key = JSON.stringify(madeFrom);
  const model = models.get(key) ?? make();
  models.set(key, model);
  return model;
}

export function openProvider(
  { secrets, outbound }: Core,
  row: ProviderRow,
  limits: Omit<OutboundRules, "trustedUrls">,
) {
  const kind = kinds[row.kind];
  const url = row.baseUrl ?? kind?.defaultUrl;
  if (!kind || !url) throw new Error(`The provider ${row.name} needs a base URL.`);
  const access: ProviderAccess = {
    // People paste the URL of the completions endpoint as often as the base.
    baseURL: url.replace(/(\/chat\/completions)?\/*$/, ""),
    apiKey: row.sealedApiKey ? secrets.open(row.sealedApiKey) : "",
    fetch: outbound.fetcher({ ...limits, trustedUrls: row.trusted ? [url] : [] }),
  };
  return {
    ...access,
    name: row.name,
    kind: row.kind,
    headers: kind.headers(access.apiKey),
    model: (id: string) => sharedModel(outbound, [row, limits, id], () => kind.model(access, id)),
  };
}

export type Provider = ReturnType<typeof openProvider>;
