import { existsSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { Config } from "../core/config";
import { OperatorError } from "../core/errors";
import { packageRoot } from "../core/package-root";
import { rewrite, targetOf } from "./paths";
import { publish, type Handler } from "./published";

/** Next.js: the pages, and the route files under app/api. */
export interface Dashboard {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** For the socket over which `npm run dev` reloads pages. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): boolean;
  close(): Promise<void>;
}

/** Next.js routes a request by its rewritten URL, but hands over the one that came in. */
function rewritten(request: Request): Request {
  const { method, headers, body, signal } = request;
  const url = new URL(rewrite(targetOf(request.url)), request.url);
  return new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit);
}

export async function loadDashboard(config: Config, routes: Handler): Promise<Dashboard> {
  if (!config.dev && !existsSync(join(packageRoot, ".next/BUILD_ID"))) {
    throw new OperatorError("The dashboard is not built. Run `npm run build`, or set BERTH_DASHBOARD=off.");
  }
  Object.assign(process.env, {
    NODE_ENV: config.dev ? "development" : "production",
    NEXT_TELEMETRY_DISABLED: "1",
  });
  publish((request) => routes(rewritten(request)));

  // Next.js would close Berth's WebSockets if it listened on the real server, so it gets one of its own.
  const httpServer = createServer();
  const { default: next } = await import("next");
  const app = next({
    dir: packageRoot,
    dev: config.dev,
    webpack: true,
    hostname: new URL(config.publicUrl).hostname,
    port: config.PORT,
    httpServer,
  });
  await app.prepare();

  return {
    handle: app.getRequestHandler(),
    upgrade: (request, socket, head) => config.dev && httpServer.emit("upgrade", request, socket, head),
    close: () => app.close(),
  };
}
