import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { findAccount, noSuch, type Account } from "./actor";
import { auditAccount } from "./audit";
import { isUseStale } from "./credentials";

export const sessionSeconds = 30 * 86_400;

const newExpiry = () => new Date(Date.now() + sessionSeconds * 1000);
const unexpired = () => ({ expiresAt: { gt: new Date() } });

export async function startSession(db: Tx, data: { userId: string; provider: string; userAgent: string }) {
  await db.session.deleteMany({ where: { userId: data.userId, NOT: unexpired() } });
  return db.session.create({ data: { ...data, expiresAt: newExpiry() } });
}

/** What a cookie of 0.1.0 says of itself. That release kept no sessions. */
interface OldCookie {
  id: string;
  userId: string;
  epoch: number;
  createdAt: Date;
  expiresAt: Date;
}

/** Gives such a cookie a row, unless its account's epoch has been raised since. */
export const adoptSession = (db: Tx, cookie: OldCookie, userAgent: string) => db.$executeRaw`
  INSERT INTO sessions (id, user_id, user_agent, created_at, expires_at)
  SELECT ${cookie.id}::uuid, id, ${userAgent}, ${cookie.createdAt}::timestamptz, ${cookie.expiresAt}::timestamptz
  FROM users WHERE id = ${cookie.userId}::uuid AND session_epoch = ${cookie.epoch}::int FOR SHARE
  ON CONFLICT DO NOTHING`;

export async function accountOfSession(db: Tx, id: string): Promise<Account | null> {
  const session = await db.session.findUnique({ where: { id, ...unexpired() } });
  if (!session) return null;
  if (isUseStale(session)) await db.session.updateMany({ where: { id }, data: { lastUsedAt: new Date() } });
  const account = await findAccount(db, session.userId);
  return account && { ...account, sessionId: id };
}

export const renewSession = (db: Tx, id: string) =>
  db.session.updateMany({ where: { id }, data: { expiresAt: newExpiry() } });

/** Renewing a cookie of 0.1.0 gave it a new id, so any that has not been seen since may be a copy of one that has. */
const adoptNoMore = (tx: Tx, userId: string) =>
  tx.user.update({ where: { id: userId }, data: { sessionEpoch: { increment: 1 } } });

/** Ends the account's sessions, or those that may have come in by one provider. */
export async function endSessions(
  tx: Tx,
  userId: string,
  { except, provider }: { except?: string; provider?: string } = {},
) {
  await adoptNoMore(tx, userId);
  const cameBy = provider && { OR: [{ provider }, { provider: null }] };
  await tx.session.deleteMany({ where: { userId, id: { not: except }, ...cameBy } });
}

/** The session that was ended, if the account had it. */
async function deleteSession(tx: Tx, userId: string, id: string) {
  const session = await tx.session.findUnique({ where: { id, userId } });
  if (session?.provider === null) await adoptNoMore(tx, userId);
  await tx.session.deleteMany({ where: { id, userId } });
  return session;
}

export async function signOut({ db }: Core, { userId, sessionId }: Account): Promise<void> {
  if (sessionId) await db.$transaction((tx) => deleteSession(tx, userId, sessionId));
}

export const endSession = ({ db }: Core, { userId }: Account, id: string) =>
  db.$transaction(async (tx) => {
    if (!(await deleteSession(tx, userId, id))) noSuch("session");
    await auditAccount(tx, userId, "session.end");
  });

export const endOtherSessions = ({ db }: Core, { userId, sessionId }: Account) =>
  db.$transaction(async (tx) => {
    await endSessions(tx, userId, { except: sessionId });
    await auditAccount(tx, userId, "session.end-others");
  });

export async function listSessions({ db }: Core, { userId, sessionId }: Account) {
  const { userAgentFromString } = await import("next/dist/server/web/spec-extension/user-agent.js");
  const rows = await db.session.findMany({
    where: { userId, ...unexpired() },
    orderBy: { createdAt: "desc" },
  });
  const items = rows.map((row) => {
    const { browser, os } = userAgentFromString(row.userAgent);
    const client = [browser.name, os.name].filter(Boolean).join(" on ") || row.userAgent;
    return { ...row, client, current: row.id === sessionId };
  });
  return { items, nextCursor: null };
}
