import { randomUUID } from "node:crypto";
import type { IssuerInput, KeyChange, Rotation } from "@/lib/contracts/keys";
import type { Actor } from "../accounts/actor";
import { audit } from "../accounts/audit";
import { setBudget } from "../billing/balances";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import type { Key } from "../core/generated/client";
import { checkExpiry, newCardUrl, newSecret } from "./issue-key";
import { getKey } from "./read-keys";

const fromNow = (seconds: number) => (seconds > 0 ? new Date(Date.now() + seconds * 1000) : null);

/** Locks a key, changes it, writes that down, and returns it as it then is. */
const changeKey = (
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
    await audit(tx, actor, entry.action, id, { name: key.name, ...entry.detail });
    return getKey(tx, actor, id);
  });

export const updateKey = (core: Core, actor: Actor, id: string, change: KeyChange) =>
  changeKey(core, actor, id, { action: "key.update", detail: change }, async (tx) => {
    const { budgetMicroUsd, ...data } = change;
    checkExpiry(change);
    await tx.key.update({ where: { id }, data });
    if (budgetMicroUsd !== undefined) await setBudget(tx, id, budgetMicroUsd);
  });

export const revokeKey = (core: Core, actor: Actor, id: string) =>
  changeKey(core, actor, id, { action: "key.revoke" }, (tx) =>
    tx.key.update({ where: { id }, data: { revokedAt: new Date() } }),
  );

export async function rotateKey(core: Core, actor: Actor, id: string, rotation: Rotation) {
  const secret = newSecret();
  const card = rotation.newCardUrl ? newCardUrl(core.config) : undefined;
  const graceEnds = fromNow(rotation.graceSeconds);
  const rotated = await changeKey(
    core,
    actor,
    id,
    { action: "key.rotate", detail: rotation },
    (tx, { secretHash }) =>
      tx.key.update({
        where: { id },
        data: {
          ...secret.columns,
          ...card?.columns,
          previousSecretHash: graceEnds && secretHash,
          previousSecretExpiresAt: graceEnds,
        },
      }),
  );
  return { ...rotated, key: secret.key, cardUrl: card?.cardUrl ?? null };
}

export const setInspector = (core: Core, actor: Actor, id: string, minutes: number) =>
  changeKey(core, actor, id, { action: "key.inspect", detail: { minutes } }, (tx) =>
    tx.key.update({ where: { id }, data: { inspectUntil: fromNow(minutes * 60) } }),
  );

/** The audience outlasts a change, so that the issuer need not be set up again. */
export const trustIssuer = (core: Core, actor: Actor, id: string, input: IssuerInput) =>
  changeKey(core, actor, id, { action: "key.trust-issuer", detail: input }, async (tx) => {
    const kept = await tx.trustedIssuer.findUnique({ where: { keyId: id, jwksUrl: input.jwksUrl } });
    const fields = { ...input, subject: input.subject ?? null, trusted: kept?.trusted ?? actor.isAdmin };
    await tx.trustedIssuer.upsert({
      where: { keyId: id },
      create: { ...fields, keyId: id, audience: `urn:berth:audience:${randomUUID()}` },
      update: fields,
    });
  });

export const distrustIssuer = (core: Core, actor: Actor, id: string) =>
  changeKey(core, actor, id, { action: "key.distrust-issuer" }, (tx) =>
    tx.trustedIssuer.deleteMany({ where: { keyId: id } }),
  );
