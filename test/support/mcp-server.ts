import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Readable } from "node:stream";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { sendJson, startHttpServer } from "./http-server";

/** A PNG of one pixel. */
export const pixel =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const said = (text) => ({ content: [{ type: "text", text: String(text) }] });

const tools = {
  add: ["Adds two numbers.", { a: z.number(), b: z.number() }, ({ a, b }) => said(a + b)],
  transfer: ["Sends money.", { amount: z.number() }, ({ amount }) => said(`Sent ${amount}`)],
  "orders.find": ["Finds an order.", {}, () => said("Order 7")],
  rows: ["Runs a query.", {}, () => ({ ...said("2 rows"), structuredContent: { rows: ["Ada", "Bo"] } })],
  chart: ["Draws a chart.", {}, () => ({ content: [{ type: "image", data: pixel, mimeType: "image/png" }] })],
  explode: ["Fails.", {}, () => Promise.reject(new Error("Out of order"))],
  wait: ["Never returns.", {}, (_, signal) => once(signal, "abort").then(said)],
};

/** Each gives the handler of one transport. `equip` puts the tools on a server. */
const transports = {
  async streamable(equip, sessions) {
    return async (request, response, body) => {
      const id = request.headers["mcp-session-id"];
      if (id && !sessions.has(id)) return sendJson(response, { error: "Session not found" }, 404);
      const transport =
        sessions.get(id) ??
        new StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (id) => void sessions.set(id, transport),
          onsessionclosed: (id) => void sessions.delete(id),
        });
      if (!id) await equip(McpServer).connect(transport);
      await transport.handleRequest(request, response, body ?? undefined);
    };
  },

  async sse(equip, sessions) {
    return async (request, response, body) => {
      const open = sessions.get(request.url.split("sessionId=")[1]);
      if (open) return open.handlePostMessage(request, response, body);
      if (request.method !== "GET") return response.writeHead(405).end();
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      response.on("close", () => sessions.delete(transport.sessionId));
      await equip(McpServer).connect(transport);
    };
  },

  async "2026-07-28"(equip) {
    const sdk = await import("@modelcontextprotocol/server");
    const handler = sdk.createMcpHandler(() => equip(sdk.McpServer), { legacy: "reject" });
    return async ({ method, url, headers }, response, body) => {
      const gone = new AbortController();
      response.on("close", () => response.writableFinished || gone.abort());
      const init = { method, headers, body: body && JSON.stringify(body), signal: gone.signal };
      const reply = await handler.fetch(new Request(`http://${headers.host}${url}`, init));
      response.writeHead(reply.status, Object.fromEntries(reply.headers));
      Readable.from(reply.body ?? []).pipe(response);
    };
  },
};

export const mcpTransports = Object.keys(transports);

/**
 * A server on an official MCP SDK that `speaks` one transport alone, with the tools above. `wait` returns only
 * when its client gives up. With a `token`, it lets in nobody else. `front` may answer in its place.
 */
export async function startMcpServer({
  token = "",
  speaks = "streamable",
  front = (_request, _response, _body): unknown => undefined,
} = {}) {
  const calls: { tool: string; input: unknown; headers; abandoned: boolean }[] = [];
  /** The method of every message so far. */
  const methods: string[] = [];
  const sessions = new Map();

  function equip(Server) {
    const server = new Server({ name: "test-tools", version: "1.0.0" });
    for (const [tool, [description, shape, run]] of Object.entries(tools)) {
      server.registerTool(tool, { description, inputSchema: z.object(shape) }, async (input, context) => {
        const { signal } = context.mcpReq ?? context;
        const headers = context.requestInfo?.headers ?? Object.fromEntries(context.http.req.headers);
        const call = { tool, input, headers, abandoned: false };
        calls.push(call);
        signal.addEventListener("abort", () => (call.abandoned = true));
        return run(input, signal);
      });
    }
    return server;
  }

  const handle = await transports[speaks](equip, sessions);
  const { url, stop } = await startHttpServer(async (request, response, body) => {
    const { authorization } = request.headers;
    if (body?.method) methods.push(body.method);
    if (token && authorization !== `Bearer ${token}`) {
      return sendJson(response, { error: `Not allowed: ${authorization}` }, 401);
    }
    if (!front(request, response, body) && !response.headersSent) await handle(request, response, body);
  });
  return { url: `${url}/mcp`, calls, methods, sessions, stop };
}
