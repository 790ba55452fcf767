import { caller, userMessage } from "./caller";
import type { Owner } from "./owner";

/** An agent with this runtime, a key for it, and a caller that holds the key. */
export async function host(owner: Owner, runtime, agentFields = {}, keyFields = {}) {
  const agent = await owner.createAgent({ runtime, ...agentFields });
  const access = await owner.issueKey(agent.id, keyFields);
  const calls = caller(access);
  return {
    ...calls,
    agent,
    access,
    sendParts: async (parts, configuration?) =>
      (await calls.call("SendMessage", { message: userMessage("", { parts }), configuration })).task,
    /** The task as its owner sees it, with the cause of a failure. */
    inspect: (id: string) => owner.api.getTask({ params: { id } }),
    /** The task's ledger rows, oldest first. */
    ledger: async (taskId: string) => (await owner.api.listLedger({ query: { taskId } })).items.toReversed(),
  };
}

/** The runtime of a model agent on this server, for `host`. */
export async function modelRuntime(owner: Owner, { baseUrl }: { baseUrl: string }, apiKey?: string) {
  const body = { name: "Scripted", kind: "openai-compatible" as const, baseUrl, apiKey };
  const { id } = await owner.api.createProvider({ body });
  return { kind: "model", providerId: id, model: "scripted", instructions: "Be brief." };
}

/** One micro-USD for each token in, and two for each token out. */
export const tokenPrices = { perMillionInputTokens: 1_000_000, perMillionOutputTokens: 2_000_000 };

export const statusText = (task): string => task.status.message?.parts.map(({ text }) => text).join("") ?? "";

export const filePart = (content: string | Uint8Array, fields = {}) => ({
  raw: Buffer.from(content).toString("base64"),
  ...fields,
});
