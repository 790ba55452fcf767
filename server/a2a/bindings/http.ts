/** What the bindings over HTTP share. */
import type { Log } from "../../core/log";
import type { Caller } from "../auth/authenticator";
import type { Call } from "../call";
import { versionOf } from "../dialects/dialects";
import { confirmExtensions } from "../extensions";
import { failureOf, WireError } from "../failures";

export const httpCall = (request: Request, caller: Caller): Call => ({
  caller,
  headers: request.headers,
  replyHeaders: confirmExtensions(request.headers),
  // Making a request's signal has a cost, and most calls never need it.
  get signal() {
    return request.signal;
  },
});

export function queryOf({ url }: { url?: string }): URLSearchParams | undefined {
  const start = url?.indexOf("?") ?? -1;
  return start === -1 ? undefined : new URLSearchParams(url?.slice(start));
}

export const requestedVersion = (request: { url?: string; headers: Headers }) =>
  versionOf(request.headers.get("a2a-version") || queryOf(request)?.get("A2A-Version"));

/** Returns a function that holds on to the request's id alone, since a stream outlives its request. */
export const failuresOf = (log: Log, requestId: string | null) => (error: unknown) =>
  failureOf(error, log, requestId ?? undefined);

export const jsonResponse = (body: unknown, status: number, headers?: Record<string, string>) =>
  new Response(JSON.stringify(body), {
    status,
    headers: { "content-type": "application/json", "cache-control": "no-store", ...headers },
  });

export function requireVerb(request: Request, ...verbs: string[]): void {
  if (verbs.includes(request.method)) return;
  throw new WireError("wrong-verb", `This URL takes ${verbs.join(" or ")}.`, { allow: verbs.join(", ") });
}
