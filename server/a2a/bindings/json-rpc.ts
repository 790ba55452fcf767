import type { Caller } from "../../callers/auth/authenticator";
import type { Call } from "../../callers/call";
import type { Callers } from "../../callers/callers";
import type { Dialects } from "../dialects/dialects";
import type { Reply } from "../dialects/method";
import type { Explain, Failure } from "../failures";
import { InFlight } from "../../callers/in-flight";
import { readEnvelope, rpcError, rpcResult, type RpcId } from "./envelope";
import { readBody } from "../../callers/http/body";
import { failuresOf, a2aCall, requestedVersion } from "./http";
import { jsonResponse, replyTo, requireVerb } from "../../callers/http/http";
import { asSse, errorEvent, type SseFormat } from "./sse";
import { sseHeaders, sseResponse } from "../../callers/http/sse";

/** What proxies and HTTP clients act on keeps its status. Any other error is JSON-RPC's own, and travels as 200. */
const httpStatuses = new Set([401, 405, 413, 415, 429, 503]);

const statusOf = ({ httpStatus }: Failure) => (httpStatuses.has(httpStatus) ? httpStatus : 200);

const sseFormat = (id: RpcId, explain: Explain): SseFormat => ({
  result: (result) => rpcResult(id, result),
  error: (thrown) => rpcError(id, explain(thrown)),
});

/** `check` may refuse the caller, before the body is read. */
export async function serveJsonRpc(
  deps: Callers,
  dialects: Dialects,
  request: Request,
  check?: (caller: Caller) => Promise<void>,
): Promise<Response> {
  const { auth, config, log } = deps;
  const explain = failuresOf(log, request.headers.get("x-request-id"));
  const inFlight = new InFlight();
  let id: RpcId = null;
  let wantsErrorAsEvent = false;

  /** A function of its own, so that the body is let go of while the method is at work. */
  async function run(call: Call): Promise<Reply> {
    const admit = (bytes: number) => inFlight.admit(deps, call.caller, bytes);
    const envelope = readEnvelope(await readBody(request, config, admit), config);
    id = envelope.id;
    if (envelope.problem) throw envelope.problem;

    const version = requestedVersion(request);
    const method = dialects.rpcMethod(call.caller, version, envelope.method);
    // Older clients read the reply to a streaming method only as a stream, and would lose the error's cause.
    wantsErrorAsEvent =
      method.streams && version !== "1.0" && request.headers.get("accept") === "text/event-stream";
    return method.run(call, envelope.params);
  }

  try {
    requireVerb(request, "POST");
    const caller = await auth.authenticate(request.headers);
    await check?.(caller);
    const call = a2aCall(request, caller, inFlight);
    const reply = await run(call);
    return "frames" in reply
      ? sseResponse(
          asSse(reply.frames, sseFormat(id, explain)),
          config.BERTH_HEARTBEAT_SECONDS,
          call.replyHeaders,
        )
      : replyTo(call, rpcResult(id, reply.result), 200);
  } catch (error) {
    inFlight.release();
    const failure = explain(error);
    return wantsErrorAsEvent && statusOf(failure) === 200
      ? new Response(errorEvent(rpcError(id, failure)), { headers: sseHeaders })
      : jsonResponse(rpcError(id, failure), statusOf(failure), failure.headers);
  }
}
