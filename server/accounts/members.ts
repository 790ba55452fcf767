import type { PageQuery, Role } from "@/lib/contracts/route";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { toPage } from "../core/paging";
import { noSuch, type Actor } from "./actor";
import { audit } from "./audit";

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
  return { where, email: member.user.email };
}

/** Someone must remain an owner, and whoever is none may not keep a link that would let them back in. */
async function stepDown(tx: Tx, workspaceId: string, userId: string): Promise<void> {
  if (!(await tx.membership.findFirst({ where: { workspaceId, role: "owner", userId: { not: userId } } }))) {
    throw new BerthError("conflict", "A workspace needs an owner. Make someone else one first.");
  }
  await tx.invitation.deleteMany({ where: { workspaceId, inviterId: userId } });
}

export const changeRole = ({ db }: Core, actor: Actor, userId: string, role: Role) =>
  db.$transaction(async (tx) => {
    const { where, email } = await lockMember(tx, actor.workspaceId, userId);
    if (role !== "owner") await stepDown(tx, actor.workspaceId, userId);
    const member = await tx.membership.update({ where, data: { role } });
    await audit(tx, actor, "member.update", userId, { email, role });
    return { ...member, id: userId, email };
  });

export const removeMember = ({ db }: Core, actor: Actor, userId: string) =>
  db.$transaction(async (tx) => {
    const { where, email } = await lockMember(tx, actor.workspaceId, userId);
    await stepDown(tx, actor.workspaceId, userId);
    await tx.membership.delete({ where });
    await audit(tx, actor, userId === actor.userId ? "member.leave" : "member.remove", userId, { email });
  });
