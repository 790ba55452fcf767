/** The record of a trigger's runs. One that made a task lasts as long as the task. */
import { v7 as uuid } from "uuid";
import type { PageQuery } from "@/lib/contracts/route";
import type { SkipReason, TriggerRun } from "@/lib/contracts/triggers";
import { needsCaller, type TaskState } from "@/lib/task-state";
import type { Db, Prisma, Tx } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { findSummaries } from "../tasks/reports/summaries";

/** Of each trigger, since a sender who is always refused would fill the disk with them. */
const skipsKept = 100;

export interface Run {
  id: string;
  triggerId: string;
  cause: TriggerRun["cause"];
  scheduledFor?: Date;
}

export const newRun = (triggerId: string, cause: Run["cause"], scheduledFor?: Date): Run => ({
  id: uuid(),
  triggerId,
  cause,
  scheduledFor,
});

/** Writes nothing if the trigger has just been deleted. */
const insertRun = (tx: Tx, run: Run, taskId: string | null, skipped: SkipReason | null) => tx.$executeRaw`
  INSERT INTO trigger_runs (id, trigger_id, cause, scheduled_for, task_id, skipped)
  SELECT ${run.id}::uuid, id, ${run.cause}::text, ${run.scheduledFor?.toISOString() ?? null}::timestamptz,
    ${taskId}::uuid, ${skipped}::text
  FROM triggers WHERE id = ${run.triggerId}::uuid FOR KEY SHARE`;

export const recordStart = (tx: Tx, run: Run, taskId: string) => insertRun(tx, run, taskId, null);

export async function recordSkip(tx: Tx, run: Run, reason: SkipReason): Promise<void> {
  await insertRun(tx, run, null, reason);
  await tx.$executeRaw`
    DELETE FROM trigger_runs WHERE id IN (
      SELECT id FROM trigger_runs WHERE trigger_id = ${run.triggerId}::uuid AND task_id IS NULL
      ORDER BY id DESC OFFSET ${skipsKept}::int)`;
}

export async function findRuns(db: Db, query: Pick<Prisma.TriggerRunFindManyArgs, "where" | "take">) {
  const runs = await db.triggerRun.findMany({ ...query, orderBy: { id: "desc" } });
  const tasks = await findSummaries(db, { id: { in: runs.flatMap(({ taskId }) => taskId ?? []) } }, "desc");
  return runs.map((run) => {
    const task = tasks.find(({ id }) => id === run.taskId);
    const state = (task?.state ?? null) as TaskState | null;
    return { ...run, state, costMicroUsd: task?.totalCostMicroUsd ?? 0 };
  });
}

export const listRuns = async (db: Db, triggerId: string, query: PageQuery) =>
  toPage(await findRuns(db, newestFirst(query, { triggerId })), query);

export async function findLastRuns(db: Db, triggerIds: string[]) {
  const last = await db.$queryRaw<{ id: string }[]>`
    SELECT run.id FROM unnest(${triggerIds}::uuid[]) AS t (id),
      LATERAL (SELECT id FROM trigger_runs WHERE trigger_id = t.id ORDER BY id DESC LIMIT 1) run`;
  return findRuns(db, { where: { id: { in: last.map(({ id }) => id) } } });
}

/** A task that has asked a question is not going: a schedule would never answer it. */
export async function isStillGoing(db: Db, triggerId: string): Promise<boolean> {
  const [last] = await findRuns(db, { where: { triggerId, taskId: { not: null } }, take: 1 });
  return !!last?.state && !needsCaller(last.state);
}
