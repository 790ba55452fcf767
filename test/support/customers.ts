/** Customers for the tests of the engine alone. */
import { openCustomerBalance, setCustomerBudget } from "@/server/billing/balances";
import { findCurrentBalances } from "@/server/billing/budgets";
import { sumMonth } from "@/server/billing/months";
import type { Core } from "@/server/core/core";

export const moveKey = ({ db }: Core, { keyId }, customerId: string | null) =>
  db.key.update({ where: { id: keyId }, data: { customerId } });

/** A new customer, to which the caller's key is moved. */
export async function seedCustomer(core: Core, caller, budget) {
  const { db } = core;
  const { id } = await db.customer.create({
    data: { workspaceId: caller.agent.workspaceId, name: "Customer" },
  });
  await openCustomerBalance(db, id);
  await setCustomerBudget(db, id, budget);
  await moveKey(core, caller, id);
  const totalOf = async (month: string) =>
    (await sumMonth(db, id, month)).reduce((sum, line) => sum + line.totalMicroUsd, 0);
  return {
    id,
    budget: async () => (await findCurrentBalances(db, [id])).get(id).budget,
    totals: (...months: string[]) => Promise.all(months.map(totalOf)),
  };
}
