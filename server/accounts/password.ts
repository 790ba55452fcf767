import { z } from "zod";
import { email, newPassword } from "@/lib/contracts/accounts";
import type { Core } from "../core/core";
import { BerthError, invalid, parse } from "../core/errors";
import { findAccount, type Account } from "./actor";
import { audit } from "./audit";
import { hashPassword, matchesHash } from "./password-hash";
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

async function setPassword(
  { db }: Core,
  id: string,
  password: string,
  action: "password.change" | "password.reset",
) {
  const passwordHash = await hashPassword(password);
  await db.$transaction(async (tx) => {
    const { email, memberships } = await tx.user.update({
      where: { id },
      data: { passwordHash, sessionEpoch: { increment: 1 } },
      include: { memberships: true },
    });
    await forgiveAttempts(tx, email);
    if (action === "password.reset") await tx.apiToken.deleteMany({ where: { userId: id } });
    for (const { workspaceId } of memberships) await audit(tx, { workspaceId, email }, action, id);
  });
}

/** An account that has only signed in from outside has no current password to give. */
export async function changePassword(
  core: Core,
  { userId, email, byApiToken }: Account,
  { currentPassword = "", newPassword }: { currentPassword?: string; newPassword: string },
): Promise<void> {
  const { passwordHash } = await core.db.user.findUniqueOrThrow({ where: { id: userId } });
  if (!passwordHash && byApiToken) {
    throw new BerthError(
      "forbidden",
      "An API token cannot give an account its first password. Sign in to set one.",
    );
  }
  if (passwordHash && !(await checkPassword(core, { email, password: currentPassword }))) {
    throw invalid("currentPassword", "Is not this account's password");
  }
  await setPassword(core, userId, newPassword, "password.change");
}

/** For the operator. The account may have been broken into, so its API tokens go with its sessions. */
export async function resetPassword(core: Core, address: string, password: string): Promise<void> {
  const given = parse(z.object({ email, password: newPassword }), { email: address, password });
  const user = await core.db.user.findUnique({ where: { email: given.email } });
  if (!user) throw new BerthError("not-found", `No account has the address ${given.email}.`);
  await setPassword(core, user.id, given.password, "password.reset");
}
