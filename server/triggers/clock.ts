/**
 * Fires schedules, on every worker. There is no leader and no lease: a schedule's time moves on in the transaction
 * that makes its task, and only from the value that was read, so of all who try one commits.
 */
import { LRUCache } from "lru-cache";
import type { ScheduleDefinition } from "@/lib/contracts/triggers";
import { timesAfter } from "@/lib/schedule";
import type { Callers } from "../callers/callers";
import type { Db, Tx } from "../core/database";
import { isDatabaseAway } from "../core/database-errors";
import { BerthError } from "../core/errors";
import { startLoop, type Loop } from "../core/loop";
import { callOf, fire, Skip, skipReasonOf } from "./fire";
import { isStillGoing, newRun, recordSkip } from "./runs";
import { fromRow } from "./trigger";

const batchSize = 20;

/** A schedule that is further behind than this goes on from the present, as after an outage. */
const longestLagMs = 30_000;

/** Another replica has dealt with this time, or the owner has changed the schedule. */
class Overtaken extends Error {}

/** Workspaces take turns. Within a turn the order is random, so that replicas seldom try the same schedule. */
async function findDue(db: Db, except: string[]) {
  const [row] = await db.$queryRaw<{ now: Date; ids: string[] }[]>`-- prepare: find-due-schedules
    SELECT now(), ARRAY(
      SELECT id::text FROM triggers WHERE next_run_at <= now() AND id <> ALL (${except}::uuid[])
      ORDER BY row_number() OVER (PARTITION BY workspace_id ORDER BY next_run_at, random()), random()
      LIMIT ${batchSize}::int) AS ids`;
  return row ?? { now: new Date(), ids: [] };
}

/** Times before `missedBefore` get one run between them, and later ones a run each. */
async function fireDue(callers: Callers, id: string, now: Date, missedBefore: number): Promise<void> {
  const { db } = callers;
  const row = await db.trigger.findUnique({ where: { id, nextRunAt: { lte: now } } });
  if (!row?.nextRunAt) return;
  const trigger = fromRow<ScheduleDefinition>(row);
  const { definition } = trigger;
  const due = row.nextRunAt;
  const [next = null] = timesAfter(definition, due.getTime() < missedBefore ? now : due, 1);
  const run = newRun(id, "schedule", due);

  async function moveOn(tx: Tx): Promise<void> {
    const { count } = await tx.trigger.updateMany({
      where: { id, nextRunAt: due },
      data: { nextRunAt: next },
    });
    if (count === 0) throw new Overtaken();
  }

  try {
    if (definition.overlap === "skip" && (await isStillGoing(db, id)))
      throw new Skip("overlap", "conflict", "The last run is still going.");
    const parts = [{ text: definition.message }];
    await fire(callers, await callOf(callers, trigger), trigger, { run, parts, alongside: moveOn });
  } catch (error) {
    const reason = skipReasonOf(error);
    if (!reason) throw error;
    await db.$transaction((tx) => moveOn(tx).then(() => recordSkip(tx, run, reason)));
  }
}

export function startClock(callers: Callers): Loop {
  const { db, log } = callers;
  /** Schedules that are due, but have to wait. They must not stand in the way of the others. */
  const postponed = new LRUCache<string, true>({ max: 10_000, ttl: 5000 });
  /** Since when this replica has seen every time come, by the database's clock. */
  let watchingSince: Date | undefined;

  function postpone(id: string, err: unknown): void {
    if (err instanceof Overtaken) return;
    if (isDatabaseAway(err)) throw err;
    if (!(err instanceof BerthError)) log.error({ err, triggerId: id }, "A schedule could not be fired");
    postponed.set(id, true);
  }

  async function pass(): Promise<boolean> {
    const { now, ids } = await findDue(db, [...postponed.keys()]);
    watchingSince ??= now;
    const missedBefore = Math.max(watchingSince.getTime(), now.getTime() - longestLagMs);
    for (const id of ids) await fireDue(callers, id, now, missedBefore).catch((err) => postpone(id, err));
    return ids.length > 0;
  }

  return startLoop({ name: "schedules", everyMs: 500, log }, () =>
    pass().catch((error: unknown) => {
      watchingSince = undefined;
      throw error;
    }),
  );
}
