/** Tasks as their owner sees them in a list: from their rows alone, without their logs. */
import type { Waiting } from "@/lib/contracts/tasks";
import { countSeats } from "../../agents/connectors";
import { findCurrentVersion, findVersionFor } from "../../agents/versions";
import { fromColumn } from "../../core/columns";
import type { Db, Prisma } from "../../core/database";
import { countRunning } from "../sql/queues";

interface Queued {
  id: string;
  seq: number;
  workspaceId: string;
  keyId: string;
  agentId: string;
  dueAt: Date | null;
}

const queueOf = ({ keyId, agentId }: Queued) => `${keyId}/${agentId}`;

/** What holds up each of the tasks' queues whose agent can start no more turns. */
async function findFullQueues(db: Db, tasks: Queued[]): Promise<Map<string, Waiting>> {
  const limits: { queue: string; agentId: string; turns: number; waiting: Waiting }[] = [];
  for (const [queue, { workspaceId, keyId, agentId }] of new Map(
    tasks.map((task) => [queueOf(task), task]),
  )) {
    const limit = (await findCurrentVersion(db, workspaceId, agentId))?.spec.maxConcurrentTurns ?? Infinity;
    const runtime = (await findVersionFor(db, keyId, agentId))?.spec.runtime;
    const turns = runtime?.kind === "connected" ? await countSeats(db, agentId) : Infinity;
    if (turns < limit) limits.push({ queue, agentId, turns, waiting: { reason: "connector", turns } });
    else if (limit < Infinity)
      limits.push({ queue, agentId, turns: limit, waiting: { reason: "agent-limit", limit } });
  }
  if (limits.length === 0) return new Map();
  const running = await countRunning(
    db,
    limits.map(({ agentId }) => agentId),
  );
  const full = limits.filter(({ agentId, turns }) => (running.get(agentId) ?? 0) >= turns);
  return new Map(full.map(({ queue, waiting }) => [queue, waiting]));
}

/** Those of the tasks whose last event put them to sleep. */
async function findSleeping(db: Db, tasks: Queued[]): Promise<Set<string>> {
  const notDue = tasks.filter(({ dueAt }) => dueAt && dueAt.getTime() > Date.now());
  if (notDue.length === 0) return new Set();
  const events = await db.taskEvent.findMany({
    where: { OR: notDue.map(({ id, seq }) => ({ taskId: id, seq })) },
    select: { taskId: true, body: true },
  });
  return new Set(events.flatMap(({ taskId, body }) => (JSON.parse(body).sleep ? taskId : [])));
}

function waitingOf(task: Queued, sleeping: Set<string>, fullQueues: Map<string, Waiting>): Waiting | null {
  const { id, dueAt } = task;
  if (!dueAt) return null;
  if (dueAt.getTime() > Date.now())
    return { reason: sleeping.has(id) ? "sleep" : "back-off", until: dueAt.toISOString() };
  return fullQueues.get(queueOf(task)) ?? { reason: "worker" };
}

export async function findSummaries(db: Db, where: Prisma.TaskWhereInput, order: "asc" | "desc") {
  const rows = await db.task.findMany({ where, orderBy: { id: order }, omit: { snapshot: true } });
  const fullQueues = await findFullQueues(
    db,
    rows.filter(({ dueAt }) => dueAt),
  );
  const sleeping = await findSleeping(db, rows);
  return rows.map((row) => ({
    ...row,
    contextId: fromColumn(row.contextId),
    preview: fromColumn(row.preview),
    costMicroUsd: row.spent,
    totalCostMicroUsd: row.spent + row.childrenSpent,
    waiting: waitingOf(row, sleeping, fullQueues),
  }));
}

/** A task and its children, oldest first. */
export const findFamily = (db: Db, id: string) =>
  findSummaries(db, { OR: [{ id }, { parentId: id }] }, "asc");

export const findLastSeq = async (db: Db, workspaceId: string, id: string) =>
  (await db.task.findUnique({ where: { id, workspaceId }, select: { seq: true } }))?.seq;
