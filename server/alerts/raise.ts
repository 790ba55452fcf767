/** Alerts are found by looking at the store, so a task's commit knows nothing of them, and a kill loses none. */
import { v7 as uuid } from "uuid";
import { Prisma, type Db } from "../core/database";
import { agentFailing, agentOffline, approvalWaiting } from "./agent-watches";
import { budgetExhausted, budgetThreshold } from "./budget-watches";
import type { AlertDeps, Finding } from "./watch";

const watches = [budgetThreshold, budgetExhausted, agentFailing, agentOffline, approvalWaiting];

const keptDays = 90;

/** Stores each new alert together with the duty to deliver it. Of replicas that find the same cause, one does. */
function raise(db: Db, findings: Finding[]) {
  const rows = findings.map(({ data, ...finding }) => ({
    ...finding,
    id: uuid(),
    data: JSON.stringify(data),
  }));
  return db.$executeRaw`
    WITH raised AS (
      INSERT INTO alerts (id, workspace_id, type, subject_id, cause, data)
      SELECT * FROM jsonb_to_recordset(${JSON.stringify(rows)}::jsonb)
        AS f (id uuid, "workspaceId" uuid, type text, "subjectId" uuid, cause text, data text)
      ORDER BY type, "subjectId"
      ON CONFLICT DO NOTHING RETURNING id, workspace_id, type
    )
    INSERT INTO alert_deliveries (alert_id, destination_id, due_at)
    SELECT r.id, d.id, date_trunc('milliseconds', now())
    FROM raised r JOIN alert_destinations d ON d.workspace_id = r.workspace_id AND r.type = ANY (d.events)`;
}

function resolve(db: Db, since: Date) {
  const cases = watches.map(({ type, isOver }) => Prisma.sql`WHEN ${type} THEN ${isOver(since)}`);
  return db.$executeRaw`
    UPDATE alerts SET resolved_at = now() WHERE id IN (
      SELECT id FROM alerts alert WHERE resolved_at IS NULL AND CASE type ${Prisma.join(cases, " ")} END
      ORDER BY id FOR NO KEY UPDATE)`;
}

/** Resolves what is over, and raises what is new. Gives the number of deliveries that this has made due. */
export async function look(deps: AlertDeps, since: Date): Promise<number> {
  const { db } = deps;
  // Planning the statement costs more than this question, and most of the time nothing is open.
  if (await db.alert.findFirst({ where: { resolvedAt: null }, select: { id: true } }))
    await resolve(db, since);
  const findings: Finding[] = [];
  for (const watch of watches) findings.push(...(await watch.find(deps, since)));
  return findings.length > 0 ? raise(db, findings) : 0;
}

export const deleteOldAlerts = (db: Db) =>
  db.alert.deleteMany({ where: { resolvedAt: { lt: new Date(Date.now() - keptDays * 86_400_000) } } });
