import { isDeepStrictEqual } from "node:util";
import type { Tx } from "../core/database";
import type { Actor } from "./actor";

/** Takes the transaction of the change, so that there is never one without the other. `detail` holds no secret. */
export const audit = (
  tx: Tx,
  { workspaceId, email }: Pick<Actor, "workspaceId" | "email">,
  action: `${string}.${string}`,
  targetId: string | null,
  detail: object = {},
) =>
  tx.auditEntry.create({
    data: { workspaceId, actorEmail: email, action, targetId, detail: JSON.stringify(detail) },
  });

/** Entries about tasks stay when those are erased, but without what may quote them: the call that was decided on, and the reason. */
export async function redactAudit(tx: Tx, workspaceId: string, taskIds: string[]): Promise<void> {
  const entries = await tx.auditEntry.findMany({
    where: { workspaceId, targetId: { in: taskIds }, action: { startsWith: "tool-call." } },
  });
  for (const { id, detail } of entries) {
    const { tool, callId, reason, ...kept } = JSON.parse(detail);
    await tx.auditEntry.update({ where: { id }, data: { detail: JSON.stringify(kept) } });
  }
}

/** For a change to an account itself, which each of its workspaces has a stake in. */
export async function auditAccount(tx: Tx, userId: string, action: `${string}.${string}`, detail?: object) {
  const { email, memberships } = await tx.user.findUniqueOrThrow({
    where: { id: userId },
    include: { memberships: true },
  });
  for (const { workspaceId } of memberships) await audit(tx, { workspaceId, email }, action, userId, detail);
}

/** The `changes` of an entry's detail. A field that `after` leaves undefined was not touched. Give it no secret. */
export function changesOf<Fields extends object>(
  before: Fields,
  after: { [Field in keyof Fields]?: unknown },
) {
  const changes: Record<string, { from: unknown; to: unknown }> = {};
  for (const [field, value] of Object.entries(after)) {
    if (value === undefined) continue;
    const [from, to] = [before[field as keyof Fields], value].map(asStored);
    if (!isDeepStrictEqual(from, to)) changes[field] = { from, to };
  }
  return changes;
}

/** So that a time or an amount equals itself, whichever type the database and the request gave it. */
const asStored = (value: unknown): unknown =>
  JSON.parse(
    JSON.stringify(value ?? null, (_, inner) => (typeof inner === "bigint" ? Number(inner) : inner)),
  );
