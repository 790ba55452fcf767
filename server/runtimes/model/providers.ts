import { LRUCache } from "lru-cache";
import type { AgentVersion } from "../../agents/agent-version";
import { findTariff } from "../../billing/list-prices";
import type { ModelUse } from "../../billing/provider-cost";
import type { Core } from "../../core/core";
import { throughOutage } from "../../core/outage";
import type { Outbound, OutboundRules, Post } from "../../core/outbound";
import { anthropic } from "./apis/anthropic";
import type { Api, Model } from "./apis/api";
import { chat } from "./apis/chat";
import { google } from "./apis/google";
import { responses } from "./apis/responses";
import type { Quirk } from "./quirks";
import { readProvider, type ProviderRow } from "./read-provider";

export const defaultUrls: Record<string, string> = {
  openai: "https://api.openai.com/v1",
  anthropic: "https://api.anthropic.com/v1",
  google: "https://generativelanguage.googleapis.com/v1beta",
};

const deployment = /\/deployments\/[^/]+$/;

/** Where a provider's paths start, and the query that each request carries. */
function locate(kind: string, url: string) {
  const { origin, hostname, pathname, searchParams: query } = new URL(url);
  // People paste the URL of an endpoint as often as the base.
  let path = pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, "");
  const isAzure = kind === "azure" || query.has("api-version") || /\.azure\.(com|us|cn)$/.test(hostname);
  if (kind === "azure" || hostname.endsWith(".openai.azure.com") || query.has("api-version")) {
    path ||= "/openai";
    if (path.endsWith("/openai") && !query.has("api-version")) path += "/v1";
  }
  return { base: origin + path, query, isAzure };
}

function headersOf(kind: string, apiKey: string, isAzure: boolean): Record<string, string> {
  if (kind === "anthropic") return { "x-api-key": apiKey, "anthropic-version": "2023-06-01" };
  if (kind === "google") return { "x-goog-api-key": apiKey };
  if (!apiKey) return {};
  // Azure reads a key from its own header, and an Entra token from the usual one.
  return { authorization: `Bearer ${apiKey}`, ...(isAzure && { "api-key": apiKey }) };
}

/** The API to speak, and the one for a model or key that refuses it. */
function apisOf({ kind, api, baseUrl }: ProviderRow, base: string): [Api, Api?] {
  if (kind === "anthropic") return [anthropic];
  if (kind === "google") return [google];
  if (api) return [api === "responses" ? responses : chat];
  const prefersResponses = kind === "azure" ? !deployment.test(base) : kind === "openai" && !baseUrl;
  return prefersResponses ? [responses, chat] : [chat];
}

/** What is known without asking. The rest is learnt from refusals. */
function quirksOf(kind: string, model: string): Quirk[] {
  if (kind === "openai-compatible") return ["no-store"];
  return /^(o\d|gpt-[5-9])/.test(model) ? ["max-completion-tokens"] : [];
}

const keptModels = new WeakMap<Outbound, LRUCache<string, Promise<Model>>>();

/** Calls share a model, since the SDK may compile about 90 KB of schemas for each that it makes. */
function sharedModel(outbound: Outbound, key: string, make: () => Promise<Model>) {
  const models = keptModels.get(outbound) ?? new LRUCache({ max: 100 });
  keptModels.set(outbound, models);
  const model = models.get(key) ?? make();
  models.set(key, model);
  return model;
}

export interface ProviderLimits extends Omit<OutboundRules, "trustedUrls"> {
  /** How long a model may say nothing. */
  idleMs: number;
}

export function openProvider({ secrets, outbound }: Core, row: ProviderRow, limits: ProviderLimits) {
  const { name, kind } = row;
  const url = row.baseUrl ?? defaultUrls[kind];
  if (!url) throw new Error(`The provider ${name} needs a base URL.`);
  const { base, query, isAzure } = locate(kind, url);
  const apiKey = row.sealedApiKey ? secrets.open(row.sealedApiKey).trim() : "";
  const rules = { trustedUrls: row.trusted ? [url] : [], ...limits };
  function withQuery(input: unknown): URL {
    const target = new URL(String(input));
    for (const [parameter, value] of query) target.searchParams.set(parameter, value);
    return target;
  }
  const fetch: typeof globalThis.fetch = (input, init) => outbound.fetcher(rules)(withQuery(input), init);
  const post: Post = (input, request) => outbound.poster(rules)(withQuery(input), request);
  const headers = headersOf(kind, apiKey, isAzure);
  const [api, fallbackApi] = apisOf(row, base);
  const key = JSON.stringify(row);

  /** Azure's dated versions serve Chat Completions below a deployment, and all else beside them. */
  function baseFor({ name }: Api, model: string): string {
    if (name !== "chat") return base.replace(deployment, "");
    const needsDeployment = query.has("api-version") && base.endsWith("/openai");
    return needsDeployment ? `${base}/deployments/${encodeURIComponent(model)}` : base;
  }

  return {
    name,
    kind,
    /** Changes with any of the provider's settings. */
    key,
    host: new URL(base).host,
    modelsUrl: `${base.replace(deployment, "")}/models`,
    apiKey,
    headers,
    fetch,
    idleMs: limits.idleMs,
    api,
    fallbackApi,
    use: async (model: string): Promise<ModelUse> => ({ model, tariff: await findTariff(row, model) }),
    quirksOf: (model: string) => quirksOf(kind, model),
    model: (api: Api, model: string) =>
      sharedModel(outbound, JSON.stringify([key, limits, api.name, model]), () =>
        api.load({ baseURL: baseFor(api, model), apiKey, headers, fetch, post }, model),
      ),
  };
}

/** One of the agent's workspace, with the limits of a call that a task makes. */
export async function findProvider(core: Core, providerId: string, agent: AgentVersion, signal: AbortSignal) {
  const row = await throughOutage(() => readProvider(core, providerId, agent.workspaceId), signal);
  if (!row) throw new Error("The agent's provider has been deleted.");
  return openProvider(core, row, {
    timeoutMs: Math.ceil(core.config.BERTH_MAX_RUN_SECONDS * 1000),
    idleMs: core.config.BERTH_MODEL_IDLE_SECONDS * 1000,
    // Each token comes wrapped in an event of a few hundred bytes.
    maxBytes: core.config.BERTH_MAX_OUTPUT_BYTES + agent.spec.maxOutputTokens * 1024,
  });
}

export type Provider = ReturnType<typeof openProvider>;
