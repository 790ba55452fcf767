/** Tasks as their owner sees them in a list: from their rows alone, without their logs. */
import type { Waiting } from "@/lib/contracts/tasks";
import { countSeats } from "../../agents/connectors";
import { findCurrentVersion } from "../../agents/versions";
import { fromColumn } from "../../core/columns";
import type { Db, Prisma } from "../../core/database";
import { countRunning } from "../sql/queues";

interface Queued {
  id: string;
  seq: number;
  workspaceId: string;
  agentId: string;
  dueAt: Date | null;
}

/** What holds up each of the tasks' agents that can start no more turns. */
async function findFullAgents(db: Db, tasks: Queued[]): Promise<Map<string, Waiting>> {
  const limits = new Map<string, { turns: number; waiting: Waiting }>();
  for (const [agentId, workspaceId] of new Map(tasks.map((task) => [task.agentId, task.workspaceId]))) {
    const spec = (await findCurrentVersion(db, workspaceId, agentId))?.spec;
    const limit = spec?.maxConcurrentTurns ?? Infinity;
    const turns = spec?.runtime.kind === "connected" ? await countSeats(db, agentId) : Infinity;
    if (turns < limit) limits.set(agentId, { turns, waiting: { reason: "connector", turns } });
    else if (limit < Infinity)
      limits.set(agentId, { turns: limit, waiting: { reason: "agent-limit", limit } });
  }
  if (limits.size === 0) return new Map();
  const running = await countRunning(db, [...limits.keys()]);
  return new Map(
    [...limits].flatMap(([id, { turns, waiting }]) =>
      (running.get(id) ?? 0) >= turns ? [[id, waiting]] : [],
    ),
  );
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

function waitingOf(
  { id, agentId, dueAt }: Queued,
  sleeping: Set<string>,
  fullAgents: Map<string, Waiting>,
): Waiting | null {
  if (!dueAt) return null;
  if (dueAt.getTime() > Date.now())
    return { reason: sleeping.has(id) ? "sleep" : "back-off", until: dueAt.toISOString() };
  return fullAgents.get(agentId) ?? { reason: "worker" };
}

export async function findSummaries(db: Db, where: Prisma.TaskWhereInput, order: "asc" | "desc") {
  const rows = await db.task.findMany({ where, orderBy: { id: order }, omit: { snapshot: true } });
  const fullAgents = await findFullAgents(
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
    waiting: waitingOf(row, sleeping, fullAgents),
  }));
}

/** A task and its children, oldest first. */
export const findFamily = (db: Db, id: string) =>
  findSummaries(db, { OR: [{ id }, { parentId: id }] }, "asc");

export const findLastSeq = async (db: Db, workspaceId: string, id: string) =>
  (await db.task.findUnique({ where: { id, workspaceId }, select: { seq: true } }))?.seq;
