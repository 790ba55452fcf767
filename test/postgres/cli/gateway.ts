import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { onCleanUp } from "@/test/support/cleanup";

interface Faults {
  /** Gives the path that is passed on, or nothing to answer with a page of the gateway's own. */
  path?: (path: string) => string | undefined;
  dropHeader?: string;
  buffer?: boolean;
  redirect?: boolean;
}

/** A reverse proxy in front of a loopback port, which can be set up wrongly in the usual ways. */
export async function startGateway(port: number) {
  const server = createServer((request, response) => {
    const { path = (same) => same, dropHeader = "", ...faults } = gateway.faults;
    const { [dropHeader]: _, ...headers } = request.headers;
    if (faults.redirect) return response.writeHead(308, { location: "/elsewhere" }).end();
    if (!path(request.url))
      return response.writeHead(404, { "content-type": "text/html" }).end("<h1>Not here</h1>");

    const options = { host: "127.0.0.1", port, path: path(request.url), method: request.method, headers };
    const upstream = forward(options, async (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      if (faults.buffer) response.end(await buffer(answer));
      else answer.pipe(response);
    });
    request.pipe(upstream.on("error", () => response.destroy()));
    response.on("close", () => upstream.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());

  const gateway = {
    url: `http://127.0.0.1:${server.address().port}`,
    faults: {} as Faults,
    cut: () => server.closeAllConnections(),
  };
  return gateway;
}
