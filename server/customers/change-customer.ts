import type { CustomerChange, CustomerInput } from "@/lib/contracts/customers";
import type { Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import { activeKeys } from "../agents/active-keys";
import {
  budgetSettings,
  isSameBudget,
  openCustomerBalance,
  setCustomerBudget,
  usedUpWarnings,
} from "../billing/balances";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { isUniqueViolation } from "../core/database-errors";
import { BerthError } from "../core/errors";
import { named, type Warn } from "../core/warnings";
import { watchUnbounded } from "../keys/unbounded";
import { getCustomer } from "./read-customers";

type Customer = Awaited<ReturnType<typeof getCustomer>>;

const settingsOf = ({ name, externalId, budget }: Customer) => ({
  name,
  externalId,
  ...budgetSettings(budget),
});

function refuseTakenId(error: unknown): never {
  if (!isUniqueViolation(error)) throw error;
  const fields = [{ field: "externalId", message: "Is another customer's already" }];
  throw new BerthError("conflict", "Another customer has this external id.", { fields });
}

async function lockCustomer(tx: Tx, actor: Actor, id: string): Promise<Customer> {
  await tx.$executeRaw`
    SELECT FROM customers WHERE id = ${id}::uuid AND workspace_id = ${actor.workspaceId}::uuid FOR NO KEY UPDATE`;
  return getCustomer(tx, actor, id);
}

export const createCustomer = ({ db }: Core, actor: Actor, { budget, ...fields }: CustomerInput) =>
  db.$transaction(async (tx) => {
    const data = { ...fields, workspaceId: actor.workspaceId };
    const { id } = await tx.customer.create({ data }).catch(refuseTakenId);
    await openCustomerBalance(tx, id);
    if (budget) await setCustomerBudget(tx, id, budget);
    const customer = await getCustomer(tx, actor, id);
    const given = Object.entries(settingsOf(customer)).filter(([, value]) => value !== null);
    await audit(tx, actor, "customer.create", id, Object.fromEntries(given));
    return customer;
  });

export const updateCustomer = ({ db }: Core, actor: Actor, id: string, change: CustomerChange, warn: Warn) =>
  db.$transaction(async (tx) => {
    const before = await lockCustomer(tx, actor, id);
    if (before.deletedAt) throw new BerthError("conflict", "This customer is deleted. Add a new one.");
    const { budget = before.budget, ...data } = change;
    const budgetChanges = !isSameBudget(budget, before.budget);
    const newlyUnbounded = await watchUnbounded(tx, { customerId: id });
    await tx.customer.update({ where: { id }, data }).catch(refuseTakenId);
    if (budgetChanges) await setCustomerBudget(tx, id, budget);

    const after = await getCustomer(tx, actor, id);
    if (budgetChanges) warn([...usedUpWarnings(after.name, after.budget), ...(await newlyUnbounded())]);
    const changes = changesOf(settingsOf(before), settingsOf(after));
    await audit(tx, actor, "customer.update", id, { name: after.name, changes });
    return after;
  });

async function deletionWarnings(tx: Tx, { id, name, budget }: Customer): Promise<string[]> {
  const keys = await tx.key.findMany({
    where: { customerId: id, ...activeKeys() },
    select: { name: true, balance: { select: { budget: true } } },
    orderBy: { id: "asc" },
  });
  if (keys.length === 0) return [];
  const unbounded = budget ? keys.filter(({ balance }) => balance?.budget === null) : [];
  return [
    `Once ${name} is deleted, ${named("key", keys)} will go on working, but be on no statement.`,
    ...(unbounded.length > 0 ? [`No budget will bound ${named("key", unbounded)}.`] : []),
  ];
}

/** Its open tasks stay its own, and end within its budget. */
export const deleteCustomer = ({ db }: Core, actor: Actor, id: string, warn: Warn) =>
  db.$transaction(async (tx) => {
    const customer = await lockCustomer(tx, actor, id);
    if (customer.deletedAt) return;
    warn(await deletionWarnings(tx, customer));
    await tx.key.updateMany({ where: { customerId: id }, data: { customerId: null } });
    await tx.customer.update({ where: { id }, data: { deletedAt: new Date() } });
    await audit(tx, actor, "customer.delete", id, { name: customer.name });
  });
