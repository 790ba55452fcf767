import { z } from "zod";
import { httpUrl, label } from "./fields";
import { attempt, credential, defineRoutes, page, pageQuery, time, word } from "./route";

export const providerKinds = ["openai-compatible", "openai", "anthropic", "google"] as const;

export const providerInput = z.object({
  name: label,
  kind: word(providerKinds),
  baseUrl: httpUrl.nullish(),
  apiKey: credential.nullish(),
});

/** What is left out is kept, and null clears. A new `baseUrl` also clears the stored `apiKey`. */
export const providerChange = providerInput.omit({ kind: true }).partial();

export const provider = z.object({
  id: z.uuid(),
  name: z.string(),
  kind: word(providerKinds),
  baseUrl: z.string().nullable(),
  hasApiKey: z.boolean(),
  /** The admin saved its URL, which may therefore be loopback or private. */
  trusted: z.boolean(),
  createdAt: time,
});

export const providerRoutes = defineRoutes({
  createProvider: {
    method: "POST",
    path: "/providers",
    access: "member",
    summary: "Add a model provider",
    body: providerInput,
    response: provider,
    status: 201,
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
    summary: "Change a provider; a new URL clears its stored key",
    body: providerChange,
    response: provider,
  },
  deleteProvider: {
    method: "DELETE",
    path: "/providers/{id}",
    access: "member",
    summary: "Delete a provider that no agent uses",
  },
  testProvider: {
    method: "POST",
    path: "/providers/{id}/test",
    access: "member",
    summary: "Try the connection, and list the provider's models",
    body: z.object({ model: label.optional() }),
    response: attempt({ models: z.array(z.string()) }),
  },
});

export type Provider = z.infer<typeof provider>;
export type ProviderInput = z.infer<typeof providerInput>;
export type ProviderChange = z.infer<typeof providerChange>;
