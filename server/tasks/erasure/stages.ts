/** What an erasure does, a batch at a time. Doing a batch again, or on two replicas at once, does no harm. */
import { redactAudit } from "../../accounts/audit";
import { Prisma, type Tx } from "../../core/database";
import type { Erasure } from "../../core/generated/client";
import { eraseExchanges } from "../../wire/store";
import { cancelAll } from "../cancel";
import type { EngineDeps } from "../deps";
import { batchSize, deleteLocked, isSettled, keepFingerprints, lockFamilies } from "../sql/delete-tasks";
import { provenancesOf, tasksOf, type Subject } from "./subject";

/** Whatever holds a task's words without a foreign key to the task is cleared here. */
async function eraseCopies(tx: Tx, workspaceId: string, tasks: { id: string; keyId: string }[]) {
  const ids = tasks.map(({ id }) => id);
  await redactAudit(tx, workspaceId, ids);
  await eraseExchanges(tx, [...new Set(tasks.map(({ keyId }) => keyId))]);
  await tx.provenance.deleteMany({ where: { taskId: { in: ids } } });
}

/** Deletes the tasks with their children, unless some are still open: those it gives back. */
const eraseFamilies = ({ db, config }: EngineDeps, workspaceId: string, roots: { id: string }[]) =>
  db.$transaction(async (tx) => {
    const family = await lockFamilies(
      tx,
      roots.map(({ id }) => id),
    );
    const open = family.filter(({ settled }) => !settled);
    if (open.length > 0) return open;
    const ids = family.map(({ id }) => id);
    await keepFingerprints(tx, ids, config.BERTH_RETENTION_DAYS);
    await eraseCopies(tx, workspaceId, family);
    await deleteLocked(tx, ids);
    return [];
  });

/** What is left of tasks that retention had deleted, and what a customer's keys sent that never became a task. */
const eraseLeftovers = ({ db }: EngineDeps, { workspaceId, subject: stored }: Erasure) =>
  db.$transaction(async (tx) => {
    const subject: Subject = JSON.parse(stored);
    const expired = await tx.$queryRaw<{ id: string; keyId: string }[]>`
      SELECT task_id AS id, key_id AS "keyId" FROM provenances
      WHERE workspace_id = ${workspaceId}::uuid AND ${provenancesOf(subject)}
        AND NOT EXISTS (SELECT FROM tasks WHERE id = task_id) LIMIT ${batchSize}::int`;
    await eraseCopies(tx, workspaceId, expired);
    if ("customerId" in subject) {
      const keys = await tx.key.findMany({ where: subject, select: { id: true } });
      await eraseExchanges(
        tx,
        keys.map((key) => key.id),
      );
    }
    return expired.length === batchSize;
  });

const findBatch = ({ db }: EngineDeps, erasure: Erasure, condition = Prisma.sql`true`) =>
  db.$queryRaw<{ id: string }[]>`
    SELECT id FROM tasks
    WHERE ${tasksOf(JSON.parse(erasure.subject))} AND id <= ${erasure.lastTaskId}::uuid AND ${condition}
    LIMIT ${batchSize}::int`;

/** Each of these does one batch, and says whether there may be more. Running work is all canceled before anything is deleted. */
export const stages: ((deps: EngineDeps, erasure: Erasure) => Promise<boolean>)[] = [
  async function stopWork(deps, erasure) {
    const open = await findBatch(deps, erasure, Prisma.sql`NOT ${isSettled}`);
    // Parents first, or they would go on working with their children's cancellation.
    await cancelAll(
      deps,
      open.toSorted((a, b) => a.id.localeCompare(b.id)),
    );
    return open.length === batchSize;
  },
  async function eraseTasks(deps, erasure) {
    const batch = await findBatch(deps, erasure);
    if (batch.length > 0) await cancelAll(deps, await eraseFamilies(deps, erasure.workspaceId, batch));
    return batch.length > 0;
  },
  eraseLeftovers,
  // Last, since by now the test cases that would send more of these are gone.
  async function eraseReplays(deps, { workspaceId, subject }) {
    const batch = await deps.db.$queryRaw<{ id: string }[]>`
      SELECT task_id AS id FROM provenances
      WHERE workspace_id = ${workspaceId}::uuid AND ${provenancesOf(JSON.parse(subject))}
        AND EXISTS (SELECT FROM tasks WHERE id = task_id AND via = 'test' AND parent_id IS NULL)
      LIMIT ${batchSize}::int`;
    if (batch.length > 0) await cancelAll(deps, await eraseFamilies(deps, workspaceId, batch));
    return batch.length > 0;
  },
];
