import { MAX as lastId } from "uuid";
import { isEnded, taskStates, type TaskState } from "@/lib/task-state";
import type { Db } from "../../core/database";

/** So that no statement is long, however many tasks there are. */
const tasksPerLook = 1000;

interface Place {
  at: string;
  id: string;
}

async function look(db: Db, state: TaskState, since: Date, before: Place) {
  const [row] = await db.$queryRaw<(Place & { ids: string[] })[]>`
    WITH seen AS (
      SELECT id, seq, status_at FROM tasks
      WHERE state = ${state} AND status_at BETWEEN ${since.toISOString()}::timestamptz AND ${before.at}::text::timestamptz
        AND (status_at, id) < (${before.at}::text::timestamptz, ${before.id}::uuid)
      ORDER BY status_at DESC, id DESC LIMIT ${tasksPerLook}::int
    )
    SELECT status_at::text AS at, id, ARRAY(
      SELECT id::text FROM seen
      WHERE seq > coalesce((SELECT seq FROM passages WHERE task_id = seen.id ORDER BY number DESC LIMIT 1), 0)
    ) AS ids
    FROM seen ORDER BY status_at, id LIMIT 1`;
  return row;
}

/** Batches of the tasks whose log is ahead of their passages, among the open ones and those that have ended since then. */
export async function* findUnindexed(db: Db, endedSince: Date): AsyncGenerator<string[], void> {
  for (const state of taskStates) {
    const since = isEnded(state) ? endedSince : new Date(0);
    let seen = await look(db, state, since, { at: "infinity", id: lastId });
    for (; seen; seen = await look(db, state, since, seen)) yield seen.ids;
  }
}
