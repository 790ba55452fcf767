/** JSON-RPC over one WebSocket. Calls run side by side, and each frame carries its request's id. */
import { isUtf8 } from "node:buffer";
import type { WebSocket } from "ws";
import { z } from "zod";
import { smallBytes } from "../../core/byte-budget";
import { parse, type BerthError } from "../../core/errors";
import type { Recorder } from "../../wire/wire";
import type { Caller, HeaderReader } from "../../callers/auth/authenticator";
import type { Call } from "../../callers/call";
import type { Callers } from "../../callers/callers";
import { versionOf, type Dialects } from "../dialects/dialects";
import { relay, type Reply } from "../dialects/method";
import { confirmExtensions } from "../extensions";
import { failureOf } from "../failures";
import { WireError } from "../../callers/http/wire-error";
import { InFlight } from "../../callers/in-flight";
import { readEnvelope, rpcError, rpcResult, type Envelope, type RpcId } from "./envelope";
import { notUtf8, toJsonLine } from "../../callers/http/json";

export interface Handshake {
  caller: Caller;
  version: string | undefined;
  url: string;
  headers: Headers;
}

const frameHeaders = z.object({ headers: z.record(z.string(), z.string().max(8192)).default({}) });
const closeRequest = z.object({ id: z.union([z.string(), z.number()]) });

/** These are about one call, so a value in the handshake is not applied to every call on the socket. */
const perCall = new Set(["idempotency-key", "last-event-id"]);

function headersOf(body: unknown, handshake: Headers): HeaderReader {
  const given = Object.entries(parse(frameHeaders, body).headers);
  const own = new Map(given.map(([name, value]) => [name.toLowerCase(), value]));
  return { get: (name) => own.get(name) ?? (perCall.has(name) ? undefined : handshake.get(name)) };
}

/** With this much unsent, the socket is not read, so a caller that never reads cannot pile replies up. */
const maxUnsentBytes = 1 << 20;

export function serveSocket(
  deps: Callers,
  dialects: Dialects,
  socket: WebSocket,
  handshake: Handshake,
): void {
  const { auth, config, log, wire } = deps;
  const running = new Map<RpcId, AbortController>();
  let { caller } = handshake;

  let admitting = 0;

  function readOn(): void {
    if (socket.isPaused && admitting === 0 && socket.bufferedAmount <= maxUnsentBytes) socket.resume();
  }

  /** Resolves once the frame has left. */
  function send(frame: object, recorder?: Recorder): Promise<void> {
    const text = toJsonLine(frame);
    recorder?.frame("out", text);
    return new Promise((resolve) => {
      socket.send(text, () => {
        readOn();
        resolve();
      });
      if (socket.bufferedAmount > maxUnsentBytes) socket.pause();
    });
  }

  async function start(
    envelope: Envelope,
    signal: AbortSignal,
    inFlight: InFlight,
  ): Promise<{ reply: Reply; call: Call }> {
    caller = await auth.renew(handshake.caller);
    if (envelope.problem) throw envelope.problem;
    const { method, params, body } = envelope;
    const headers = headersOf(body, handshake.headers);
    const call: Call = {
      via: "a2a",
      caller,
      headers,
      inFlight,
      signal,
      replyHeaders: confirmExtensions(headers),
    };
    if (method === "CloseStream") {
      running.get(parse(closeRequest, params, "params").id)?.abort();
      return { call, reply: { result: {} } };
    }
    // This binding never had a 0.3, so where no version is named the method's name decides.
    const named = versionOf(headers.get("a2a-version")) ?? handshake.version;
    const version = named ?? (dialects.isOlderMethod(method) ? undefined : "1.0");
    return dialects
      .rpcMethod(caller, version, method)
      .run(call, params)
      .then((reply) => ({ call, reply }));
  }

  async function answer(
    id: RpcId,
    started: ReturnType<typeof start>,
    signal: AbortSignal,
    recorder?: Recorder,
  ) {
    try {
      const { reply, call } = await started;
      const headers = Object.keys(call.replyHeaders).length > 0 ? call.replyHeaders : undefined;
      if ("result" in reply) return await send({ ...rpcResult(id, reply.result), headers }, recorder);
      await relay(reply.frames, ({ id: eventId, result, final }) =>
        send({ ...rpcResult(id, result), eventId: String(eventId), final, headers }, recorder),
      );
    } catch (error) {
      if (signal.aborted) return;
      const failure = failureOf(error, log);
      const headers = Object.keys(failure.headers).length > 0 ? failure.headers : undefined;
      await send({ ...rpcError(id, failure), headers }, recorder);
    }
  }

  function run(
    id: RpcId,
    controller: AbortController,
    started: ReturnType<typeof start>,
    inFlight: InFlight,
    recorder?: Recorder,
  ) {
    const tracked = id !== null && !running.has(id);
    if (tracked) running.set(id, controller);
    void answer(id, started, controller.signal, recorder).finally(() => {
      if (tracked) running.delete(id);
      inFlight.release();
      recorder?.end();
    });
  }

  function checked(envelope: Envelope): Envelope {
    const { id } = envelope;
    if (envelope.problem || (id !== null && !running.has(id))) return envelope;
    const message =
      id === null ? "id: Required" : "id: Is in use by a call that is still open on this socket";
    // Under its own id, this error would pass for the end of the open call.
    return { id: null, problem: new WireError("bad-request", message) };
  }

  function take(data: Buffer, inFlight: InFlight, refusal?: BerthError): void {
    const text = data.toString();
    const envelope = checked(isUtf8(data) ? readEnvelope(text, config) : { id: null, problem: notUtf8() });
    const { url, headers } = handshake;
    const method = envelope.problem ? "" : envelope.method;
    const recorder = caller.inspected
      ? wire.record(caller.keyId, { binding: "websocket", method, url, headers })
      : undefined;
    recorder?.frame("in", text);
    const controller = new AbortController();
    const started = refusal ? Promise.reject(refusal) : start(envelope, controller.signal, inFlight);
    run(envelope.id, controller, started, inFlight, recorder);
  }

  socket.on("message", (data: Buffer) => {
    const inFlight = new InFlight();
    if (data.length < smallBytes) return take(data, inFlight);
    // A frame's size is known only once it has come. While it waits for room, no more are read.
    admitting++;
    socket.pause();
    void inFlight
      .admit(deps, caller, data.length)
      .then(
        () => (socket.readyState === socket.OPEN ? take(data, inFlight) : inFlight.release()),
        (refusal) => take(data, inFlight, refusal),
      )
      .finally(() => {
        admitting--;
        readOn();
      });
  });
  socket.on("close", () => running.forEach((controller) => controller.abort()));
}
