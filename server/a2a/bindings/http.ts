/** What the bindings over HTTP share. */
import { smallBytes } from "../../core/byte-budget";
import type { Log } from "../../core/log";
import type { Caller } from "../auth/authenticator";
import type { Call } from "../call";
import { versionOf } from "../dialects/dialects";
import { confirmExtensions } from "../extensions";
import { failureOf, WireError } from "../failures";
import type { InFlight } from "../in-flight";

export const httpCall = (request: Request, caller: Caller, inFlight: InFlight): Call => ({
  caller,
  inFlight,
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

const jsonHeaders = { "content-type": "application/json", "cache-control": "no-store" };

export const jsonResponse = (body: unknown, status: number, headers?: Record<string, string>) =>
  new Response(JSON.stringify(body), { status, headers: { ...jsonHeaders, ...headers } });

/** A call's reply. A large one goes out in slices, so that it counts as in flight until its reader has taken it. */
export function replyTo(call: Call, body: unknown, status: number, more?: Record<string, string>): Response {
  const { inFlight } = call;
  const headers = { ...more, ...call.replyHeaders };
  if (!inFlight.isLarge) return jsonResponse(body, status, headers);

  let rest = Buffer.from(JSON.stringify(body));
  const length = { "content-length": String(rest.length) };
  const release = () => inFlight.release();
  if (call.signal.aborted) release();
  call.signal.addEventListener("abort", release);
  const source: UnderlyingDefaultSource<Uint8Array> = {
    pull(controller) {
      controller.enqueue(rest.subarray(0, smallBytes));
      rest = rest.subarray(smallBytes);
      if (rest.length > 0) return;
      release();
      controller.close();
    },
    cancel: release,
  };
  return new Response(new ReadableStream(source), {
    status,
    headers: { ...jsonHeaders, ...length, ...headers },
  });
}

export function requireVerb(request: Request, ...verbs: string[]): void {
  if (verbs.includes(request.method)) return;
  throw new WireError("wrong-verb", `This URL takes ${verbs.join(" or ")}.`, { allow: verbs.join(", ") });
}
