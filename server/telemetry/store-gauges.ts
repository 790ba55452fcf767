import { Gauge, type Registry } from "prom-client";
import { taskStates } from "@/lib/task-state";
import type { Core } from "../core/core";
import { isDatabaseAway } from "../core/database-errors";
import type { Push } from "../push/push";
import { countInstance } from "../tasks/reports/activity";

/** Gauges of the whole instance, the same on every replica. Returns the function that reads them afresh. */
export function createStoreGauges(
  { db, push }: Core & { push: Push },
  registry: Registry,
): () => Promise<void> {
  const gauge = (name: string, help: string, ...labelNames: string[]) =>
    new Gauge({ name, help, labelNames, registers: [registry] });

  const up = gauge(
    "berth_database_up",
    "1 if the database answered. At 0, the gauges read from it are stale.",
  );
  const tasks = gauge("berth_tasks", "Stored tasks.", "state");
  const depth = gauge("berth_queue_depth", "Tasks that wait for a worker.");
  const age = gauge("berth_queue_age_seconds", "How long the oldest of them has waited.");
  const recoveries = gauge(
    "berth_recoveries",
    "Turns whose worker was lost, by what was decided.",
    "decision",
  );
  const backlog = gauge("berth_webhook_backlog", "Webhooks that have events yet to be delivered.");
  const failing = gauge(
    "berth_webhooks_failing",
    "Webhooks whose last attempt failed, and will be made again.",
  );

  async function read() {
    const counts = await countInstance(db);
    for (const state of taskStates) tasks.set({ state }, counts.byState.get(state) ?? 0);
    depth.set(counts.queued);
    age.set(counts.queuedSince ? Math.max(0, Date.now() - counts.queuedSince.getTime()) / 1000 : 0);
    recoveries.reset();
    for (const [decision, count] of counts.recoveries) recoveries.set({ decision }, count);

    backlog.set(await push.backlog());
    failing.set(await db.pushConfig.count({ where: { dueAt: { not: null }, failures: { gt: 0 } } }));
  }

  return () =>
    read().then(
      () => up.set(1),
      (error) => {
        if (!isDatabaseAway(error)) throw error;
        up.set(0);
      },
    );
}
