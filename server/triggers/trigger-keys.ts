/** Which key a trigger sends with, and what the owner should know about it. */
import type { TriggerChange } from "@/lib/contracts/triggers";
import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { callersKeys } from "../agents/active-keys";
import type { Config } from "../core/config";
import type { Tx } from "../core/database";
import { invalid } from "../core/errors";
import { named } from "../core/warnings";
import { insertKey } from "../keys/issue-key";
import { findUnbounded } from "../keys/unbounded";
import { hasTasksBesides } from "../tasks/reports/agent-tasks";
import { fromRow, type StoredTrigger } from "./trigger";

type KeyChoice = Pick<TriggerChange, "keyId" | "customerId" | "budget" | "budgetMicroUsd">;

/** A new trigger has no key yet. */
type Chooser = { agentId: string; name: string; keyId?: string; ownsKey?: boolean };

/** `secretHash` is given for one that is issued. */
export async function chooseKey(tx: Tx, config: Config, actor: Actor, trigger: Chooser, choice: KeyChoice) {
  const { agentId, name } = trigger;
  const { keyId = trigger.keyId, customerId, budget, budgetMicroUsd } = choice;
  const billing = { customerId, budget, budgetMicroUsd };
  if (!keyId) {
    const { id, secretHash } = await insertKey(tx, config, actor, agentId, { name, ...billing });
    return { keyId: id, ownsKey: true, secretHash };
  }
  const [misplaced] = Object.entries(billing).find(([, value]) => value != null) ?? [];
  if (misplaced)
    throw invalid(misplaced, "Is only for a key that is issued with the trigger. Change the key itself");
  if (
    keyId !== trigger.keyId &&
    (await tx.key.count({ where: { id: keyId, agentId, ...callersKeys() } })) === 0
  )
    throw invalid("keyId", "Must be an active key of this agent, other than the playground's");
  return { keyId, ownsKey: keyId === trigger.keyId && !!trigger.ownsKey, secretHash: undefined };
}

/** For a trigger that no longer uses its key. One that was issued for it is revoked, unless it has found another use. */
export async function giveUpKey(tx: Tx, actor: Actor, { keyId, ownsKey }: StoredTrigger): Promise<void> {
  if (!ownsKey) return;
  const heirs = await tx.trigger.updateMany({ where: { keyId }, data: { ownsKey } });
  if (heirs.count > 0 || (await hasTasksBesides(tx, keyId, ["schedule", "webhook"]))) return;
  const revoked = await tx.key.updateManyAndReturn({
    where: { id: keyId, revokedAt: null, chatTokenHash: null },
    data: { revokedAt: new Date() },
  });
  for (const { name } of revoked) await audit(tx, actor, "key.revoke", keyId, { name });
}

/** Warns that nothing bounds what the senders of a webhook on this key can spend, if that is so. */
export const unboundedWebhooks = async (tx: Tx, keyId: string) =>
  (await findUnbounded(tx, { id: keyId })).map(({ warning }) => warning);

/** The warning, if any, for revoking a key. */
export async function strandedTriggers(db: Tx, { workspaceId }: Actor, keyId: string): Promise<string[]> {
  const where = { workspaceId, keyId, key: { revokedAt: null } };
  const rows = await db.trigger.findMany({ where, orderBy: { id: "asc" } });
  const triggers = rows.map((row) => fromRow(row).definition);
  if (triggers.length === 0) return [];
  return [`Without this key, ${named("trigger", triggers)} cannot run until given another.`];
}
