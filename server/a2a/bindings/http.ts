/** What the bindings over HTTP share. */
import { httpCall } from "../../callers/http/http";
import type { Log } from "../../core/log";
import type { Caller } from "../../callers/auth/authenticator";
import type { Call } from "../../callers/call";
import { versionOf } from "../dialects/dialects";
import { confirmExtensions } from "../extensions";
import { failureOf } from "../failures";
import type { InFlight } from "../../callers/in-flight";

export const a2aCall = (request: Request, caller: Caller, inFlight: InFlight): Call =>
  httpCall("a2a", request, caller, confirmExtensions(request.headers), inFlight);

export function queryOf({ url }: { url?: string }): URLSearchParams | undefined {
  const start = url?.indexOf("?") ?? -1;
  return start === -1 ? undefined : new URLSearchParams(url?.slice(start));
}

export const requestedVersion = (request: { url?: string; headers: Headers }) =>
  versionOf(request.headers.get("a2a-version") || queryOf(request)?.get("A2A-Version"));

/** Returns a function that holds on to the request's id alone, since a stream outlives its request. */
export const failuresOf = (log: Log, requestId: string | null) => (error: unknown) =>
  failureOf(error, log, requestId ?? undefined);
