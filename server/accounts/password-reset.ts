/** The operator's two ways to let somebody in again: a new password, or a link with which they choose one. */
import { z } from "zod";
import { email, newPassword } from "@/lib/contracts/accounts";
import type { Core } from "../core/core";
import type { Tx } from "../core/database";
import { BerthError, parse } from "../core/errors";
import { hashToken, newToken } from "../core/secrets";
import { auditAccount } from "./audit";
import { setPassword } from "./password";
import { hashPassword } from "./password-hash";

const linkLifetimeMs = 3_600_000;

async function userAt({ db }: Core, address: string) {
  const where = parse(z.object({ email }), { email: address });
  const user = await db.user.findUnique({ where });
  if (!user) throw new BerthError("not-found", `No account has the address ${where.email}.`);
  return user;
}

/** The account may have been broken into, so its API tokens go with its sessions. */
async function reset(tx: Tx, userId: string, passwordHash: string, detail?: object): Promise<void> {
  await setPassword(tx, userId, passwordHash);
  await tx.apiToken.deleteMany({ where: { userId } });
  await auditAccount(tx, userId, "password.reset", detail);
}

export async function resetPassword(core: Core, address: string, password: string): Promise<void> {
  parse(z.object({ password: newPassword }), { password });
  const { id } = await userAt(core, address);
  const passwordHash = await hashPassword(password);
  await core.db.$transaction((tx) => reset(tx, id, passwordHash));
}

/** It takes the place of the account's last link, and changes nothing else until it is used. */
export async function createResetLink(core: Core, address: string) {
  const { id, email } = await userAt(core, address);
  const token = newToken("reset");
  const expiresAt = new Date(Date.now() + linkLifetimeMs);
  await core.db.$transaction(async (tx) => {
    await tx.user.update({
      where: { id },
      data: { resetTokenHash: hashToken(token), resetExpiresAt: expiresAt },
    });
    await auditAccount(tx, id, "password.reset-link");
  });
  return { email, url: `${core.config.publicUrl}/reset/${token}`, expiresAt: expiresAt.toISOString() };
}

const holderOf = (token: string) => ({
  resetTokenHash: hashToken(token),
  resetExpiresAt: { gt: new Date() },
});

function spent(): never {
  throw new BerthError(
    "not-found",
    "This link has expired, or was used or replaced. Ask whoever runs this Berth for a new one.",
  );
}

export const findResetLink = async ({ db }: Core, token: string) =>
  (await db.user.findUnique({ where: holderOf(token) })) ?? spent();

export async function redeemResetLink(
  core: Core,
  { token, newPassword }: { token: string; newPassword: string },
) {
  const { id } = await findResetLink(core, token);
  const passwordHash = await hashPassword(newPassword);
  await core.db.$transaction(async (tx) => {
    // Of two who use one link at once, only one clears it.
    const { count } = await tx.user.updateMany({ where: holderOf(token), data: { resetTokenHash: null } });
    if (count === 0) spent();
    await reset(tx, id, passwordHash, { byLink: true });
  });
}
