import type { CustomerQuery } from "@/lib/contracts/customers";
import { noSuch, type Actor } from "../accounts/actor";
import { activeKeys } from "../agents/active-keys";
import { findCurrentBalances } from "../billing/budgets";
import type { Prisma, Tx } from "../core/database";
import { invalid } from "../core/errors";
import { newestFirst, toPage } from "../core/paging";

async function findCustomers(tx: Tx, args: Pick<Prisma.CustomerFindManyArgs, "where" | "orderBy" | "take">) {
  const rows = await tx.customer.findMany({
    ...args,
    include: { _count: { select: { keys: { where: activeKeys() } } } },
  });
  const balances = await findCurrentBalances(
    tx,
    rows.map(({ id }) => id),
  );
  return rows.flatMap(({ _count, ...row }) => {
    const current = balances.get(row.id);
    return current ? { ...row, ...current, activeKeys: _count.keys } : [];
  });
}

/** Finds a deleted one too. */
export const getCustomer = async (tx: Tx, { workspaceId }: Actor, id: string) =>
  (await findCustomers(tx, { where: { id, workspaceId } }))[0] ?? noSuch("customer");

export async function listCustomers(tx: Tx, { workspaceId }: Actor, query: CustomerQuery) {
  const { q, externalId, status } = query;
  // Prisma passes LIKE's wildcards on.
  const matches = q && ({ contains: q.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" } as const);
  const where: Prisma.CustomerWhereInput = {
    workspaceId,
    externalId,
    deletedAt: status === "deleted" ? { not: null } : null,
    ...(matches && { OR: [{ name: matches }, { externalId: matches }] }),
  };
  return toPage(await findCustomers(tx, newestFirst(query, where)), query);
}

/** For a key that is about to be given to it. The customer cannot be deleted until the transaction ends. */
export async function keepCustomer(tx: Tx, actor: Actor, id: string) {
  const found = await tx.$queryRaw<unknown[]>`
    SELECT id FROM customers WHERE id = ${id}::uuid AND workspace_id = ${actor.workspaceId}::uuid AND deleted_at IS NULL
    FOR SHARE`;
  if (found.length === 0) throw invalid("customerId", "Must be the id of one of this workspace's customers");
  return getCustomer(tx, actor, id);
}
