import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../core/config";
import { loadDashboard, type Dashboard } from "./dashboard";
import { dispatchRequests, dispatchUpgrades } from "./dispatch";
import { createHttpServer, listen } from "./http-server";
import { createRoutes } from "./routes";
import { openServices, type Services } from "./services";
import { Traffic } from "./traffic";

export interface Host {
  services: Services;
  /** Drains, then closes everything. */
  stop(): Promise<void>;
}

/** The least time for which busy connections are asked to close, before idle ones are closed for them. */
const noticeMs = 200;
/** How long the last bytes of an answer get to reach a slow reader. */
const lastBytesMs = 2000;

/** One replica: the HTTP server, and whichever of the dashboard, gRPC and the worker its role calls for. */
export async function startHost(config: Config): Promise<Host> {
  const services = await openServices(config);
  const server = createHttpServer(config);
  const traffic = new Traffic();
  const routes = createRoutes(services, traffic);
  let dashboard: Dashboard | undefined;

  async function drainAndClose() {
    const deadline = Date.now() + config.BERTH_DRAIN_SECONDS * 1000;
    // The port stays open meanwhile, since a gateway takes a while to notice that readiness is off.
    traffic.drain();
    await Promise.all([services.connect.drain(), services.tasks.drain(), sleep(noticeMs)]);

    server.close();
    // Another replica may yet finish the task that a send waits for. The embedded store has no other.
    if (config.DATABASE_URL) await traffic.untilAnswered(deadline);
    services.waits.close();
    await Promise.all([services.a2a.close(), services.api.close()]);
    await traffic.untilClosed(Date.now() + lastBytesMs);
    server.closeAllConnections();
    await dashboard?.close();
    await services.close();
  }
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= drainAndClose());

  try {
    if (config.BERTH_ROLE !== "worker") {
      if (config.BERTH_DASHBOARD) dashboard = await loadDashboard(config, routes);
      await services.a2a.listenGrpc();
    }
    const deps = { services, routes, dashboard, traffic };
    server.on("request", dispatchRequests(deps)).on("upgrade", dispatchUpgrades(deps));
    await listen(server, config);
  } catch (error) {
    await stop();
    throw error;
  }

  if (config.BERTH_ROLE !== "web") {
    services.tasks.startWorker();
    services.push.startWorker();
    services.triggers.startWorker();
    services.alerts.startWorker();
    services.testRunner.startWorker();
  }
  return { services, stop };
}
