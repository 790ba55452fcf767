import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onCleanUp } from "./cleanup";

/** A server on a free loopback port, stopped at the clean-up at the latest. `body` is the request's JSON. */
export async function startHttpServer(
  handle: (request: IncomingMessage, response: ServerResponse, body) => unknown,
) {
  const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
    try {
      await handle(request, response, JSON.parse((await text(request)) || "null"));
    } catch (error) {
      if (!request.socket.destroyed) console.error(error);
      response.destroy();
    }
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }
  onCleanUp(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

export function sendJson(response: ServerResponse, body, status = 200, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** Holds a scripted server at some point until the test opens it. It can be awaited. */
export function gate() {
  let open;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return Object.assign(opened, { open: open as () => void });
}
