import { once } from "node:events";
import { createServer, IncomingMessage, type Server } from "node:http";
import type { Config } from "../core/config";
import { describeError, OperatorError } from "../core/errors";

/**
 * Once a server listens for upgrades, Node sends it every request with an Upgrade header. But Java's
 * client and `curl --http2` offer h2c on ordinary requests, which must simply be answered.
 */
class Incoming extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade() {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === "websocket";
  }
  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

export function createHttpServer(config: Config): Server {
  const requestTimeout = Math.ceil(config.BERTH_MAX_REQUEST_SECONDS * 1000);
  return createServer({
    IncomingMessage: Incoming,
    // These two bound how long a request takes to arrive, not how long its answer takes.
    requestTimeout,
    headersTimeout: Math.min(requestTimeout, 20_000),
    connectionsCheckingInterval: 1000,
    // Longer than the minute for which gateways keep a connection, so that it is they who close it.
    keepAliveTimeout: 65_000,
    // Finds the reader of a quiet stream who has vanished without a word.
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  });
}

export async function listen(server: Server, { PORT, BERTH_HOST }: Config): Promise<void> {
  // A burst of connections waits in the backlog, where Node's default of 511 would drop some.
  server.listen({ port: PORT, host: BERTH_HOST, backlog: 4096 });
  await once(server, "listening").catch((error: NodeJS.ErrnoException) => {
    throw new OperatorError(
      error.code === "EADDRINUSE"
        ? `Port ${PORT} is taken on ${BERTH_HOST}. Stop what is using it, or set PORT.`
        : `Cannot listen on ${BERTH_HOST} (BERTH_HOST), port ${PORT} (PORT): ${describeError(error)}.`,
    );
  });
}
