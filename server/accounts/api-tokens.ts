import type { TokenSettings } from "@/lib/contracts/accounts";
import { hasRole, type PageQuery, type Role } from "@/lib/contracts/route";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import type { ApiToken } from "../core/generated/client";
import { newestFirst, toPage } from "../core/paging";
import { hashToken, newToken } from "../core/secrets";
import { named, type Warn } from "../core/warnings";
import { findAccount, noSuch, type Account, type Actor } from "./actor";
import { audit } from "./audit";
import { isUseStale, unexpired } from "./credentials";

/** The end of a token: enough to recognise it by, and too little to help guess it. */
export const hintOf = (token: string) => `…${token.slice(-4)}`;

/** An owner answers for everyone's tokens, and others for their own. A token with a role answers only for its own line. */
const inCareOf = ({ workspaceId, userId, role, tokenId, tokenRole }: Actor) => ({
  workspaceId,
  ...(role !== "owner" && { userId }),
  ...(role !== "owner" && tokenRole && { OR: [{ id: tokenId }, { ancestorIds: { has: tokenId } }] }),
});

/** A token can make none that may do more than itself, or that outlives it. */
function limitsOf(actor: Actor, maker: ApiToken | undefined, { role, expiresAt }: TokenSettings) {
  if (role && !hasRole(actor.role, role))
    throw invalid("role", `Must not be more than your own, ${actor.role}`);
  if (expiresAt && expiresAt <= new Date()) throw invalid("expiresAt", "Must be in the future");
  if (expiresAt && maker?.expiresAt && expiresAt > maker.expiresAt)
    throw invalid(
      "expiresAt",
      `Must not be after ${maker.expiresAt.toISOString()}, when your own token expires`,
    );
  return { role: role ?? maker?.role, expiresAt: expiresAt ?? maker?.expiresAt };
}

/** A member's tokens, which are locked so that none makes another while it is being revoked. */
async function lockTokens(tx: Tx, { workspaceId, userId }: { workspaceId: string; userId: string }) {
  await tx.$executeRaw`
    SELECT FROM memberships WHERE workspace_id = ${workspaceId}::uuid AND user_id = ${userId}::uuid FOR NO KEY UPDATE`;
  return tx.apiToken.findMany({ where: { workspaceId, userId, ...unexpired() }, orderBy: { id: "asc" } });
}

/** Which token made this one, and which of those that still work were made by it or by one of its own. */
function lineageOf({ id, ancestorIds, makerName }: ApiToken, live: ApiToken[]) {
  const makerId = ancestorIds.at(-1);
  const revoked = !live.some((token) => token.id === makerId);
  return {
    madeBy: makerId && makerName ? { id: makerId, name: makerName, revoked } : null,
    descendants: live.filter((token) => token.ancestorIds.includes(id)),
  };
}

export const createToken = ({ db }: Core, actor: Actor, settings: TokenSettings) =>
  db.$transaction(async (tx) => {
    const { workspaceId, userId, email, tokenId } = actor;
    const { name } = settings;
    const live = await lockTokens(tx, actor);
    const maker = live.find(({ id }) => id === tokenId);
    if (tokenId && !maker) throw new BerthError("unauthenticated", "The API token has been revoked.");
    // Revoked ancestors are left out, or the line of a token that is rotated daily would grow for ever.
    const ancestors = live.filter(({ id }) => maker?.ancestorIds.includes(id)).concat(maker ?? []);

    const token = newToken("api");
    const row = await tx.apiToken.create({
      data: {
        workspaceId,
        userId,
        name,
        hint: hintOf(token),
        tokenHash: hashToken(token),
        ancestorIds: ancestors.map(({ id }) => id),
        makerName: maker?.name,
        ...limitsOf(actor, maker, settings),
      },
    });
    const limits = { role: row.role ?? undefined, expiresAt: row.expiresAt ?? undefined };
    await audit(tx, actor, "token.create", row.id, { name, madeBy: maker?.name, ...limits });
    return { ...row, ...lineageOf(row, live), email, token };
  });

export async function listTokens({ db }: Core, actor: Actor, query: PageQuery) {
  const rows = await db.apiToken.findMany({
    ...newestFirst(query, inCareOf(actor)),
    include: {
      membership: { include: { user: true, apiTokens: { where: unexpired(), orderBy: { id: "asc" } } } },
    },
  });
  return toPage(
    rows.map(({ membership: { user, apiTokens }, ...row }) => ({
      ...row,
      ...lineageOf(row, apiTokens),
      email: user.email,
    })),
    query,
  );
}

/** Its descendants stay unless they are asked for, since making the next token is how one is rotated. */
export const deleteToken = (
  { db }: Core,
  actor: Actor,
  id: string,
  withDescendants: boolean | undefined,
  warn: Warn,
) =>
  db.$transaction(async (tx) => {
    const where = { id, ...inCareOf(actor) };
    const include = { membership: { include: { user: true } } };
    const token = (await tx.apiToken.findUnique({ where, include })) ?? noSuch("token");
    const { descendants } = lineageOf(token, await lockTokens(tx, token));
    if (withDescendants === undefined && descendants.length > 0)
      warn([`This does not revoke ${named("token", descendants)}, which came from it.`]);
    for (const each of [token, ...(withDescendants ? descendants : [])]) {
      await tx.apiToken.deleteMany({ where: { id: each.id } });
      await audit(tx, actor, "token.delete", each.id, {
        name: each.name,
        email: token.membership.user.email,
        revokedWith: each === token ? undefined : token.name,
      });
    }
  });

export async function accountOfToken({ db }: Core, token: string): Promise<Account | null> {
  const row = await db.apiToken.findUnique({ where: { tokenHash: hashToken(token) } });
  if (!row) return null;
  if (row.expiresAt && row.expiresAt <= new Date())
    throw new BerthError("unauthenticated", `The API token expired at ${row.expiresAt.toISOString()}.`);
  if (isUseStale(row))
    await db.apiToken.updateMany({ where: { id: row.id }, data: { lastUsedAt: new Date() } });
  const account = await findAccount(db, row.userId, row.workspaceId);
  return account && { ...(row.role ? heldTo(row.role as Role, account) : account), tokenId: row.id };
}

const heldTo = (tokenRole: Role, account: Account): Account => ({
  ...account,
  tokenRole,
  isAdmin: account.isAdmin && tokenRole === "owner",
  workspaces: account.workspaces.map((each) =>
    hasRole(each.role, tokenRole) ? { ...each, role: tokenRole } : each,
  ),
});
