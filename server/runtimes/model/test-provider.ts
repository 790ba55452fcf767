import { z } from "zod";
import type { Core } from "../../core/core";
import { upstreamError } from "../upstream-error";
import { callModel, wholeReply } from "./call-model";
import { openProvider, type Provider, type ProviderRow } from "./providers";

const modelList = z.union([
  z.object({ data: z.array(z.object({ id: z.string() })) }).transform(({ data }) => data.map(({ id }) => id)),
  z
    .object({ models: z.array(z.object({ name: z.string() })) })
    .transform(({ models }) => models.map(({ name }) => name.replace(/^models\//, ""))),
]);

const hints: Record<number, string> = {
  401: " Check the API key.",
  403: " Check the API key.",
  404: " Check the base URL, which usually ends in /v1.",
};

async function listModels({ baseURL, apiKey, fetch, headers }: Provider): Promise<string[]> {
  const url = `${baseURL}/models`;
  try {
    const response = await fetch(url, { headers });
    const listed = modelList.safeParse(await response.json().catch(() => null));
    if (!response.ok) throw new Error(`It answered ${response.status}.${hints[response.status] ?? ""}`);
    if (!listed.success) throw new Error(`Its answer is not a list of models.${hints[404]}`);
    return listed.data.sort();
  } catch (error) {
    throw upstreamError(`Asking ${url} failed`, error, [apiKey]);
  }
}

export async function testProvider(core: Core, row: ProviderRow, model?: string) {
  const provider = openProvider(core, row, { timeoutMs: 60_000, maxBytes: 8 * 2 ** 20 });
  if (!model) return { models: await listModels(provider) };

  await wholeReply(
    callModel(provider, model, {
      prompt: [{ role: "user", content: [{ type: "text", text: "Say OK." }] }],
      maxOutputTokens: 16,
    }),
  );
  // The model answers, and that is the test. Not every server has a list.
  return { models: await listModels(provider).catch(() => [model]) };
}
