import { z } from "zod";
import { headerName, httpUrl, label } from "./fields";
import { attempt, credential, defineRoutes, page, pageQuery, time } from "./route";

export const mcpServerInput = z.object({
  name: label,
  url: httpUrl,
  headers: z.record(headerName, credential).nullish(),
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

export const mcpServerRoutes = defineRoutes({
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

export type McpServer = z.infer<typeof mcpServer>;
export type McpServerInput = z.infer<typeof mcpServerInput>;
export type McpServerChange = z.infer<typeof mcpServerChange>;
