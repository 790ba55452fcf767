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
