import { setTimeout as sleep } from "node:timers/promises";
import type { FeedEvent } from "@/lib/contracts/tasks";
import type { Core } from "../../core/core";
import { startLoop } from "../../core/loop";
import { findActiveTasks } from "../../tasks/reports/activity";

const pollMs = 1000;
/** The least time between two looks, however many notices come. */
const gapMs = 150;
/** Each look goes this far back, to cover slow commits and replicas whose clocks differ. */
const overlapMs = 10_000;
/** With more changes than this, readers are better off reading again. */
const maxTasks = 500;

export interface Watch {
  notice(taskId: string): void;
  stop(): Promise<void>;
}

/** Finds a workspace's changed tasks in the database. A notice only brings the next look forward. */
export function watchWorkspace(
  { db, log }: Core,
  workspaceId: string,
  emit: (event: FeedEvent) => void,
): Watch {
  let known = new Map<string, number>();
  let noticed = new Set<string>();
  let lookedAt = Date.now();

  async function look(): Promise<void> {
    const startedAt = Date.now();
    const ids = [...noticed];
    noticed = new Set();
    const rows = await findActiveTasks(db, workspaceId, new Date(lookedAt - overlapMs), ids, maxTasks + 1);
    const changed = rows.filter(({ id, seq }) => known.get(id) !== seq);
    known = new Map(rows.map(({ id, seq }) => [id, seq]));
    lookedAt = startedAt;

    const overflowed = rows.length > maxTasks;
    if (overflowed) emit({ type: "resync" });
    else if (changed.length > 0) emit({ type: "tasks", tasks: changed });
    await sleep(overflowed ? pollMs : gapMs);
  }

  const loop = startLoop({ name: "feed", everyMs: pollMs, log }, look);
  return {
    notice(taskId) {
      if (noticed.size < maxTasks) noticed.add(taskId);
      loop.wake();
    },
    stop: loop.stop,
  };
}
