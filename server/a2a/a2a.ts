import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { createWebSockets } from "./bindings/websocket";
import type { Callers } from "../callers/callers";
import { createDialects } from "./dialects/dialects";
import { a2aOperations } from "./operations";
import { createRouter } from "./router";

export interface A2a {
  /** Answers a request for anything under /api/a2a. */
  handle(request: Request): Promise<Response>;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Does nothing unless BERTH_GRPC_PORT is set. */
  listenGrpc(): Promise<void>;
  /** Closes the sockets, once their calls have been told to end. */
  close(): Promise<void>;
}

export function createA2a(deps: Callers): A2a {
  const dialects = createDialects(a2aOperations(deps), deps.config.BERTH_MAX_PARTS);
  const webSockets = createWebSockets(deps, dialects);
  let stopGrpc: (() => Promise<void>) | undefined;

  return {
    handle: createRouter(deps, dialects),
    upgrade: (request, socket, head) => void webSockets.upgrade(request, socket, head),
    async listenGrpc() {
      if (!deps.config.BERTH_GRPC_PORT) return;
      // Loaded only when it is used, since it is slow to load.
      const { listenGrpc } = await import("./bindings/grpc");
      stopGrpc = await listenGrpc(deps, dialects);
    },
    async close() {
      await Promise.all([webSockets.close(), stopGrpc?.()]);
    },
  };
}
