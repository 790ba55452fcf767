import { z } from "zod";
import { upstreamError } from "../upstream-error";
import type { Provider } from "./providers";

const models = z.array(
  z.union([
    z.string(),
    z.object({ id: z.string() }).transform(({ id }) => id),
    z.object({ name: z.string() }).transform(({ name }) => name.replace(/^models\//, "")),
  ]),
);

const cursors = {
  has_more: z.boolean().nullish(),
  last_id: z.string().nullish(),
  nextPageToken: z.string().nullish(),
};

const page = z.union([
  // Ollama says null while it has no model.
  z.object({ data: models.nullable(), ...cursors }),
  z.object({ models, ...cursors }).transform(({ models, ...rest }) => ({ data: models, ...rest })),
]);

const mostPages = 100;

const hints: Record<number, string> = {
  401: " Check the API key.",
  403: " Check the API key.",
  404: " Check the base URL, which usually ends in /v1.",
};

async function readPage({ modelsUrl, fetch, headers }: Provider, query: string) {
  const response = await fetch(modelsUrl + query, { headers });
  const body: unknown = await response.json().catch(() => null);
  const listed = page.safeParse(Array.isArray(body) ? { data: body } : body);
  if (!response.ok) throw new Error(`It answered ${response.status}.${hints[response.status] ?? ""}`);
  if (!listed.success) throw new Error(`Its answer is not a list of models.${hints[404]}`);
  return listed.data;
}

/** The ids of all the provider's models, from every page. */
export async function listModels(provider: Provider): Promise<string[]> {
  const ids = new Set<string>();
  try {
    for (let query = "", count = 0; count < mostPages; count++) {
      const { data, has_more: hasMore, last_id: lastId, nextPageToken } = await readPage(provider, query);
      for (const id of data ?? []) ids.add(id);
      const after = provider.kind === "anthropic" ? "after_id" : "after";
      const cursor = nextPageToken || (hasMore && (lastId ?? data?.at(-1)));
      const next = cursor && `?${new URLSearchParams({ [nextPageToken ? "pageToken" : after]: cursor })}`;
      if (!next || next === query) break;
      query = next;
    }
    return [...ids].sort();
  } catch (error) {
    throw upstreamError(`Asking ${provider.modelsUrl} failed`, error, [provider.apiKey]);
  }
}
