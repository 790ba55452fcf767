/** Everything under /api/openai: the key's agent as a model. */
import type { Call } from "../callers/call";
import type { Callers } from "../callers/callers";
import { httpCall, jsonResponse, requireVerb } from "../callers/http/http";
import { cancelCompletion, createCompletion, getCompletion } from "./agent/completions";
import { findModel, modelOf } from "./agent/models";
import { errorsOf, type Errors } from "./errors";
import { noSuchPath, pathOf } from "./path";

export function createOpenAi(deps: Callers) {
  const { auth, log, wire } = deps;

  function route(call: Call, request: Request, errors: Errors): Promise<Response> | Response {
    const path = pathOf(request.url);
    const { agent } = call.caller;
    const [, completionId, action] = /^\/chat\/completions\/([^/]+)(\/cancel)?$/.exec(path) ?? [];
    const isPosted = path === "/chat/completions" || !!action;
    if (!isPosted && !completionId && !/^\/models(\/|$)/.test(path)) throw noSuchPath();
    requireVerb(request, isPosted ? "POST" : "GET");

    if (completionId) return (action ? cancelCompletion : getCompletion)(deps, call, completionId);
    if (isPosted) return createCompletion(deps, call, request, errors);
    if (path === "/models") return jsonResponse({ object: "list", data: [modelOf(agent)] }, 200);
    return jsonResponse(findModel(agent, path.slice("/models/".length)), 200);
  }

  async function serve(request: Request): Promise<Response> {
    const errors = errorsOf(log, request.headers.get("x-request-id"));
    let call: Call | undefined;
    try {
      call = httpCall("openai", request, await auth.authenticate(request.headers));
      return await route(call, request, errors);
    } catch (error) {
      call?.inFlight.release();
      return errors.response(error, call?.replyHeaders);
    }
  }

  return async (request: Request): Promise<Response> => {
    const keyId = await auth.inspectedKeyId(request.headers, request.url);
    return keyId ? wire.recordHttp(keyId, request, serve) : serve(request);
  };
}
