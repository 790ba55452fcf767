import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onCleanUp } from "./cleanup";

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** Returns a status to answer with, or nothing after answering (or choosing not to) by itself. */
type Answer = (request: Received, response: ServerResponse) => number | void | Promise<number | void>;

/** A server on loopback that remembers every request. Assign `answer` to change its behaviour. */
export async function startReceiver(answer: Answer = () => 204) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const received = { path: request.url ?? "", headers: request.headers, body };
    receiver.requests.push(received);
    const status = await receiver.answer(received, response);
    if (status) response.writeHead(status).end();
  });
  server.on("connection", () => receiver.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(async () => server.close().closeAllConnections());

  const { port } = server.address() as AddressInfo;
  const receiver = {
    url: `http://127.0.0.1:${port}`,
    port,
    answer,
    requests: [] as Received[],
    connections: 0,
  };
  return receiver;
}
