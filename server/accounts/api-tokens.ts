import type { PageQuery } from "@/lib/contracts/route";
import type { Core } from "../core/core";
import { newestFirst, toPage } from "../core/paging";
import { hashToken, newToken } from "../core/secrets";
import { findAccount, noSuch, type Account, type Actor } from "./actor";
import { audit } from "./audit";

/** The end of a token: enough to recognise it by, and too little to help guess it. */
export const hintOf = (token: string) => `…${token.slice(-4)}`;

/** An owner answers for everyone's tokens, and others for their own. */
const inCareOf = ({ workspaceId, userId, role }: Actor) => ({
  workspaceId,
  userId: role === "owner" ? undefined : userId,
});

export const createToken = ({ db }: Core, actor: Actor, name: string) =>
  db.$transaction(async (tx) => {
    const { workspaceId, userId, email } = actor;
    const token = newToken("api");
    const row = await tx.apiToken.create({
      data: { workspaceId, userId, name, hint: hintOf(token), tokenHash: hashToken(token) },
    });
    await audit(tx, actor, "token.create", row.id, { name });
    return { ...row, email, token };
  });

export async function listTokens({ db }: Core, actor: Actor, query: PageQuery) {
  const rows = await db.apiToken.findMany({
    ...newestFirst(query, inCareOf(actor)),
    include: { membership: { include: { user: true } } },
  });
  return toPage(
    rows.map((row) => ({ ...row, email: row.membership.user.email })),
    query,
  );
}

export const deleteToken = ({ db }: Core, actor: Actor, id: string) =>
  db.$transaction(async (tx) => {
    const { name } = (await tx.apiToken.findUnique({ where: { id, ...inCareOf(actor) } })) ?? noSuch("token");
    await tx.apiToken.deleteMany({ where: { id } });
    await audit(tx, actor, "token.delete", id, { name });
  });

export async function accountOfToken({ db }: Core, token: string): Promise<Account | null> {
  const row = await db.apiToken.findUnique({ where: { tokenHash: hashToken(token) } });
  if (!row) return null;
  // To the minute, so that reading does not mean writing.
  if (Date.now() - (row.lastUsedAt?.getTime() ?? 0) > 60_000) {
    await db.apiToken.updateMany({ where: { id: row.id }, data: { lastUsedAt: new Date() } });
  }
  return findAccount(db, row.userId, row.workspaceId);
}
