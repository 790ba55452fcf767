import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onCleanUp } from "./cleanup";

/** The first is spoken by the official client 2, the second by the official client 1. */
export const mcpRevisions = ["2026-07-28", "2025-11-25"] as const;

/** Where callers reach /api/mcp, going by the key's Card URL. */
export const mcpUrlOf = ({ cardUrl }) => cardUrl.replace(/\/a2a\/cards\/.*/, "/mcp");

/** An official client, given a URL and a key. With `onForm` it has elicitation. */
export async function connectMcp(revision: string, access, options = {}) {
  const { onForm, url = mcpUrlOf(access), headers = { authorization: `Bearer ${access.key}` } } = options;
  const isModern = revision === mcpRevisions[0];
  const info = { name: "test", version: "1" };
  const capabilities = onForm ? { elicitation: {} } : {};
  const client = isModern
    ? new Client(info, { capabilities, versionNegotiation: { mode: { pin: revision } } })
    : new OldClient(info, { capabilities });
  if (onForm)
    client.setRequestHandler(isModern ? "elicitation/create" : ElicitRequestSchema, ({ params }, extra) =>
      onForm(params, extra.signal),
    );

  const Transport = isModern ? StreamableHTTPClientTransport : OldTransport;
  const transport = new Transport(new URL(url), {
    requestInit: { headers },
  });
  await client.connect(transport);
  onCleanUp(() => client.close());
  const { tools } = await client.listTools();

  function call(name: string, args, { _meta, ...rest } = {}) {
    const [params, options] = [
      { name, arguments: args, _meta },
      { timeout: 600_000, ...rest },
    ];
    return isModern ? client.callTool(params, options) : client.callTool(params, undefined, options);
  }
  /** Calls the agent's own tool, with a message or with all of its arguments. */
  const ask = (args, options?) =>
    call(tools[0].name, typeof args === "string" ? { message: args } : args, options);
  return { tools, call, ask, close: () => client.close() };
}

/** One request of 2026-07-28, by hand. `capabilities` are those that it declares. */
export function postMcp(
  access,
  method: string,
  params = {},
  { capabilities = {}, headers = {}, signal } = {},
) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": mcpRevisions[0],
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    ...params._meta,
  };
  const name = params.name ?? params.taskId;
  return fetch(mcpUrlOf(access), {
    method: "POST",
    signal,
    headers: {
      authorization: `Bearer ${access.key}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": mcpRevisions[0],
      "mcp-method": method,
      ...(name && { "mcp-name": name }),
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } }),
  });
}
