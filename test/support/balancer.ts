import { once } from "node:events";
import { createServer, request } from "node:http";
import { onCleanUp } from "./cleanup";

/** Gives each request to the replica that `pick` names. A replica's broken connection breaks the caller's. */
export async function startBalancer(pick: () => string) {
  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const upstream = request(pick() + url, { method, headers, agent: false }, (response) => {
      outgoing.writeHead(response.statusCode, response.headers).flushHeaders();
      response.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
    outgoing.on("close", () => upstream.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, cut: () => server.closeAllConnections() };
}
