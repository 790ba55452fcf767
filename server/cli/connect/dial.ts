/** From BERTH_URL, as somebody typed or pasted it, to an open socket. */
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { json } from "node:stream/consumers";
import { WebSocket } from "ws";
import { OperatorError } from "../../core/errors";
import { subprotocol } from "../../runtimes/connected/protocol";
import { unquoted, withScheme } from "../typed-settings";

export interface Wire {
  url: string;
  socket: WebSocket;
  stream: Socket;
}

/** Something answered, and not with a socket. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** Berth itself said it, rather than a gateway or some other server. */
    readonly isFromBerth: boolean,
  ) {
    super(message);
  }
}

/** Where the socket may be, the likeliest first. Any URL of the same Berth will do, or of a gateway before it. */
export function socketUrls(typed: string): string[] {
  const given = withScheme(unquoted(typed));
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol))
    throw new OperatorError("BERTH_URL must be Berth's address, such as https://berth.example.com.");
  const origin = `${url.protocol.replace("http", "ws")}//${url.host}`;
  const path = url.pathname.replace(/\/+/g, "/").replace(/\/$/, "");
  const base = path.replace(/\/api(\/.*)?$/i, "");
  const paths = [`${base}/api`, `${base}/share/api`, "/api", "/share/api"];
  // A gateway may show /api under any name.
  if (base === path && path) paths.push(path.replace(/\/(a2a|connect)$/i, ""));
  return [...new Set(paths)].map((each) => `${origin}${each}/connect`);
}

async function refusalOf(response: IncomingMessage): Promise<Refused> {
  const { statusCode: status = 0, headers } = response;
  const { code, message } = Object(await json(response).catch(() => undefined));
  if (typeof code === "string" && typeof message === "string" && status !== 404)
    return new Refused(status, message, true);
  const said = headers.location ? `It redirects to ${headers.location}.` : `It answered ${status}.`;
  return new Refused(status, said, false);
}

const open = (url: string, token: string, timeoutMs: number) =>
  new Promise<Wire>((resolve, reject) => {
    const socket = new WebSocket(url, subprotocol, {
      headers: { authorization: `Bearer ${token}` },
      handshakeTimeout: timeoutMs,
      perMessageDeflate: false,
      // Berth bounds what a task holds.
      maxPayload: 0,
    });
    socket.on("error", reject);
    socket.on(
      "unexpected-response",
      (_, response) =>
        void refusalOf(response)
          .then(reject)
          .finally(() => socket.terminate()),
    );
    socket.once("upgrade", ({ socket: stream }) =>
      socket.once("open", () => resolve({ url, socket, stream })),
    );
  });

/** Tries each URL for as long as what answers is not Berth. If none is, it throws the most telling refusal. */
export async function dial(urls: string[], token: string, timeoutMs: number): Promise<Wire> {
  const refusals: Refused[] = [];
  for (const url of urls) {
    try {
      return await open(url, token, timeoutMs);
    } catch (error) {
      if (!(error instanceof Refused) || error.isFromBerth) throw error;
      refusals.push(error);
    }
  }
  throw refusals.find(({ status }) => status >= 500) ?? refusals[0];
}
