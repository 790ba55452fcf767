import { EventEmitter, on, once } from "node:events";
import { text } from "node:stream/consumers";
import { WebSocket } from "ws";
import { RpcError, type Access } from "../caller";
import { onCleanUp } from "../cleanup";

async function socketUrlIn(cardUrl: string): Promise<string> {
  const card = await (await fetch(cardUrl)).json();
  return card.supportedInterfaces.find((each) => each.protocolBinding === "urn:berth:binding:websocket:v1")
    .url;
}

/** A client of the WebSocket binding, at the Berth given or the one in the Card. A refused handshake throws an RpcError. */
export async function openSocket({ cardUrl, key }: Access, headers = {}, berthUrl?: string) {
  const url = berthUrl ? `${berthUrl}/api/a2a/ws` : await socketUrlIn(cardUrl);
  const socket = new WebSocket(url, { headers: { authorization: `Bearer ${key}`, ...headers } });
  onCleanUp(() => socket.terminate());
  await new Promise((resolve, reject) => {
    socket.on("open", resolve).on("error", reject);
    socket.on("unexpected-response", async (_request, response) =>
      reject(new RpcError(JSON.parse(await text(response)).error, response.statusCode)),
    );
  });

  const byId = new EventEmitter();
  socket.on("message", (data) => byId.emit(`id ${JSON.parse(String(data)).id}`, String(data)));
  let lastId = 0;

  /** Sends text as it is, and gives the text of the next frame with this id. */
  async function exchange(frame: string | Buffer, id: unknown): Promise<string> {
    socket.send(frame);
    return (await once(byId, `id ${id}`))[0];
  }

  /** The frames that answer a request, whole. */
  async function* frames(method: string, params?: unknown, headers?: object, id: string | number = ++lastId) {
    const replies = on(byId, `id ${id}`);
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params, headers }));
    for await (const [data] of replies) {
      const frame = JSON.parse(data);
      yield frame;
      if (frame.final !== false) return;
    }
  }

  async function* stream(...args: Parameters<typeof frames>) {
    for await (const { result, error } of frames(...args)) {
      if (error) throw new RpcError(error);
      yield result;
    }
  }

  return {
    socket,
    closed: new Promise<{ code: number; reason: string }>((resolve) =>
      socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })),
    ),
    exchange,
    frames,
    stream,
    async call(...args: Parameters<typeof frames>) {
      for await (const result of stream(...args)) return result;
    },
  };
}
