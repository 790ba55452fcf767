/** The owner's view of webhooks. A delivery is one event for one config, and is known by any of its attempts. */
import type { Delivery, DeliveryQuery } from "@/lib/contracts/deliveries";
import { Prisma, type Db } from "../core/database";
import { BerthError } from "../core/errors";
import { toPage } from "../core/paging";
import { taskHeads } from "../tasks/reports/activity";
import { payloadAt, type PushDeps } from "./deliver";
import type { Payload } from "./post";

export interface AttemptRow extends Omit<Delivery, "agentName" | "keyName" | "createdAt" | "nextAttemptAt"> {
  configId: string;
  dialect: string;
  createdAt: Date;
  nextAttemptAt: Date | null;
}

/** Retries alone come to about forty in their day. */
const attemptsShown = 100;

const sameDelivery = Prisma.sql`push_attempts same WHERE same.config_id = a.config_id AND same.seq = a.seq`;

/** Attempts, newest first, each with where its delivery stands now. */
const findAttempts = (db: Db, workspaceId: string, conditions: Prisma.Sql[], limit: number) =>
  db.$queryRaw<AttemptRow[]>`
    SELECT a.id, a.seq, a.http_status AS "httpStatus", a.error, a.duration_ms AS "durationMs", a.created_at AS "createdAt",
      c.id AS "configId", c.id || '_' || a.seq AS "webhookId", c.task_id AS "taskId", c.url, c.dialect,
      k.id AS "keyId", k.agent_id AS "agentId", d.state, (SELECT count(*)::int FROM ${sameDelivery}) AS attempts,
      CASE WHEN d.state = 'retrying' THEN CASE WHEN c.lease IS NULL THEN greatest(c.due_at, now()) ELSE now() END
      END AS "nextAttemptAt"
    FROM push_attempts a
    JOIN push_configs c ON c.id = a.config_id JOIN ${taskHeads} t ON t.id = c.task_id JOIN keys k ON k.id = t.key_id,
    LATERAL (SELECT CASE
      WHEN a.error IS NULL OR EXISTS (SELECT FROM ${sameDelivery} AND same.error IS NULL) THEN 'delivered'
      WHEN c.name IS NULL OR k.revoked_at IS NOT NULL OR k.expires_at <= now() OR a.seq <= c.delivered_seq THEN 'stopped'
      WHEN c.due_at IS NULL THEN 'gave-up'
      ELSE 'retrying' END AS state) d
    WHERE ${Prisma.join([Prisma.sql`a.workspace_id = ${workspaceId}::uuid`, ...conditions], " AND ")}
    ORDER BY a.id DESC LIMIT ${limit}`;

export async function listAttempts(db: Db, workspaceId: string, query: DeliveryQuery) {
  const { cursor, taskId, agentId, keyId, outcome, state, attempts } = query;
  const conditions = [
    cursor && Prisma.sql`a.id < ${cursor}::uuid`,
    taskId && Prisma.sql`c.task_id = ${taskId}::uuid`,
    agentId && Prisma.sql`k.agent_id = ${agentId}::uuid`,
    keyId && Prisma.sql`k.id = ${keyId}::uuid`,
    outcome && Prisma.sql`(a.error IS NULL) = ${outcome === "delivered"}`,
    state && Prisma.sql`d.state = ${state}`,
    // This follows from the state, and passes over most rows before any join.
    state && state !== "delivered" && Prisma.sql`a.error IS NOT NULL`,
    attempts === "last" && Prisma.sql`NOT EXISTS (SELECT FROM ${sameDelivery} AND same.id > a.id)`,
  ].flatMap((condition) => condition || []);
  return toPage(await findAttempts(db, workspaceId, conditions, query.limit + 1), query);
}

async function findAttempt(db: Db, workspaceId: string, id: string): Promise<AttemptRow> {
  const [found] = await findAttempts(db, workspaceId, [Prisma.sql`a.id = ${id}::uuid`], 1);
  if (!found) throw new BerthError("not-found", "There is no such delivery.");
  return found;
}

export async function getDelivery(db: Db, workspaceId: string, attemptId: string) {
  const found = await findAttempt(db, workspaceId, attemptId);
  const where = { configId: found.configId, seq: found.seq };
  const history = await db.pushAttempt.findMany({ where, orderBy: { id: "desc" }, take: attemptsShown });
  return { ...found, history };
}

/** Bodies are not stored: each is made again from the task's log. */
export async function getBody(deps: PushDeps, workspaceId: string, attemptId: string): Promise<Payload> {
  const { taskId, dialect, seq } = await findAttempt(deps.db, workspaceId, attemptId);
  const payload = await payloadAt(deps, { workspaceId, taskId, dialect }, seq);
  if (!payload)
    throw new BerthError("conflict", "This webhook has changed to a version that has no such event.");
  return payload;
}
