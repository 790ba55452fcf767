import type { Workspace } from "@/lib/contracts/accounts";
import type { PageQuery, Role } from "@/lib/contracts/route";
import type { Core } from "../core/core";
import type { Prisma, Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { newestFirst, toPage } from "../core/paging";
import { hashToken, newToken } from "../core/secrets";
import { noSuch, type Account, type Actor } from "./actor";
import { audit } from "./audit";
import type { Joiner } from "./workspaces";

const lifetimeMs = 7 * 86_400_000;

const unexpired = () => ({ expiresAt: { gt: new Date() } });

function spent(): never {
  throw new BerthError(
    "not-found",
    "This invitation has expired, or was used or withdrawn. Ask for a new link.",
  );
}

export const createInvitation = ({ db }: Core, actor: Actor, offer: { role: Role; email?: string }) =>
  db.$transaction(async (tx) => {
    const token = newToken("invite");
    const expiresAt = new Date(Date.now() + lifetimeMs);
    const invitation = await tx.invitation.create({
      data: {
        ...offer,
        workspaceId: actor.workspaceId,
        inviterId: actor.userId,
        tokenHash: hashToken(token),
        expiresAt,
      },
    });
    await audit(tx, actor, "invitation.create", invitation.id, offer);
    return { ...invitation, token };
  });

export const listInvitations = async ({ db }: Core, { workspaceId }: Actor, query: PageQuery) =>
  toPage(await db.invitation.findMany(newestFirst(query, { workspaceId, ...unexpired() })), query);

/** Gives their number. One that had expired goes without a word in the audit log. */
export async function withdrawInvitations(tx: Tx, actor: Actor, where: Prisma.InvitationWhereInput) {
  const open = await tx.invitation.findMany({
    where: { ...where, workspaceId: actor.workspaceId, ...unexpired() },
  });
  for (const { id, email, role } of open) await audit(tx, actor, "invitation.delete", id, { email, role });
  const { count } = await tx.invitation.deleteMany({ where: { ...where, workspaceId: actor.workspaceId } });
  return count;
}

export const deleteInvitation = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    if ((await withdrawInvitations(tx, actor, { id })) === 0) noSuch("invitation");
  });

export async function findInvitation(db: Tx, token: string) {
  const where = { tokenHash: hashToken(token), ...unexpired() };
  const invitation = (await db.invitation.findUnique({ where, include: { workspace: true } })) ?? spent();
  return { ...invitation, workspaceName: invitation.workspace.name };
}

export async function redeemInvitation(tx: Tx, { userId, email }: Joiner, token: string): Promise<Workspace> {
  const { id, workspaceId, workspaceName, role, barredIds, email: invited } = await findInvitation(tx, token);
  if (barredIds.includes(userId)) {
    const message = `This invitation was made before your membership of ${workspaceName} ended. Ask for a new link.`;
    throw new BerthError("not-found", message);
  }
  if (invited && invited !== email) throw invalid("email", `This invitation is for ${invited}`);
  // Of two who use one link at once, only one deletes it. A removal may have come between, too.
  const where = { id, NOT: { barredIds: { has: userId } } };
  if ((await tx.invitation.deleteMany({ where })).count === 0) spent();

  const joined = await tx.membership.createMany({
    data: { workspaceId, userId, role },
    skipDuplicates: true,
  });
  if (joined.count === 0) throw new BerthError("conflict", "You are already a member of this workspace.");
  await tx.user.update({ where: { id: userId }, data: { chosenWorkspaceId: workspaceId } });
  await audit(tx, { workspaceId, email }, "member.join", userId, { role });
  return { id: workspaceId, name: workspaceName, role: role as Role };
}

export const acceptInvitation = ({ db }: Core, account: Account, token: string) =>
  db.$transaction((tx) => redeemInvitation(tx, account, token));
