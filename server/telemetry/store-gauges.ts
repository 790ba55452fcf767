import { Gauge, type Registry } from "prom-client";
import { taskStates } from "@/lib/task-state";
import type { Core } from "../core/core";
import { isDatabaseAway } from "../core/database-errors";
import type { Push } from "../push/push";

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
    "Turns that were settled after their worker was lost.",
    "decision",
  );
  const backlog = gauge("berth_webhook_backlog", "Webhooks that have events yet to be delivered.");
  const failing = gauge(
    "berth_webhooks_failing",
    "Webhooks whose last attempt failed, and will be made again.",
  );

  async function read() {
    const states = await db.task.groupBy({ by: ["state"], _count: true, _min: { statusAt: true } });
    const inState = (state: string) => states.find((row) => row.state === state);
    for (const state of taskStates) tasks.set({ state }, inState(state)?._count ?? 0);
    const oldest = inState("submitted")?._min.statusAt;
    depth.set(inState("submitted")?._count ?? 0);
    age.set(oldest ? Math.max(0, Date.now() - oldest.getTime()) / 1000 : 0);

    const decisions = await db.recovery.groupBy({ by: ["decision"], _count: true });
    recoveries.reset();
    for (const { decision, _count } of decisions) recoveries.set({ decision }, _count);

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
