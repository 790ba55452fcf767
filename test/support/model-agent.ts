import { host, tokenPrices } from "./hosting";
import { startModelServer, type ModelServerOptions } from "./model-server";
import type { Owner } from "./owner";

/** A task costs 100, an input token 1 and an output token 2. */
export const prices = { perTask: 100, perMillionInputTokens: 1e6, perMillionOutputTokens: 2e6 };

/** A key, with no rate limit, at a new priced agent on the scripted model. */
export async function issueModelKey(owner: Owner, model: { baseUrl: string }, key = {}) {
  const provider = await owner.api.createProvider({
    body: { name: "Scripted", kind: "openai-compatible", baseUrl: model.baseUrl },
  });
  const runtime = {
    kind: "model",
    providerId: provider.id,
    model: "scripted",
    instructions: "Answer.",
  } as const;
  const agent = await owner.createAgent({ runtime, priceMicroUsd: prices });
  return { ...(await owner.issueKey(agent.id, { requestsPerMinute: null, ...key })), agentId: agent.id };
}

/** The provider and the model that an owner would choose for each service. Any other is OpenAI-compatible. */
const choices = {
  openai: [{ kind: "openai", api: "responses" }, "gpt-5.6"],
  azure: [{ kind: "azure" }, "my-deployment"],
  anthropic: [{ kind: "anthropic" }, "claude-opus-4-7"],
  gemini: [{ kind: "google" }, "gemini-3-pro"],
};

export const choiceFor = (service) => choices[service] ?? [{ kind: "openai-compatible" }, "scripted"];

/** A stand-in for a service, and an agent on it that charges for tokens. */
export async function hostOn(
  owner: Owner,
  options: ModelServerOptions,
  { provider = {}, path = "", maxOutputTokens = undefined, ...settings } = {},
) {
  const model = await startModelServer(undefined, { apiKey: "key-1", ...options });
  const [fields, name] = choiceFor(options.service);
  const body = { name: "Models", baseUrl: model.baseUrl + path, apiKey: "key-1", ...fields, ...provider };
  const { id } = await owner.api.createProvider({ body });
  const runtime = { kind: "model", providerId: id, model: name, instructions: "Be brief.", ...settings };
  return {
    ...(await host(owner, runtime, { priceMicroUsd: tokenPrices, maxOutputTokens })),
    model,
    runtime,
    /** The last request that the stand-in took. */
    sent: () => model.requests.at(-1).body,
    test: () => owner.api.testProvider({ params: { id }, body: { ...runtime, maxOutputTokens } }),
  };
}

export const ask = (question: string) => ({ toolCalls: [{ name: "ask_caller", input: { question } }] });
