/** Opens and keeps the sockets. What is said over one is in socket-calls.ts. */
import { STATUS_CODES, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocket, WebSocketServer } from "ws";
import type { Config } from "../../core/config";
import type { BerthError } from "../../core/errors";
import type { Caller } from "../../callers/auth/authenticator";
import type { Callers } from "../../callers/callers";
import { requireSpoken, type Dialects } from "../dialects/dialects";
import { asRestError, failureOf, type Failure } from "../failures";
import { WireError } from "../../callers/http/wire-error";
import { pathOf } from "../router";
import { createAllowance, shuttingDown } from "../../callers/waits";
import { requestedVersion } from "./http";
import { tooLarge } from "../../callers/http/json";
import { serveSocket } from "./socket-calls";

const closeCodes = { goingAway: 1001, policy: 1008, tooBig: 1009 };

function refusal(failure: Failure): { head: string; body: string } {
  const body = JSON.stringify(asRestError(failure));
  const headers = {
    ...failure.headers,
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
    connection: "close",
  };
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return {
    head: `HTTP/1.1 ${failure.httpStatus} ${STATUS_CODES[failure.httpStatus]}\r\n${lines.join("")}\r\n`,
    body,
  };
}

/** A peer that has vanished answers no ping, and nor does one that has stalled in the middle of a frame. */
function keepPinging(socket: WebSocket, config: Config): () => void {
  const { BERTH_HEARTBEAT_SECONDS: every, BERTH_MAX_REQUEST_SECONDS: patience } = config;
  if (every === 0) return () => {};
  let pingedAt: number | undefined;
  socket.on("pong", () => (pingedAt = undefined));
  const timer = setInterval(() => {
    if (performance.now() - (pingedAt ??= performance.now()) <= patience * 1000) return socket.ping();
    socket.close(closeCodes.policy, `No pong came within ${patience} seconds (BERTH_MAX_REQUEST_SECONDS).`);
  }, every * 1000);
  return () => clearInterval(timer);
}

export function createWebSockets(deps: Callers, dialects: Dialects) {
  const { auth, config, log, wire } = deps;
  const sockets = createAllowance(config.BERTH_MAX_STREAMS, "sockets");

  /** The library closes on an oversized frame by itself, but gives no reason. */
  class Socket extends WebSocket {
    override close(code?: number, reason?: string | Buffer) {
      super.close(code, code === closeCodes.tooBig ? tooLarge(config).message : reason);
    }
  }
  const server = new WebSocketServer({
    noServer: true,
    maxPayload: config.BERTH_MAX_REQUEST_BYTES,
    WebSocket: Socket,
  });

  /** Waits a turn, so that the calls that the same cause has cut can say so first. A reason has room for 123 bytes. */
  const hangUp = (socket: WebSocket, code: number, { message }: BerthError) =>
    setImmediate(() => socket.close(code, message.slice(0, 120)));

  function keep(socket: WebSocket, caller: Caller) {
    const unwatch = auth.watch(caller, (error) => hangUp(socket, closeCodes.policy, error));
    const stopPinging = keepPinging(socket, config);
    // The library follows every error with a close.
    socket.on("error", () => {});
    socket.on("close", () => {
      unwatch();
      stopPinging();
    });
  }

  async function upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    stream.on("error", () => stream.destroy());
    const url = request.url ?? "";
    const headers = new Headers();
    for (const [name, value] of Object.entries(request.headers)) headers.set(name, String(value));
    try {
      if (pathOf(url) !== "/ws") throw new WireError("no-such-method", "There is no WebSocket at this URL.");
      const caller = await auth.authenticate(headers);
      const version = requestedVersion({ url, headers });
      if (version) requireSpoken(caller, version);
      if (stream.destroyed) return;
      stream.once("close", sockets.take(caller.keyId));
      server.handleUpgrade(request, stream, head, (socket) => {
        keep(socket, caller);
        serveSocket(deps, dialects, socket, { caller, version, url, headers });
      });
    } catch (error) {
      const failure = failureOf(error, log);
      const { head, body } = refusal(failure);
      stream.end(head + body, () => stream.destroy());
      const keyId = await auth.inspectedKeyId(headers, url);
      const recorder = keyId && wire.record(keyId, { binding: "websocket", method: "GET", url, headers });
      if (!recorder) return;
      recorder.frame("out", body);
      recorder.end(failure.httpStatus);
    }
  }

  async function close(): Promise<void> {
    for (const socket of server.clients) hangUp(socket, closeCodes.goingAway, shuttingDown);
    const impatience = setTimeout(() => server.clients.forEach((socket) => socket.terminate()), 1000);
    await new Promise((resolve) => server.close(resolve));
    clearTimeout(impatience);
  }

  return { upgrade, close };
}
