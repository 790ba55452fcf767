import type { KeyChange, KeyInput } from "@/lib/contracts/keys";
import type { Actor } from "../accounts/actor";
import { hintOf } from "../accounts/api-tokens";
import { audit } from "../accounts/audit";
import { activeKeys } from "../agents/active-keys";
import { requireAgent } from "../agents/read-agents";
import { budgetSettings } from "../billing/balances";
import type { Config } from "../core/config";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { invalid } from "../core/errors";
import { hashToken, newToken } from "../core/secrets";
import { setBilling } from "./key-billing";
import { getKey } from "./read-keys";

export function newSecret() {
  const key = newToken("key");
  return { key, columns: { hint: hintOf(key), secretHash: hashToken(key) } };
}

export function newCardUrl({ a2aUrl }: Config) {
  const token = newToken("card");
  return { cardUrl: `${a2aUrl}/cards/${token}/`, columns: { cardTokenHash: hashToken(token) } };
}

/** An expired key may be saved with the expiry that it has. */
export function checkExpiry({ expiresAt }: KeyChange, before?: KeyChange): void {
  if (expiresAt?.getTime() === before?.expiresAt?.getTime()) return;
  if (expiresAt && expiresAt <= new Date()) throw invalid("expiresAt", "Must be in the future");
}

export async function insertKey(
  tx: Tx,
  config: Config,
  actor: Actor,
  agentId: string,
  input: KeyInput & { isPlayground?: true; isTest?: true },
) {
  const { customerId, budget, budgetMicroUsd, ...settings } = input;
  const { requestsPerMinute = config.BERTH_REQUESTS_PER_MINUTE, ...fields } = settings;
  const secret = newSecret();
  const card = newCardUrl(config);
  const created = await tx.key.create({
    data: {
      ...fields,
      ...secret.columns,
      ...card.columns,
      workspaceId: actor.workspaceId,
      agentId,
      requestsPerMinute,
      balance: { create: {} },
    },
  });
  await setBilling(tx, actor, { ...created, budget: null }, { customerId, budget, budgetMicroUsd });
  const issued = await getKey(tx, actor, created.id);
  const billing = Object.entries({ customer: issued.customerName, ...budgetSettings(issued.budget) });
  const given = Object.fromEntries(billing.filter(([, value]) => value !== null));
  await audit(tx, actor, "key.create", created.id, { ...input, ...given, agentId });
  return { ...issued, key: secret.key, cardUrl: card.cardUrl };
}

export const issueKey = ({ db, config }: Core, actor: Actor, agentId: string, input: KeyInput) =>
  db.$transaction(async (tx) => {
    await requireAgent(tx, actor, agentId);
    checkExpiry(input);
    return insertKey(tx, config, actor, agentId, input);
  });

/** The id of the agent's playground key, which is made on first use and again after a revocation. */
export const playgroundKeyId = ({ db, config }: Core, actor: Actor, agentId: string) =>
  db.$transaction(async (tx) => {
    await requireAgent(tx, actor, agentId);
    await tx.$executeRaw`SELECT FROM agents WHERE id = ${agentId}::uuid FOR NO KEY UPDATE`;
    const key =
      (await tx.key.findFirst({ where: { agentId, isPlayground: true, ...activeKeys() } })) ??
      (await insertKey(tx, config, actor, agentId, {
        name: "Playground",
        isPlayground: true,
        usesDraft: true,
      }));
    return key.id;
  });

/** The key that test cases are sent with. One that has been given a customer is left for a new one. Lock the agent first. */
export async function testKeyId(tx: Tx, config: Config, actor: Actor, agentId: string, usesDraft: boolean) {
  const own = { isTest: true, usesDraft } as const;
  const name = usesDraft ? "Tests of the draft" : "Tests";
  const key =
    (await tx.key.findFirst({ where: { agentId, ...own, customerId: null, ...activeKeys() } })) ??
    (await insertKey(tx, config, actor, agentId, { name, ...own }));
  return key.id;
}
