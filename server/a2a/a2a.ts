import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { ByteBudget } from "../core/byte-budget";
import { createWebSockets } from "./bindings/websocket";
import type { A2aDeps } from "./deps";
import { createDialects } from "./dialects/dialects";
import { createOperations } from "./operations/operations";
import { createRouter } from "./router";
import { createWaits } from "./waits";

export interface A2a {
  /** Answers a request for anything under /api/a2a. */
  handle(request: Request): Promise<Response>;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Does nothing unless BERTH_GRPC_PORT is set. */
  listenGrpc(): Promise<void>;
  openStreams(): number;
  /** Ends streams and sockets with an error that says to try again, and answers waiting sends with their task. */
  close(): Promise<void>;
}

export function createA2a(given: Omit<A2aDeps, "requestBytes">): A2a {
  const deps = { ...given, requestBytes: new ByteBudget(given.config.BERTH_MAX_BYTES_IN_FLIGHT) };
  const waits = createWaits(deps);
  const dialects = createDialects(createOperations(deps, waits), deps.config.BERTH_MAX_PARTS);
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
    openStreams: waits.openStreams,
    async close() {
      waits.close();
      await Promise.all([webSockets.close(), stopGrpc?.()]);
    },
  };
}
