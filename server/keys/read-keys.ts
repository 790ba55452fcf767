import type { PageQuery } from "@/lib/contracts/route";
import { noSuch, type Actor } from "../accounts/actor";
import { lifetimeAmountOf } from "../billing/balances";
import { findCurrentBalances } from "../billing/budgets";
import type { Core } from "../core/core";
import type { Prisma, Tx } from "../core/database";
import { newestFirst, toPage } from "../core/paging";
import { isAhead } from "../signing/key-validity";
import { statusOf } from "./key-status";

/** Prisma reads relations all at once, and node-postgres warns of a third query on one connection. */
const include = { trustedIssuer: true, customer: { select: { name: true } } } as const;

const ifAhead = (time: Date | null) => (isAhead(time) ? time : null);

async function findKeys(db: Tx, args: Pick<Prisma.KeyFindManyArgs, "where" | "orderBy" | "take">) {
  const rows = await db.key.findMany({ ...args, include });
  const balances = await findCurrentBalances(
    db,
    rows.map(({ id }) => id),
  );
  return rows.map((row) => {
    const { budget = null, spentMicroUsd = 0, heldMicroUsd = 0 } = balances.get(row.id) ?? {};
    return {
      ...row,
      budget,
      budgetMicroUsd: lifetimeAmountOf(budget),
      spentMicroUsd,
      heldMicroUsd,
      customerName: row.customer?.name ?? null,
      status: statusOf(row),
      previousSecretExpiresAt: ifAhead(row.previousSecretExpiresAt),
      inspectUntil: ifAhead(row.inspectUntil),
    };
  });
}

export const getKey = async (db: Tx, { workspaceId }: Actor, id: string) =>
  (await findKeys(db, { where: { id, workspaceId } }))[0] ?? noSuch("key");

export async function listKeys(
  { db }: Core,
  { workspaceId }: Actor,
  query: PageQuery & { agentId?: string; customerId?: string },
) {
  const { agentId, customerId } = query;
  return toPage(await findKeys(db, newestFirst(query, { workspaceId, agentId, customerId })), query);
}
