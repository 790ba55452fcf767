/** Everything under /api/a2a. Nothing here redirects, since some clients follow no redirect. */
import { BerthError } from "../core/errors";
import type { Caller } from "../callers/auth/authenticator";
import { failuresOf } from "./bindings/http";
import { jsonResponse, requireVerb } from "../callers/http/http";
import { serveJsonRpc } from "./bindings/json-rpc";
import { serveRest } from "./bindings/rest";
import { readerAt, serveCard, wellKnownReader } from "./cards/serve-card";
import type { Callers } from "../callers/callers";
import { readBudgets } from "../callers/operations/budgets";
import type { Dialects } from "./dialects/dialects";
import { asRestError } from "./failures";
import { WireError } from "../callers/http/wire-error";

/** The path below /api/a2a, without a trailing slash. */
export const pathOf = (url: string) => /\/api\/a2a([^?]*?)\/?(?:\?|$)/.exec(url)?.[1] ?? "";

/** Clients add a path of their own choosing to a Card URL, so the Card is at every path below it too. */
const cardUrl = /^\/(cards|agents)\/([\w-]+)(?:\/|$)/;

export function createRouter(deps: Callers, dialects: Dialects) {
  const { auth, log, signing, wire } = deps;

  /** The key picks the agent, so without this a key pasted beside the wrong URL would quietly run another one. */
  const checkKeyAt = (shelf: string, name: string) => async (caller: Caller) => {
    const reader = await readerAt(deps, shelf, name).catch((error: unknown) => {
      if (!(error instanceof BerthError && error.code === "not-found")) throw error;
    });
    if (reader?.agent.agentId === caller.agent.agentId) return;
    throw new BerthError("unauthenticated", "This key is not for the agent at this Card URL.");
  };

  async function serveOther(request: Request, path: string): Promise<Response> {
    const [, shelf, name] = cardUrl.exec(path) ?? [];
    if (shelf && name) {
      requireVerb(request, "GET", "HEAD", "POST");
      return request.method === "POST"
        ? serveJsonRpc(deps, dialects, request, checkKeyAt(shelf, name))
        : serveCard(deps, request, await readerAt(deps, shelf, name));
    }
    switch (path) {
      case "/.well-known/agent-card.json":
        requireVerb(request, "GET", "HEAD");
        return serveCard(deps, request, await wellKnownReader(deps, request));
      case "/budget":
        requireVerb(request, "GET");
        return jsonResponse(await readBudgets(deps, await auth.authenticate(request.headers)), 200);
      case "/jwks.json":
        requireVerb(request, "GET", "HEAD");
        return jsonResponse(await signing.jwks(), 200, { "cache-control": "public, max-age=60" });
      case "/oauth/token":
        return auth.issueToken(request);
      case "/ws":
        throw new WireError(
          "bad-request",
          "This is a WebSocket endpoint. A proxy must pass Upgrade on to it.",
        );
      default:
        throw new WireError("no-such-method", "There is nothing at this URL.");
    }
  }

  function serve(request: Request): Promise<Response> {
    const path = pathOf(request.url);
    if (path === "/rpc") return serveJsonRpc(deps, dialects, request);
    if (path.startsWith("/rest/")) return serveRest(deps, dialects, request, path.slice("/rest".length));
    return serveOther(request, path).catch((error: unknown) => {
      const failure = failuresOf(log, request.headers.get("x-request-id"))(error);
      return jsonResponse(asRestError(failure), failure.httpStatus, failure.headers);
    });
  }

  return async (request: Request): Promise<Response> => {
    const keyId = await auth.inspectedKeyId(request.headers, request.url);
    return keyId ? wire.recordHttp(keyId, request, serve) : serve(request);
  };
}
