import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, invalid } from "../core/errors";
import { findAccount, type Account } from "./actor";
import { auditAccount } from "./audit";
import { hashPassword, matchesHash } from "./password-hash";
import { endSessions } from "./sessions";
import { countAttempt, forgiveAttempts } from "./throttle";

/** Null for a wrong password and for an unknown address alike. Throws once there have been too many of either. */
export async function checkPassword(
  { db }: Core,
  given: { email: string; password: string },
): Promise<Account | null> {
  await countAttempt(db, given.email);
  const user = await db.user.findUnique({ where: { email: given.email } });
  if (!(await matchesHash(given.password, user?.passwordHash)) || !user) return null;
  await forgiveAttempts(db, user.email);
  return findAccount(db, user.id);
}

/** Ends the account's sessions, and its reset link if it has one. */
export async function setPassword(tx: Tx, id: string, passwordHash: string): Promise<void> {
  const data = { passwordHash, resetTokenHash: null, resetExpiresAt: null };
  const { email } = await tx.user.update({ where: { id }, data });
  await endSessions(tx, id);
  await forgiveAttempts(tx, email);
}

/** An account that has only signed in from outside has no current password to give. */
export async function changePassword(
  core: Core,
  { userId, email, tokenId }: Account,
  { currentPassword = "", newPassword }: { currentPassword?: string; newPassword: string },
): Promise<void> {
  const { passwordHash } = await core.db.user.findUniqueOrThrow({ where: { id: userId } });
  if (!passwordHash && tokenId) {
    throw new BerthError(
      "forbidden",
      "An API token cannot give an account its first password. Sign in to set one.",
    );
  }
  if (passwordHash && !(await checkPassword(core, { email, password: currentPassword }))) {
    throw invalid("currentPassword", "Is not this account's password");
  }
  const newHash = await hashPassword(newPassword);
  await core.db.$transaction(async (tx) => {
    await setPassword(tx, userId, newHash);
    await auditAccount(tx, userId, "password.change");
  });
}
