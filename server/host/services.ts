import { createA2a } from "../a2a/a2a";
import { createAlerts } from "../alerts/alerts";
import { createAuthenticator } from "../callers/auth/authenticator";
import { encodePushPayload } from "../a2a/push-payload";
import { createApi } from "../api/api";
import { createCallers } from "../callers/callers";
import { createTestRunner } from "../cases/runner";
import { createChat } from "../chat/chat";
import { createConnect } from "../connect/connect";
import type { Config } from "../core/config";
import { openCore, type Core } from "../core/core";
import { createMcp } from "../mcp/mcp";
import { createMeteredModels } from "../openai/metered/metered";
import { createOpenAi } from "../openai/openai";
import { createPush } from "../push/push";
import { createRuntimes } from "../runtimes/runtimes";
import { createSigning } from "../signing/signing";
import { createEngine } from "../tasks/create-engine";
import { createTriggers } from "../triggers/triggers";
import { createWire } from "../wire/wire";

async function assemble(core: Core) {
  const { BERTH_METRICS_TOKEN, OTEL_EXPORTER_OTLP_ENDPOINT: collector } = core.config;
  const signing = await createSigning(core);
  const runtimes = await createRuntimes({ ...core, signing });
  const stopTracing = collector ? (await import("../telemetry/tracing")).startTracing(collector) : undefined;

  const tasks = createEngine(core, runtimes);
  tasks.onNotice(({ taskId, state }, local) => {
    if (local && state) core.log.debug({ taskId, state }, "A task changed its state");
  });
  const auth = createAuthenticator({ ...core, signing });
  const wire = createWire(core);
  const push = createPush({ ...core, tasks, signing, encode: encodePushPayload });
  const deps = { ...core, signing, runtimes, tasks, auth, wire, push };

  const callers = createCallers(deps);
  const connect = createConnect(callers);
  const a2a = createA2a(callers);
  const triggers = createTriggers(callers);
  const alerts = createAlerts(deps);
  const testRunner = createTestRunner(deps);
  const api = createApi({ ...deps, triggers, testRunner });
  const metrics = BERTH_METRICS_TOKEN
    ? (await import("../telemetry/metrics")).createMetrics(callers)
    : undefined;

  return {
    ...deps,
    waits: callers.waits,
    a2a,
    meteredModels: createMeteredModels(callers),
    openAi: createOpenAi(callers),
    mcp: createMcp(callers),
    triggers,
    chat: createChat(callers),
    connect,
    alerts,
    testRunner,
    api,
    metrics,
    /** Closes what lies beneath `a2a` and `api`, which the host closes earlier, as it drains. */
    async close() {
      await connect.close();
      await Promise.all([triggers.close(), testRunner.close()]);
      await Promise.all([push.close(), alerts.close(), auth.close(), wire.close()]);
      await tasks.close();
      await stopTracing?.().catch((err) => core.log.warn({ err }, "The last spans were not sent"));
      await core.close();
    },
  };
}

export type Services = Awaited<ReturnType<typeof assemble>>;

/** Every part of the server, put together. Nothing listens or claims work yet. */
export async function openServices(config: Config): Promise<Services> {
  const core = await openCore(config);
  return assemble(core).catch(async (error) => {
    await core.close();
    throw error;
  });
}
