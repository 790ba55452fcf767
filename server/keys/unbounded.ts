/** Whoever has a chat link, or an inbound webhook's URL, spends its key's money, and only a budget puts an end to that. */
import { activeKeys } from "../agents/active-keys";
import type { Prisma, Tx } from "../core/database";

const withoutBudget: Prisma.KeyWhereInput = {
  balance: { budget: null },
  OR: [{ customerId: null }, { customer: { balance: { budget: null } } }],
};

const webhook = { tokenHash: { not: null } };

/** A warning for each of these keys that is open to strangers and has no budget. */
export async function findUnbounded(tx: Tx, where: Prisma.KeyWhereInput) {
  const keys = await tx.key.findMany({
    where: {
      AND: [where, activeKeys(), withoutBudget],
      OR: [{ chatTokenHash: { not: null } }, { triggers: { some: webhook } }],
    },
    orderBy: { name: "asc" },
  });
  return keys.map(({ id, name, chatTokenHash }) => ({
    id,
    warning: `The key ${name} has ${chatTokenHash ? "a chat link" : "an inbound webhook"} and no budget, so whoever has its URL can spend without limit. Give the key, or its customer, a budget.`,
  }));
}

/** Call it before a change. What it returns gives, after the change, the warnings that the change has earned. */
export async function watchUnbounded(tx: Tx, where: Prisma.KeyWhereInput) {
  // By id, since the change may be to the very field that `where` asks about.
  const ids = (await tx.key.findMany({ where, select: { id: true } })).map(({ id }) => id);
  const find = () => findUnbounded(tx, { id: { in: ids } });
  const known = new Set((await find()).map(({ id }) => id));
  return async () => (await find()).flatMap(({ id, warning }) => (known.has(id) ? [] : warning));
}
