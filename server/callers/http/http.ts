/** What the ways in over HTTP share. */
import type { Via } from "@/lib/via";
import { smallBytes } from "../../core/byte-budget";
import type { Caller } from "../auth/authenticator";
import type { Call } from "../call";
import { InFlight } from "../in-flight";
import { WireError } from "./wire-error";

export const httpCall = (
  via: Via,
  request: Request,
  caller: Caller,
  replyHeaders: Record<string, string> = {},
  inFlight = new InFlight(),
): Call => ({
  via,
  caller,
  inFlight,
  headers: request.headers,
  replyHeaders,
  // Making a request's signal has a cost, and most calls never need it.
  get signal() {
    return request.signal;
  },
});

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
