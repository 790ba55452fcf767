import type { PageQuery } from "@/lib/contracts/route";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import type { Actor } from "./actor";

/** Takes the transaction of the change, so that there is never one without the other. `detail` holds no secret. */
export const audit = (
  tx: Tx,
  { workspaceId, email }: Pick<Actor, "workspaceId" | "email">,
  action: `${string}.${string}`,
  targetId: string | null,
  detail: object = {},
) =>
  tx.auditEntry.create({
    data: { workspaceId, actorEmail: email, action, targetId, detail: JSON.stringify(detail) },
  });

export async function listAudit({ db }: Core, { workspaceId }: Actor, query: PageQuery) {
  const rows = await db.auditEntry.findMany(newestFirst(query, { workspaceId }));
  return toPage(
    rows.map((row) => ({ ...row, detail: JSON.parse(row.detail) })),
    query,
  );
}
