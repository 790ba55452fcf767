import { isPaused, pausedStates } from "@/lib/task-state";
import { Prisma } from "../../core/database";
import type { EngineDeps } from "../deps";
import { afterEnd } from "../settle";
import { deleteTasks, isSettled, keepFingerprints } from "../sql/delete-tasks";
import { stop } from "../transitions";
import { forEachTask } from "./each-task";

const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);

/** Fails the tasks that have waited too long for an answer. */
export async function expirePausedTasks(deps: EngineDeps): Promise<void> {
  const days = deps.config.BERTH_PAUSE_DAYS;
  const cutoff = daysAgo(days);
  const where = { state: { in: [...pausedStates] }, statusAt: { lt: cutoff } };
  const refs = await deps.db.task.findMany({ where, select: { id: true } });
  await forEachTask(deps, refs, async (ref) => {
    const change = await deps.store.edit(ref, (change) => {
      const { state, at } = change.task.status;
      if (!isPaused(state) || new Date(at) >= cutoff) return;
      stop(change, {
        reason: "expired",
        text: `The task waited more than ${days} days for an answer (BERTH_PAUSE_DAYS).`,
      });
    });
    if (change) await afterEnd(deps, change);
  });
}

/** A child is refunded with its parent's turn, so it stays for as long as any task above it may still fail. */
const hasSettledAncestors = Prisma.sql`(parent_id IS NULL OR NOT EXISTS (
  WITH RECURSIVE above AS (
    SELECT p.parent_id, p.state, p.unsettled FROM tasks p WHERE p.id = tasks.parent_id
    UNION ALL SELECT p.parent_id, p.state, p.unsettled FROM above JOIN tasks p ON p.id = above.parent_id
  )
  SELECT FROM above WHERE NOT ${isSettled}))`;

/** Each agent's tasks are kept for its own `retentionDays`, or else for the instance's. True if there may be more. */
export async function deleteOldTasks({ db, config }: EngineDeps): Promise<boolean> {
  const usual = config.BERTH_RETENTION_DAYS;
  const agents = await db.agent.findMany({
    where: { retentionDays: { not: null } },
    select: { id: true, retentionDays: true },
  });
  const special = agents.filter(({ retentionDays }) => retentionDays !== usual);

  let mayBeMore = false;
  for (const days of new Set([usual, ...special.flatMap(({ retentionDays }) => retentionDays ?? [])])) {
    const ofAgents =
      days === usual
        ? Prisma.sql`agent_id <> ALL (${special.map(({ id }) => id)}::uuid[])`
        : Prisma.sql`agent_id = ANY (${special.flatMap(({ id, retentionDays }) => (retentionDays === days ? id : []))}::uuid[])`;
    const isOld = Prisma.sql`${ofAgents} AND status_at < ${daysAgo(days).toISOString()}::timestamptz
      AND ${isSettled} AND ${hasSettledAncestors}`;
    if (await deleteTasks(db, isOld, (tx, ids) => keepFingerprints(tx, ids, usual))) mayBeMore = true;
  }

  const forgotten = await db.$executeRaw`
    DELETE FROM sends WHERE fingerprint IN (SELECT fingerprint FROM sends WHERE expires_at < now() LIMIT 1000)`;
  return mayBeMore || forgotten > 0;
}
