/** `/api/connect`: lets connectors in, and reads their frames. */
import { STATUS_CODES, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { WebSocketServer, type WebSocket } from "ws";
import { tryParseJson } from "@/lib/json";
import { findConnectorToken } from "../agents/connector-tokens";
import type { CallerDeps } from "../callers/deps";
import { createAllowance, shuttingDown } from "../callers/waits";
import { BerthError, describeError, errorStatus, parse, toBerthError } from "../core/errors";
import { closeCodes, fromConnector, subprotocol } from "../runtimes/connected/protocol";
import { keepAlive } from "../runtimes/connected/transport";
import { ConnectorSocket } from "./connector-socket";
import { Roster } from "./roster";

type Token = NonNullable<Awaited<ReturnType<typeof findConnectorToken>>>;

/** The first line of a frame is parsed before anything is known of it. */
const maxHeadBytes = 2 ** 20;

function readFrame(data: Buffer) {
  const end = data.includes("\n") ? data.indexOf("\n") : data.length;
  if (end > maxHeadBytes) throw new Error(`A frame's first line may have ${maxHeadBytes} bytes.`);
  return {
    frame: parse(fromConnector, tryParseJson(data.toString("utf8", 0, end)), "frame"),
    body: data.subarray(end + 1),
  };
}

function refuse(stream: Duplex, { code, message }: BerthError): void {
  const status = errorStatus[code];
  const body = JSON.stringify({ code, message });
  const headers = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
  stream.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () =>
    stream.destroy(),
  );
}

export function createConnect(deps: CallerDeps) {
  const { config, db, log, runtimes } = deps;
  const roster = new Roster(deps);
  const allowance = createAllowance(config.BERTH_MAX_STREAMS, "connectors");
  // A message may be all of a task's output, or pass a caller's request on to a model.
  const maxBytes = config.BERTH_MAX_OUTPUT_BYTES + config.BERTH_MAX_REQUEST_BYTES;
  const server = new WebSocketServer({
    noServer: true,
    maxPayload: maxBytes + maxHeadBytes,
    handleProtocols: () => subprotocol,
  });

  function serve(socket: WebSocket, stream: Socket, token: Token): void {
    const { BERTH_LEASE_SECONDS: leaseSeconds, BERTH_DRAIN_SECONDS: drainSeconds } = config;
    let connector: ConnectorSocket | undefined;
    const impatience = setTimeout(() => socket.terminate(), config.BERTH_MAX_REQUEST_SECONDS * 1000);

    function hear({ frame, body }: ReturnType<typeof readFrame>): void {
      if (frame.type === "hello") {
        if (connector) throw new Error("A hello came twice.");
        clearTimeout(impatience);
        const added = (connector = new ConnectorSocket(
          config,
          runtimes.connectors,
          { socket, stream },
          token,
          frame,
        ));
        const welcome = { agentName: token.agent.name, leaseSeconds, drainSeconds, maxBytes };
        roster.add(added, { type: "welcome", ...welcome }).catch((err) => {
          log.warn({ err, agentId: token.agentId }, "Could not take a connector in");
          roster.drop(added, "Try again.");
        });
      } else if (!connector) throw new Error("The first frame must be a hello.");
      else if (frame.type !== "status") void connector.receive(frame, body);
      else {
        connector.setStatus(frame.status);
        roster.noteChange(connector);
      }
    }

    keepAlive(socket, stream, leaseSeconds);
    socket.on("message", (data: Buffer) => {
      try {
        if (socket.readyState === socket.OPEN) hear(readFrame(data));
      } catch (error) {
        // A reason has room for 123 bytes.
        const reason = describeError(error)
          .replace(/[^ -~]/g, "?")
          .slice(0, 120);
        if (connector) roster.dismiss(connector, closeCodes.refused, reason);
        else socket.close(closeCodes.refused, reason);
      }
    });
    // The library follows every error with a close.
    socket.on("error", () => {});
    socket.on("close", (code) => {
      clearTimeout(impatience);
      if (connector && code === closeCodes.done) roster.dismiss(connector, code, "");
      else if (connector) roster.drop(connector, "");
    });
  }

  async function admit({ headers }: IncomingMessage): Promise<Token> {
    if (roster.isDraining) throw shuttingDown;
    const [, secret] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
    const token = secret && (await findConnectorToken(db, secret));
    if (!token)
      throw new BerthError(
        "unauthenticated",
        "The connector token is wrong, or has been revoked. Make one on the agent's page.",
      );
    if (!headers["sec-websocket-protocol"]?.split(/\s*,\s*/).includes(subprotocol))
      throw new BerthError(
        "unsupported-version",
        `This Berth speaks ${subprotocol}. Use the same release of berth connect.`,
      );
    return token;
  }

  return {
    async upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
      try {
        const token = await admit(request);
        if (stream.destroyed) return;
        stream.once("close", allowance.take(token.id));
        server.handleUpgrade(request, stream, head, (socket) => serve(socket, request.socket, token));
      } catch (error) {
        refuse(stream, toBerthError(error));
      }
    },

    /** What a request gets that has lost its `Upgrade` on the way, or never had one. */
    handle: () =>
      Response.json(
        {
          code: "upgrade-required",
          message:
            "This is the WebSocket of berth connect. A gateway must pass on the Upgrade and Connection headers.",
        },
        { status: 426 },
      ),

    drain: () => roster.drain(),
    async close() {
      await roster.drain();
      for (const socket of server.clients) socket.terminate();
    },
  };
}
