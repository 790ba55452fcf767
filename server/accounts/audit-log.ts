import { setImmediate } from "node:timers/promises";
import type { JsonObject } from "@/lib/content";
import type { AuditQuery } from "@/lib/contracts/team";
import type { Core } from "../core/core";
import type { Db, Prisma } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import type { Actor } from "./actor";
import { sentenceOf } from "./audit-sentences";

/** How many entries a search reads at a time. */
const searchBatch = 500;

async function readEntries(db: Db, workspaceId: string, page: Prisma.AuditEntryFindManyArgs) {
  const rows = await db.auditEntry.findMany(page);
  // 0.1.0 said whom an invitation was for only when it was made.
  const withdrawn = rows.flatMap(
    (row) => (row.action === "invitation.delete" && row.detail === "{}" && row.targetId) || [],
  );
  const where = { workspaceId, action: "invitation.create", targetId: { in: withdrawn } };
  const made = withdrawn.length > 0 ? await db.auditEntry.findMany({ where }) : [];

  return rows.map((row) => {
    const { detail } = made.find(({ targetId }) => targetId === row.targetId) ?? row;
    const summary = sentenceOf({ ...row, detail: JSON.parse(detail) });
    return { ...row, detail: JSON.parse(row.detail) as JsonObject, summary };
  });
}

/** `q` is looked for in the sentences, which are not stored, so that it finds what the reader sees. */
export async function listAudit({ db }: Core, { workspaceId }: Actor, query: AuditQuery) {
  const { actor, action, targetId, from, to, limit } = query;
  const where = {
    workspaceId,
    actorEmail: actor,
    action: action && !action.includes(".") ? { startsWith: `${action}.` } : action,
    targetId,
    createdAt: { gte: from, lt: to },
  };
  const words = query.q?.toLowerCase().split(/\s+/) ?? [];
  const batch = { cursor: query.cursor, limit: query.q ? searchBatch : limit };

  const found = [];
  for (;;) {
    const entries = await readEntries(db, workspaceId, newestFirst(batch, where));
    found.push(
      ...entries.filter(({ summary }) => words.every((word) => summary.toLowerCase().includes(word))),
    );
    if (found.length > limit || entries.length <= batch.limit) return toPage(found, query);
    batch.cursor = entries.at(-1)?.id;
    // On the embedded store, a loop of queries would starve the timers.
    await setImmediate();
  }
}
