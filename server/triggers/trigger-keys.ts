/** Which key a trigger sends with, and what the owner should know about it. */
import type { TriggerChange, TriggerDefinition } from "@/lib/contracts/triggers";
import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { callersKeys } from "../agents/active-keys";
import { findKeyBudgets } from "../billing/budgets";
import type { Config } from "../core/config";
import type { Tx } from "../core/database";
import { invalid } from "../core/errors";
import { named } from "../core/warnings";
import { insertKey } from "../keys/issue-key";
import { fromRow, type StoredTrigger } from "./trigger";

type KeyChoice = Pick<TriggerChange, "keyId" | "budgetMicroUsd"> & { agentId: string; name: string };

/** `secretHash` is given for a key that it issues. */
export async function chooseKey(tx: Tx, config: Config, actor: Actor, choice: KeyChoice) {
  const { agentId, name, keyId, budgetMicroUsd } = choice;
  if (!keyId) {
    const { id, secretHash } = await insertKey(tx, config, actor, agentId, { name, budgetMicroUsd });
    return { keyId: id, ownsKey: true, secretHash };
  }
  if (budgetMicroUsd != null) throw budgetOfOtherKey();
  if ((await tx.key.count({ where: { id: keyId, agentId, ...callersKeys() } })) === 0)
    throw invalid("keyId", "Must be an active key of this agent, other than the playground's");
  return { keyId, ownsKey: false, secretHash: undefined };
}

export const budgetOfOtherKey = () =>
  invalid("budgetMicroUsd", "Is only for a key that is issued with the trigger. Change the key's own budget");

/** For a trigger that no longer uses its key. One that was issued for it passes to another trigger, or is revoked. */
export async function giveUpKey(tx: Tx, actor: Actor, { keyId, ownsKey }: StoredTrigger): Promise<void> {
  if (!ownsKey) return;
  const heirs = await tx.trigger.updateMany({ where: { keyId }, data: { ownsKey } });
  if (heirs.count > 0) return;
  const revoked = await tx.key.updateManyAndReturn({
    where: { id: keyId, revokedAt: null },
    data: { revokedAt: new Date() },
  });
  for (const { name } of revoked) await audit(tx, actor, "key.revoke", keyId, { name });
}

const findOnKey = async (db: Tx, { workspaceId }: Actor, keyId: string) =>
  (
    await db.trigger.findMany({
      where: { workspaceId, keyId, key: { revokedAt: null } },
      orderBy: { id: "asc" },
    })
  )
    .map((row) => fromRow(row).definition)
    .filter(({ enabled }) => enabled);

export const isOpenWebhook = ({ kind, enabled }: TriggerDefinition) => kind === "webhook" && enabled;

/** The warning, if any, that a key with no budget stands behind an inbound webhook. */
export async function unboundedWebhooks(db: Tx, actor: Actor, keyId: string): Promise<string[]> {
  const webhooks = (await findOnKey(db, actor, keyId)).filter(isOpenWebhook);
  if (webhooks.length === 0 || (await findKeyBudgets(db, keyId)).length > 0) return [];
  return [
    `The key of ${named("webhook", webhooks)} has no budget, so nothing bounds what a sender can spend. Give the key a budget.`,
  ];
}

/** The warning, if any, for revoking a key. */
export async function strandedTriggers(db: Tx, actor: Actor, keyId: string): Promise<string[]> {
  const triggers = await findOnKey(db, actor, keyId);
  if (triggers.length === 0) return [];
  return [`Without this key, ${named("trigger", triggers)} cannot run until given another.`];
}
