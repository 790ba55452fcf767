import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { isEnded } from "@/lib/task-state";
import type { Core } from "../core/core";
import type { Push } from "../push/push";
import type { Engine } from "../tasks/engine";
import { createStoreGauges } from "./store-gauges";

export interface Metrics {
  countRequest(area: string, status: number, seconds: number): void;
  scrape(): Promise<Response>;
}

const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800];

/** A version 7 UUID starts with the millisecond in which it was made. */
const createdAt = (taskId: string) => parseInt(taskId.slice(0, 13).replace("-", ""), 16);

export function createMetrics(
  deps: Core & { tasks: Engine; push: Push; waits: { openStreams(): number } },
): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry, prefix: "berth_" });
  const readStore = createStoreGauges(deps, registry);

  const requests = new Histogram({
    name: "berth_http_request_duration_seconds",
    help: "From a request's headers to the end of its answer, which for a stream is the end of the stream.",
    labelNames: ["area", "status"],
    buckets,
    registers,
  });
  const tasks = new Histogram({
    name: "berth_task_duration_seconds",
    help: "From a task's first message to its end, for the tasks that ended on this replica.",
    labelNames: ["state"],
    buckets,
    registers,
  });
  const streams = new Gauge({ name: "berth_open_streams", help: "Streams open on this replica.", registers });
  const turns = new Gauge({ name: "berth_running_turns", help: "Turns running on this replica.", registers });

  deps.tasks.onNotice(({ taskId, state }, local) => {
    if (local && state && isEnded(state)) tasks.observe({ state }, (Date.now() - createdAt(taskId)) / 1000);
  });

  return {
    countRequest: (area, status, seconds) => requests.observe({ area, status }, seconds),
    async scrape() {
      await readStore();
      streams.set(deps.waits.openStreams());
      turns.set(deps.tasks.runningTurns());
      return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
    },
  };
}
