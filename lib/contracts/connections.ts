/** What model agents connect to: model providers and MCP servers. */
import { z } from "zod";
import { httpUrl, label } from "./fields";
import { credential, defineRoutes, page, pageQuery, time, word } from "./route";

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

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, "Must be a header name, such as Authorization");

export const mcpServerInput = z.object({
  name: label,
  url: httpUrl,
  headers: z.record(z.string().trim().pipe(headerName), credential).nullish(),
});

/** What is left out is kept, and null clears. A new `url` also clears the stored `headers`. */
export const mcpServerChange = mcpServerInput.partial();

export const mcpServer = z.object({
  id: z.uuid(),
  name: z.string(),
  url: z.string(),
  headerNames: z.array(z.string()),
  trusted: z.boolean(),
  createdAt: time,
});

/** Trying an outside server is a 200 either way. */
export const attempt = <Found extends z.ZodRawShape>(found: Found) =>
  z.discriminatedUnion("ok", [
    z.object({ ok: z.literal(true), ...found }),
    z.object({ ok: z.literal(false), error: z.string() }),
  ]);

export const connectionRoutes = defineRoutes({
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
  createMcpServer: {
    method: "POST",
    path: "/mcp-servers",
    access: "member",
    summary: "Add an MCP server",
    body: mcpServerInput,
    response: mcpServer,
    status: 201,
  },
  listMcpServers: {
    method: "GET",
    path: "/mcp-servers",
    access: "viewer",
    summary: "The MCP servers",
    query: pageQuery,
    response: page(mcpServer),
  },
  updateMcpServer: {
    method: "PATCH",
    path: "/mcp-servers/{id}",
    access: "member",
    summary: "Change an MCP server; a new URL clears its stored headers",
    body: mcpServerChange,
    response: mcpServer,
  },
  deleteMcpServer: {
    method: "DELETE",
    path: "/mcp-servers/{id}",
    access: "member",
    summary: "Delete an MCP server that no agent uses",
  },
  testMcpServer: {
    method: "POST",
    path: "/mcp-servers/{id}/test",
    access: "member",
    summary: "Try the connection, and list the server's tools",
    response: attempt({
      tools: z.array(z.object({ name: z.string(), description: z.string().default("") })),
    }),
  },
});

export type Provider = z.infer<typeof provider>;
export type ProviderInput = z.infer<typeof providerInput>;
export type ProviderChange = z.infer<typeof providerChange>;
export type McpServer = z.infer<typeof mcpServer>;
export type McpServerInput = z.infer<typeof mcpServerInput>;
export type McpServerChange = z.infer<typeof mcpServerChange>;
