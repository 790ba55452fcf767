import { randomUUID } from "node:crypto";
import { isSameAddress } from "@/lib/address";
import type { IssuerInput, KeyChange, Rotation } from "@/lib/contracts/keys";
import type { Actor } from "../accounts/actor";
import { audit, changesOf } from "../accounts/audit";
import { checkReach } from "../agents/saved-url";
import { budgetSettings } from "../billing/balances";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { listOf, type Warn } from "../core/warnings";
import { checkExpiry, newCardUrl, newSecret } from "./issue-key";
import { setBilling } from "./key-billing";
import { getKey } from "./read-keys";
import { watchUnbounded } from "./unbounded";

type Key = Awaited<ReturnType<typeof getKey>>;

const settingsOf = ({
  name,
  customerName,
  budget,
  requestsPerMinute,
  expiresAt,
  skillIds,
  allowedOrigins,
  usesDraft,
  trustedIssuer,
}: Key) => ({
  name,
  customer: customerName,
  ...budgetSettings(budget),
  requestsPerMinute,
  expiresAt,
  skillIds,
  allowedOrigins,
  usesDraft,
  issuer: trustedIssuer?.issuer ?? null,
  jwksUrl: trustedIssuer?.jwksUrl ?? null,
  subject: trustedIssuer?.subject ?? null,
});

const fromNow = (seconds: number) => (seconds > 0 ? new Date(Date.now() + seconds * 1000) : null);

/** Locks a key, changes it, writes that down, and returns it as it then is. */
export const changeKey = (
  { db }: Core,
  actor: Actor,
  id: string,
  entry: { action: `key.${string}`; detail?: object },
  change: (tx: Tx, key: Key) => Promise<unknown>,
) =>
  db.$transaction(async (tx) => {
    await tx.$executeRaw`
      SELECT FROM keys WHERE id = ${id}::uuid AND workspace_id = ${actor.workspaceId}::uuid FOR NO KEY UPDATE`;
    const key = await getKey(tx, actor, id);
    if (key.revokedAt && entry.action === "key.revoke") return key;
    if (key.revokedAt) throw new BerthError("conflict", "This key is revoked. Issue a new one.");
    await change(tx, key);
    const after = await getKey(tx, actor, id);
    const changes = changesOf(settingsOf(key), settingsOf(after));
    await audit(tx, actor, entry.action, id, {
      ...entry.detail,
      name: after.name,
      ...(Object.keys(changes).length > 0 && { changes }),
    });
    return after;
  });

/** Whoever marks a key may not think of those who reach it without its secret. */
async function draftWarnings(tx: Tx, key: Key, { usesDraft }: KeyChange): Promise<string[]> {
  if (!usesDraft || key.usesDraft) return [];
  const triggers = await tx.trigger.count({ where: { keyId: key.id } });
  const reached = [
    key.customerName && `the customer ${key.customerName}`,
    key.chatTokenHash && "the visitors of its chat link",
    triggers > 0 && "its triggers",
  ].filter((whom) => typeof whom === "string");
  return reached.length > 0
    ? [`Through ${key.name}, every draft and its prices reach ${listOf(reached)}.`]
    : [];
}

export const updateKey = (core: Core, actor: Actor, id: string, change: KeyChange, warn: Warn) =>
  changeKey(core, actor, id, { action: "key.update", detail: change }, async (tx, key) => {
    const { customerId, budget, budgetMicroUsd, ...data } = change;
    checkExpiry(change, key);
    const newlyUnbounded = await watchUnbounded(tx, { id });
    await tx.key.update({ where: { id }, data });
    const billing = await setBilling(tx, actor, key, { customerId, budget, budgetMicroUsd });
    warn([...billing, ...(await newlyUnbounded()), ...(await draftWarnings(tx, key, change))]);
  });

export const revokeKey = (core: Core, actor: Actor, id: string) =>
  changeKey(core, actor, id, { action: "key.revoke" }, (tx) =>
    tx.key.update({ where: { id }, data: { revokedAt: new Date() } }),
  );

function rotationWarnings(key: Key, { expiresAt }: Rotation): string[] {
  if (key.status === "expired") {
    if (expiresAt !== undefined) return [];
    return [`${key.name} has expired, so its new secret will not work until its expiry is moved.`];
  }
  if (!key.previousSecretExpiresAt) return [];
  const until = `${key.previousSecretExpiresAt.toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return [
    `The secret that ${key.name} had before its last rotation was to work until ${until}. It stops working at once.`,
  ];
}

export async function rotateKey(core: Core, actor: Actor, id: string, rotation: Rotation, warn: Warn) {
  const secret = newSecret();
  const card = rotation.newCardUrl ? newCardUrl(core.config) : undefined;
  const rotated = await changeKey(core, actor, id, { action: "key.rotate", detail: rotation }, (tx, key) => {
    checkExpiry(rotation);
    warn(rotationWarnings(key, rotation));
    // More time for an expired key must not bring its old secret back.
    const graceEnds = key.status === "expired" ? null : fromNow(rotation.graceSeconds);
    return tx.key.update({
      where: { id },
      data: {
        ...secret.columns,
        ...card?.columns,
        expiresAt: rotation.expiresAt,
        previousSecretHash: graceEnds && key.secretHash,
        previousSecretExpiresAt: graceEnds,
      },
    });
  });
  return { ...rotated, key: secret.key, cardUrl: card?.cardUrl ?? null };
}

export const setInspector = (core: Core, actor: Actor, id: string, minutes: number) =>
  changeKey(core, actor, id, { action: "key.inspect", detail: { minutes } }, (tx) =>
    tx.key.update({ where: { id }, data: { inspectUntil: fromNow(minutes * 60) } }),
  );

/** The audience outlasts a change, so that the issuer need not be set up again. */
export async function trustIssuer(core: Core, actor: Actor, id: string, input: IssuerInput, warn: Warn) {
  const reach = await checkReach(core, actor, [input.jwksUrl]);
  return changeKey(core, actor, id, { action: "key.trust-issuer", detail: input }, async (tx, key) => {
    const before = key.trustedIssuer;
    const trusted = before && isSameAddress(before.jwksUrl, input.jwksUrl) ? before.trusted : actor.isAdmin;
    warn(reach({ url: input.jwksUrl, trusted }, before?.jwksUrl));
    const fields = { ...input, subject: input.subject ?? null, trusted };
    await tx.trustedIssuer.upsert({
      where: { keyId: id },
      create: { ...fields, keyId: id, audience: `urn:berth:audience:${randomUUID()}` },
      update: fields,
    });
  });
}

export const distrustIssuer = (core: Core, actor: Actor, id: string) =>
  changeKey(core, actor, id, { action: "key.distrust-issuer" }, (tx) =>
    tx.trustedIssuer.deleteMany({ where: { keyId: id } }),
  );
