import { z } from "zod";
import { headerName, httpUrl, label } from "./fields";
import { wishedHandle } from "./handles";
import { attempt, credential, defineRoutes, page, pageQuery, time } from "./route";

/** OAuth's client credentials. The server is asked for the `tokenUrl` and `scope` that are left out. */
export const mcpAuth = z.object({
  type: z.literal("oauth"),
  clientId: credential.min(1, "Must not be empty"),
  clientSecret: z.string().trim().min(1, "Must not be empty").max(8000),
  tokenUrl: httpUrl.optional(),
  scope: credential.optional(),
});

export const mcpServerInput = z.object({
  name: label,
  url: httpUrl,
  headers: z.record(headerName, credential).nullish(),
  auth: mcpAuth.nullish(),
});

/** What is left out is kept, and null clears. Another address as `url` also clears the stored `headers` and `auth`. */
export const mcpServerChange = mcpServerInput.partial().extend({
  /** The stored headers that stay beside `headers`, which otherwise replaces them all. */
  keepHeaders: z.array(headerName).max(100).optional(),
});

export const mcpServer = z.object({
  id: z.uuid(),
  handle: z.string(),
  name: z.string(),
  url: z.string(),
  headerNames: z.array(z.string()),
  auth: z
    .object({
      type: z.literal("oauth"),
      clientId: z.string(),
      tokenUrl: z.string().optional(),
      scope: z.string().optional(),
    })
    .nullable(),
  trusted: z.boolean(),
  createdAt: time,
});

export const mcpServerRoutes = defineRoutes({
  createMcpServer: {
    method: "POST",
    path: "/mcp-servers",
    access: "member",
    summary: "Add an MCP server",
    body: mcpServerInput.extend(wishedHandle),
    response: mcpServer,
    status: 201,
    warns: true,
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
    summary: "Change an MCP server; another address clears its stored credentials",
    body: mcpServerChange,
    response: mcpServer,
    warns: true,
  },
  deleteMcpServer: {
    method: "DELETE",
    path: "/mcp-servers/{id}",
    access: "member",
    summary: "Delete an MCP server that no agent uses",
    warns: true,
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

export type McpAuth = z.infer<typeof mcpAuth>;
export type McpServer = z.infer<typeof mcpServer>;
export type McpServerInput = z.infer<typeof mcpServerInput>;
export type McpServerChange = z.infer<typeof mcpServerChange>;
