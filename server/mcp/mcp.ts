/** /api/mcp: the key's agent as a tool. */
import type { Callers } from "../callers/callers";

export function createMcp(deps: Callers): (request: Request) => Promise<Response> {
  // The SDK is slow to load, and many a Berth is never called this way.
  const serve = async (request: Request) => (await import("./serve")).serve(deps, request);

  return async (request) => {
    // A request's signal is made when it is first asked for, and hears of nothing that happened before.
    void request.signal;
    const keyId = await deps.auth.inspectedKeyId(request.headers, request.url);
    return keyId ? deps.wire.recordHttp(keyId, request, serve) : serve(request);
  };
}
