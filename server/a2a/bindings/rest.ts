/** HTTP+JSON. 1.0 is at the binding's root, and 0.3 has the same paths under /v1. */
import { isJsonObject } from "@/lib/json";
import type { Config } from "../../core/config";
import { invalid } from "../../core/errors";
import type { Callers } from "../../callers/callers";
import { requireSpoken, unsupportedVersion, type Dialects } from "../dialects/dialects";
import type { V1Method } from "../dialects/v1/methods";
import { asRestError, asRpcError, type Explain, type Failure } from "../failures";
import { WireError } from "../../callers/http/wire-error";
import { InFlight } from "../../callers/in-flight";
import { readBody, type Admit } from "../../callers/http/body";
import { failuresOf, a2aCall, queryOf, requestedVersion } from "./http";
import { jsonResponse, replyTo, requireVerb } from "../../callers/http/http";
import { parseJson } from "../../callers/http/json";
import { sseResponse } from "../../callers/http/sse";
import { asSse, type SseFormat } from "./sse";

const routes: [path: RegExp, methods: Record<string, V1Method>][] = [
  [/^\/message:send$/, { POST: "SendMessage" }],
  [/^\/message:stream$/, { POST: "SendStreamingMessage" }],
  [/^\/tasks$/, { GET: "ListTasks" }],
  [/^\/tasks\/(?<id>[^/]+):cancel$/, { POST: "CancelTask" }],
  // The specification's text says POST, and its protobuf GET.
  [/^\/tasks\/(?<id>[^/]+):subscribe$/, { POST: "SubscribeToTask", GET: "SubscribeToTask" }],
  [/^\/tasks\/(?<id>[^/]+)$/, { GET: "GetTask" }],
  [
    /^\/tasks\/(?<taskId>[^/]+)\/pushNotificationConfigs$/,
    { POST: "CreateTaskPushNotificationConfig", GET: "ListTaskPushNotificationConfigs" },
  ],
  [
    /^\/tasks\/(?<taskId>[^/]+)\/pushNotificationConfigs\/(?<id>[^/]+)$/,
    { GET: "GetTaskPushNotificationConfig", DELETE: "DeleteTaskPushNotificationConfig" },
  ],
  [/^\/(extendedAgentCard|card)$/, { GET: "GetExtendedAgentCard" }],
];

const noSuchPath = () => new WireError("no-such-method", "The HTTP+JSON binding has no such path.");

function decodeSegment([name, segment]: [string, string]): [string, string] {
  try {
    return [name, decodeURIComponent(segment)];
  } catch {
    throw invalid(name, "Must be percent-encoded UTF-8");
  }
}

function route(request: Request, path: string) {
  for (const [pattern, methods] of routes) {
    const match = pattern.exec(path);
    if (!match) continue;
    requireVerb(request, ...Object.keys(methods));
    const inPath = Object.fromEntries(Object.entries(match.groups ?? {}).map(decodeSegment));
    return { name: methods[request.method], inPath };
  }
  throw noSuchPath();
}

async function readParams(request: Request, config: Config, admit: Admit): Promise<object> {
  if (request.method !== "POST") return Object.fromEntries(queryOf(request) ?? []);
  const { value, problem } = parseJson((await readBody(request, config, admit)) || "{}", config);
  if (problem) throw problem;
  if (!isJsonObject(value)) throw invalid("body", "Must be an object");
  return value;
}

/** The one that `Accept` prefers or, where it names neither, the one that the request is in. */
function replyType({ headers }: Request): string {
  const named = (headers.get("accept") ?? "").toLowerCase().matchAll(/(application\/(?:a2a\+)?json)([^,]*)/g);
  const [best] = [...named]
    .map(([, type, params = ""]) => ({ type, weight: Number(/q=([\d.]+)/.exec(params)?.[1] ?? 1) }))
    .sort((a, b) => b.weight - a.weight);
  return (
    best?.type ?? /^application\/a2a\+json/.exec(headers.get("content-type") ?? "")?.[0] ?? "application/json"
  );
}

/** 0.3 had JSON-RPC's error objects here, and some statuses of its own. */
const errorBody = (failure: Failure, older: boolean) => (older ? asRpcError(failure) : asRestError(failure));

const olderStatuses: Partial<Record<V1Method, number>> = {
  SendMessage: 201,
  CancelTask: 202,
  CreateTaskPushNotificationConfig: 201,
  DeleteTaskPushNotificationConfig: 204,
};

const sseFormat = (older: boolean, explain: Explain): SseFormat => ({
  result: (result) => result,
  error: (thrown) => errorBody(explain(thrown), older),
});

export async function serveRest(
  deps: Callers,
  dialects: Dialects,
  request: Request,
  path: string,
): Promise<Response> {
  const { auth, config, log } = deps;
  const inFlight = new InFlight();
  const explain = failuresOf(log, request.headers.get("x-request-id"));
  const older = path.startsWith("/v1/");
  const typeHeader = { "content-type": replyType(request) };
  try {
    const caller = await auth.authenticate(request.headers);
    const version = requestedVersion(request);
    requireSpoken(caller, version);
    const { name, inPath } = route(request, older ? path.slice("/v1".length) : path);
    if (older === (version === "1.0")) {
      throw unsupportedVersion("Paths under /v1 are A2A 0.3. The others need the header A2A-Version: 1.0.");
    }
    const method = name && (older ? dialects.v03Rest : dialects.v1)[name];
    if (!method) throw noSuchPath();

    const call = a2aCall(request, caller, inFlight);
    const admit = (bytes: number) => inFlight.admit(deps, caller, bytes);
    const reply = await readParams(request, config, admit).then((params) =>
      method.run(call, { ...params, ...inPath }),
    );
    if ("frames" in reply) {
      return sseResponse(
        asSse(reply.frames, sseFormat(older, explain)),
        config.BERTH_HEARTBEAT_SECONDS,
        call.replyHeaders,
      );
    }
    const status = (older && olderStatuses[name]) || 200;
    if (status !== 204) return replyTo(call, reply.result, status, typeHeader);
    inFlight.release();
    return new Response(null, { status });
  } catch (error) {
    inFlight.release();
    const failure = explain(error);
    const status = older && failure.info.reason === "TASK_NOT_CANCELABLE" ? 409 : failure.httpStatus;
    return jsonResponse(errorBody(failure, older), status, { ...typeHeader, ...failure.headers });
  }
}
