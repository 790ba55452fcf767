import type { IncomingMessage, RequestListener } from "node:http";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import type { Dashboard } from "./dashboard";
import { identify, noteAddress, secure } from "./headers";
import { areaOf, rewrite, withSingleSlashes } from "./paths";
import type { Handler } from "./published";
import type { Services } from "./services";
import type { Traffic } from "./traffic";

interface DispatchDeps {
  services: Services;
  routes: Handler;
  dashboard: Dashboard | undefined;
  traffic: Traffic;
}

/** Gives each request to Next.js or, since its router costs more than most answers do, straight to the routes. */
export function dispatchRequests({ services, routes, dashboard, traffic }: DispatchDeps): RequestListener {
  const { config, log, metrics } = services;
  // This swaps the global Request and Response for lazy ones, which are several times cheaper.
  const direct = getRequestListener(routes, { hostname: "localhost" });

  return (request, response) => {
    const began = performance.now();
    const asked = withSingleSlashes(request.url ?? "/");
    const target = rewrite(asked);
    const area = areaOf(target);
    const requestId = identify(request);

    traffic.add(response);
    response.on("close", () => {
      traffic.remove(response);
      const ms = performance.now() - began;
      // 499 is nginx's name for a caller who left before the answer.
      const status = response.headersSent ? response.statusCode : 499;
      metrics?.countRequest(area, status, ms / 1000);
      const level = status >= 500 && area !== "ready" ? "warn" : "debug";
      if (!log.isLevelEnabled(level)) return;
      const [path] = target.split("?");
      log[level]({ requestId, method: request.method, path, status, ms: Math.round(ms) }, "Request");
    });

    // The chat page may be framed, so it has headers of its own.
    if (area === "chat") noteAddress(request, config);
    else if (area !== "a2a") secure(request, response, area === "pages", config);
    if (dashboard && (area === "pages" || !config.BERTH_DIRECT_ROUTES)) {
      request.url = asked;
      dashboard.handle(request, response).catch((err) => {
        log.error({ err, requestId }, "The dashboard failed");
        response.destroy();
      });
    } else {
      request.url = target;
      void direct(request, response);
    }
  };
}

export const dispatchUpgrades =
  ({ services, dashboard }: DispatchDeps) =>
  (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    // Node has let go of the socket, and an error that nobody hears would end the process.
    socket.on("error", () => socket.destroy());
    request.url = rewrite(withSingleSlashes(request.url ?? "/"));
    identify(request);
    const area = areaOf(request.url);
    if ((area === "a2a" || area === "connect") && services.config.BERTH_ROLE !== "worker") {
      void services[area].upgrade(request, socket, head);
    } else if (!dashboard?.upgrade(request, socket, head)) {
      socket.end("HTTP/1.1 404 Not Found\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", () =>
        socket.destroy(),
      );
    }
  };
