import ipaddr from "ipaddr.js";
import { createOutbound } from "@/server/core/outbound";
import { createSecrets } from "@/server/core/secrets";
import { connectMcp } from "@/server/runtimes/mcp/session";
import { onCleanUp } from "./cleanup";
import { sendJson, startHttpServer } from "./http-server";

/** Berth's session with a server, with no database behind it. */
export async function openSession({ url }, { headers, auth, signal, limits, maxBytes = 30e6 } = {}) {
  const config = {
    BERTH_ALLOW_NETWORKS: [ipaddr.parseCIDR("127.0.0.0/8")],
    BERTH_MAX_OUTPUT_BYTES: maxBytes,
  };
  const core = { config, secrets: createSecrets("test"), outbound: createOutbound(config) };
  onCleanUp(core.outbound.close);
  const seal = (value) => (value ? core.secrets.seal(JSON.stringify(value)) : null);
  const row = { name: "Tools", url, trusted: false, sealedHeaders: seal(headers), sealedAuth: seal(auth) };
  const session = await connectMcp(
    core,
    row,
    signal,
    limits && { handshakeMs: 30_000, callMs: 60_000, ...limits },
  );
  onCleanUp(session.close);
  return { ...session, call: (name, input = {}, trace = {}) => session.call(name, input, trace) };
}

export const sseEvent = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;

export const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });

/**
 * A server written without an SDK, which may send what none would. `script` has a function for each method,
 * and for `GET`. What one returns is the result, and one that returns nothing answers by itself.
 */
export async function startScriptedMcp(script, revision = "2025-11-25") {
  const capabilities = { tools: {} };
  const isStateless = revision === "2026-07-28";
  const greeting = isStateless
    ? {
        "server/discover": () => ({
          supportedVersions: [revision],
          capabilities,
          ttlMs: 0,
          cacheScope: "public",
        }),
      }
    : {
        initialize: () => ({
          protocolVersion: revision,
          capabilities,
          serverInfo: { name: "s", version: "1" },
        }),
      };
  const methods = {
    "tools/list": () => ({ tools: [{ name: "run", inputSchema: { type: "object" } }] }),
    ...greeting,
    ...script,
  };
  /** Every message so far. */
  const received = [];

  const { url } = await startHttpServer(async (request, response, message) => {
    if (message) received.push(message);
    if (message && !(message.method && "id" in message)) return response.writeHead(202).end();
    const handle = methods[message?.method ?? request.method];
    if (!handle) return response.writeHead(message ? 400 : 405).end();
    const result = await handle({ ...message, request, response });
    if (!result) return;
    const typed = isStateless ? { resultType: "complete", ...result } : result;
    sendJson(response, { jsonrpc: "2.0", id: message.id, result: typed });
  });
  return { url: `${url}/mcp`, received };
}
