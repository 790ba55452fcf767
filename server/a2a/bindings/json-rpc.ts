import type { Caller } from "../auth/authenticator";
import type { A2aDeps } from "../deps";
import type { Dialects } from "../dialects/dialects";
import type { Explain, Failure } from "../failures";
import { readEnvelope, rpcError, rpcResult, type RpcId } from "./envelope";
import { readBody } from "./body";
import { failuresOf, httpCall, jsonResponse, requestedVersion, requireVerb } from "./http";
import { errorEvent, sseHeaders, sseResponse, type SseFormat } from "./sse";

/** What proxies and HTTP clients act on keeps its status. Any other error is JSON-RPC's own, and travels as 200. */
const httpStatuses = new Set([401, 405, 413, 415, 429, 503]);

const statusOf = ({ httpStatus }: Failure) => (httpStatuses.has(httpStatus) ? httpStatus : 200);

const sseFormat = (id: RpcId, explain: Explain): SseFormat => ({
  result: (result) => rpcResult(id, result),
  error: (thrown) => rpcError(id, explain(thrown)),
});

/** `admit` may refuse the caller, before the body is read. */
export async function serveJsonRpc(
  { auth, config, log }: A2aDeps,
  dialects: Dialects,
  request: Request,
  admit?: (caller: Caller) => Promise<void>,
): Promise<Response> {
  const explain = failuresOf(log, request.headers.get("x-request-id"));
  let id: RpcId = null;
  let wantsErrorAsEvent = false;
  try {
    requireVerb(request, "POST");
    const caller = await auth.authenticate(request.headers);
    await admit?.(caller);
    const envelope = readEnvelope(await readBody(request, config), config);
    id = envelope.id;
    if (envelope.problem) throw envelope.problem;

    const version = requestedVersion(request);
    const method = dialects.rpcMethod(caller, version, envelope.method);
    // Older clients read the reply to a streaming method only as a stream, and would lose the error's cause.
    wantsErrorAsEvent =
      method.streams && version !== "1.0" && request.headers.get("accept") === "text/event-stream";
    const call = httpCall(request, caller);
    const reply = await method.run(call, envelope.params);
    return "frames" in reply
      ? sseResponse(reply.frames, sseFormat(id, explain), config.BERTH_HEARTBEAT_SECONDS, call.replyHeaders)
      : jsonResponse(rpcResult(id, reply.result), 200, call.replyHeaders);
  } catch (error) {
    const failure = explain(error);
    return wantsErrorAsEvent && statusOf(failure) === 200
      ? new Response(errorEvent(rpcError(id, failure)), { headers: sseHeaders })
      : jsonResponse(rpcError(id, failure), statusOf(failure), failure.headers);
  }
}
