/** An erasure is recorded before it is begun, so that another replica can finish it. */
import { NIL } from "uuid";
import type { Tx } from "../../core/database";
import { isDeadlock } from "../../core/database-errors";
import { BerthError } from "../../core/errors";
import type { Erasure } from "../../core/generated/client";
import { startLoop, type Loop } from "../../core/loop";
import type { EngineDeps } from "../deps";
import type { ErasureRequest } from "../engine";
import { taskNotFound } from "../refusals";
import { forEachTask } from "../upkeep/each-task";
import { stages } from "./stages";
import { tasksOf, type Subject } from "./subject";

const dueAt = ({ replica }: EngineDeps) => new Date(Date.now() + replica.leaseSeconds * 1000);

async function subjectOf(tx: Tx, { workspaceId, of }: ErasureRequest): Promise<Subject> {
  if ("customer" in of) return { customerId: of.customer };
  const id = "task" in of ? of.task : of.contextOf;
  const task = await tx.task.findUnique({
    where: { id, workspaceId },
    select: { keyId: true, contextId: true, parentId: true },
  });
  if (!task) {
    if ("task" in of && (await tx.provenance.count({ where: { rootId: id, workspaceId } })))
      return { taskId: id };
    throw taskNotFound();
  }
  if (task.parentId && (await tx.task.count({ where: { id: task.parentId } }))) {
    throw new BerthError(
      "conflict",
      `This is a child of the task ${task.parentId}, which holds what it was asked and what it answered. Erase that task, and this one goes with it.`,
    );
  }
  return "task" in of ? { taskId: id } : { keyId: task.keyId, contextId: task.contextId };
}

async function carryOut(deps: EngineDeps, erasure: Erasure, signal?: AbortSignal): Promise<void> {
  const where = { id: erasure.id };
  for (const stage of stages) {
    while (await stage(deps, erasure).catch((error) => isDeadlock(error) || Promise.reject(error))) {
      if (signal?.aborted) return;
      await deps.db.erasure.updateMany({ where, data: { dueAt: dueAt(deps) } });
      // On the embedded store, queries alone would starve the timers.
      await new Promise(setImmediate);
    }
  }
  await deps.db.erasure.deleteMany({ where });
}

export async function erase(deps: EngineDeps, request: ErasureRequest): Promise<void> {
  const { workspaceId } = request;
  const erasure = await deps.db.$transaction(async (tx) => {
    const subject = await subjectOf(tx, request);
    const [{ tasks, lastTaskId } = { tasks: 0, lastTaskId: NIL }] = await tx.$queryRaw<
      { tasks: number; lastTaskId: string }[]
    >`
      SELECT count(*) FILTER (WHERE parent_id IS NULL)::int AS tasks, max(id::text COLLATE "C") AS "lastTaskId"
      FROM tasks WHERE ${tasksOf(subject)} HAVING count(*) > 0`;
    await request.record(tx, { tasks });
    return tx.erasure.create({
      data: { workspaceId, subject: JSON.stringify(subject), lastTaskId, dueAt: dueAt(deps) },
    });
  });
  await carryOut(deps, erasure);
}

/** Finishes the erasures whose replica stopped. */
export function startResumingErasures(deps: EngineDeps, everyMs: number): Loop {
  const stopping = new AbortController();
  const loop = startLoop({ name: "erase", everyMs, log: deps.log }, async () => {
    const abandoned = await deps.db.erasure.findMany({ where: { dueAt: { lt: new Date() } } });
    await forEachTask(deps, abandoned, (erasure) => carryOut(deps, erasure, stopping.signal));
  });
  return {
    ...loop,
    stop() {
      stopping.abort();
      return loop.stop();
    },
  };
}
