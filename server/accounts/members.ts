import type { PageQuery, Role } from "@/lib/contracts/route";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { toPage } from "../core/paging";
import { noSuch, type Actor } from "./actor";
import { audit, changesOf } from "./audit";
import { withdrawInvitations } from "./invitations";

export async function listMembers({ db }: Core, { workspaceId }: Actor, query: PageQuery) {
  const rows = await db.membership.findMany({
    where: { workspaceId, userId: { lt: query.cursor } },
    include: { user: true },
    orderBy: { userId: "desc" },
    take: query.limit + 1,
  });
  return toPage(
    rows.map((row) => ({ ...row, id: row.userId, email: row.user.email })),
    query,
  );
}

/** Locks the workspace first, so that two owners cannot each remove the other. */
async function lockMember(tx: Tx, workspaceId: string, userId: string) {
  await tx.$executeRaw`SELECT FROM workspaces WHERE id = ${workspaceId}::uuid FOR NO KEY UPDATE`;
  const where = { workspaceId_userId: { workspaceId, userId } };
  const member = (await tx.membership.findUnique({ where, include: { user: true } })) ?? noSuch("member");
  return { where, email: member.user.email, role: member.role };
}

/** Someone must remain an owner, and whoever is none may not keep a link that would let them back in. */
async function stepDown(tx: Tx, actor: Actor, userId: string): Promise<void> {
  const { workspaceId } = actor;
  if (!(await tx.membership.findFirst({ where: { workspaceId, role: "owner", userId: { not: userId } } }))) {
    throw new BerthError("conflict", "A workspace needs an owner. Make someone else one first.");
  }
  await withdrawInvitations(tx, actor, { inviterId: userId });
}

export const changeRole = ({ db }: Core, actor: Actor, userId: string, role: Role) =>
  db.$transaction(async (tx) => {
    const { where, email, ...before } = await lockMember(tx, actor.workspaceId, userId);
    if (role !== "owner") await stepDown(tx, actor, userId);
    const member = await tx.membership.update({ where, data: { role } });
    await audit(tx, actor, "member.update", userId, { email, role, changes: changesOf(before, { role }) });
    return { ...member, id: userId, email };
  });

/**
 * Their API tokens go with the membership. Nobody can tell who holds an invitation that is for any address:
 * it is closed to this account, and stays good for others unless those are to be withdrawn too.
 */
export const removeMember = (
  { db }: Core,
  actor: Actor,
  userId: string,
  { withdrawOpenInvitations = false } = {},
) =>
  db.$transaction(async (tx) => {
    const { workspaceId } = actor;
    const { where, email, role } = await lockMember(tx, workspaceId, userId);
    await stepDown(tx, actor, userId);
    await withdrawInvitations(tx, actor, { email });
    if (withdrawOpenInvitations) await withdrawInvitations(tx, actor, { email: null });
    await tx.invitation.updateMany({
      where: { workspaceId, email: null },
      data: { barredIds: { push: userId } },
    });
    await tx.membership.delete({ where });
    await audit(tx, actor, userId === actor.userId ? "member.leave" : "member.remove", userId, {
      email,
      role,
    });
  });
