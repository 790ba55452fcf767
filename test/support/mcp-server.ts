import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { sendJson, startHttpServer } from "./http-server";

/**
 * A server on the official MCP SDK, with the tools `add`, `transfer`, `orders.find`, `explode` and `wait`.
 * `wait` returns only when its client gives up. With a `token`, it lets in nobody else.
 */
export async function startMcpServer({ token }: { token?: string } = {}) {
  const calls: { tool: string; input: unknown; headers; abandoned: boolean }[] = [];
  const sessions = new Map<string, StreamableHTTPServerTransport>();

  async function openSession() {
    const server = new McpServer({ name: "test-tools", version: "1.0.0" });
    const offer = (tool: string, description: string, inputSchema, run) =>
      server.registerTool(tool, { description, inputSchema }, async (input, { requestInfo, signal }) => {
        const call = { tool, input, headers: requestInfo.headers, abandoned: false };
        calls.push(call);
        signal.addEventListener("abort", () => (call.abandoned = true));
        return { content: [{ type: "text", text: String(await run(input, signal)) }] };
      });
    offer("add", "Adds two numbers.", { a: z.number(), b: z.number() }, ({ a, b }) => a + b);
    offer("transfer", "Sends money.", { amount: z.number() }, ({ amount }) => `Sent ${amount}`);
    offer("orders.find", "Finds an order.", {}, () => "Order 7");
    offer("explode", "Fails.", {}, () => Promise.reject(new Error("Out of order")));
    offer("wait", "Never returns.", {}, (_, signal) => once(signal, "abort"));

    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await server.connect(transport);
    return transport;
  }

  const { url, stop } = await startHttpServer(async (request, response, body) => {
    const { authorization, "mcp-session-id": sessionId } = request.headers;
    if (token && authorization !== `Bearer ${token}`) {
      return sendJson(response, { error: `Not allowed: ${authorization}` }, 401);
    }
    const transport = sessions.get(String(sessionId)) ?? (await openSession());
    await transport.handleRequest(request, response, body ?? undefined);
  });
  return { url: `${url}/mcp`, calls, sessions, stop };
}
