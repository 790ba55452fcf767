import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { readBalance } from "../billing/balances";
import type { Core } from "../core/core";
import type { Prisma, Tx } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { isAhead } from "../signing/key-validity";
import { statusOf } from "./key-status";

const include = { balance: true, trustedIssuer: true } as const;

const ifAhead = (time: Date | null) => (isAhead(time) ? time : null);

const show = (row: Prisma.KeyGetPayload<{ include: typeof include }>) => ({
  ...row,
  ...readBalance(row.balance),
  status: statusOf(row),
  previousSecretExpiresAt: ifAhead(row.previousSecretExpiresAt),
  inspectUntil: ifAhead(row.inspectUntil),
});

export const getKey = async (db: Tx, { workspaceId }: Actor, id: string) =>
  show((await db.key.findUnique({ where: { id, workspaceId }, include })) ?? noSuch("key"));

export async function listKeys(
  { db }: Core,
  { workspaceId }: Actor,
  query: PageQuery & { agentId?: string },
) {
  const rows = await db.key.findMany({
    ...newestFirst(query, { workspaceId, agentId: query.agentId }),
    include,
  });
  return toPage(rows.map(show), query);
}
