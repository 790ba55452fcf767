/** MCP's transport: Berth checks the key and reads the body, and the SDK speaks the protocol. */
import {
  createMcpHandler,
  isJSONRPCRequest,
  isLegacyRequest,
  ProtocolErrorCode,
  type JSONRPCRequest,
} from "@modelcontextprotocol/server";
import type { Call } from "../callers/call";
import type { Callers } from "../callers/callers";
import { readBody } from "../callers/http/body";
import { httpCall, jsonResponse, requireVerb } from "../callers/http/http";
import { parseJson } from "../callers/http/json";
import { refusalOf } from "../callers/http/refusal";
import { WireError } from "../callers/http/wire-error";
import { InFlight } from "../callers/in-flight";
import type { BerthError } from "../core/errors";
import { clientOf, newSessionId, sessionHeader, type Exchange } from "./exchange";
import { relay } from "./relay";
import { eventIdsFor, findResumed } from "./resume";
import { createServer } from "./server";
import { actOn } from "./session";

const maxBatch = 10;

const isToolCall = (message: unknown): message is JSONRPCRequest =>
  isJSONRPCRequest(message) && message.method === "tools/call";

async function answer(exchange: Exchange, request: Request, body: unknown, done: () => void) {
  const { config } = exchange.deps;
  const handler = createMcpHandler(() => createServer(exchange), {
    keepAliveMs: config.BERTH_HEARTBEAT_SECONDS * 1000,
  });
  const response = await handler.fetch(request, { parsedBody: body });
  const sessionId = response.ok && !exchange.client.isModern && newSessionId(body);
  if (sessionId) response.headers.set(sessionHeader, sessionId);
  return relay(exchange, response, isToolCall(body) ? eventIdsFor(exchange, body) : undefined, done);
}

async function post(deps: Callers, call: Call, request: Request, held: InFlight, done: () => void) {
  const text = await readBody(request, deps.config, (bytes) => held.admit(deps, call.caller, bytes));
  const { value: body, problem } = parseJson(text, deps.config);
  if (problem) throw problem;
  // 2025-03-26 has batches, which must not be a way around the key's rate limit.
  const messages: unknown[] = Array.isArray(body) ? body : [body];
  if (messages.length > maxBatch || messages.filter(isToolCall).length > 1)
    throw new WireError(
      "bad-request",
      `A batch may hold ${maxBatch} messages, and one tool call among them.`,
    );

  const client = clientOf(request.headers, body, !(await isLegacyRequest(request, body)));
  const exchange = { deps, call, client };
  if (client.sessionId) await actOn(exchange, messages);
  return answer(exchange, request, body, done);
}

/** The call is made again, as the POST that it was, but only to wait for its task. */
async function resume(deps: Callers, call: Call, { url, headers: given, signal }: Request, done: () => void) {
  const exchange = { deps, call, client: clientOf(given, undefined, false) };
  const { body, resumes } = await findResumed(exchange, given.get("last-event-id") ?? "");
  const headers = new Headers(given);
  headers.set("content-type", "application/json");
  headers.set("accept", "application/json, text/event-stream");
  return answer({ ...exchange, resumes }, new Request(url, { method: "POST", headers, signal }), body, done);
}

function rpcCodeOf(error: BerthError): number {
  if (error instanceof WireError && error.kind === "not-json") return ProtocolErrorCode.ParseError;
  return error.code === "internal" ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidRequest;
}

export async function serve(deps: Callers, request: Request): Promise<Response> {
  // The SDK keeps a request until it is answered, so its bytes count for that long, apart from the reply's.
  const [held, inFlight] = [new InFlight(), new InFlight()];
  const done = () => [held, inFlight].forEach((each) => each.release());
  try {
    if (!/\/api\/mcp\/?(\?|$)/.test(request.url))
      throw new WireError(
        "no-such-method",
        `There is nothing at this URL. Use ${deps.config.callersUrl}/mcp.`,
      );
    const isResuming = request.method === "GET" && request.headers.has("last-event-id");
    if (!isResuming) requireVerb(request, "POST");

    const call = httpCall("mcp", request, await deps.auth.authenticate(request.headers), {}, inFlight);
    return await (isResuming ? resume(deps, call, request, done) : post(deps, call, request, held, done));
  } catch (thrown) {
    done();
    const { error, status, headers } = refusalOf(thrown, deps.log, request.headers.get("x-request-id"));
    const body = { jsonrpc: "2.0", id: null, error: { code: rpcCodeOf(error), message: error.message } };
    return jsonResponse(body, status, headers);
  }
}
