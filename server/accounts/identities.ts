/** Connecting an outside sign-in to an account that is signed in, and taking it away again. */
import { decode, encode } from "next-auth/jwt";
import { z } from "zod";
import type { Core } from "../core/core";
import { BerthError } from "../core/errors";
import { noSuch, type Account } from "./actor";
import { auditAccount } from "./audit";
import type { OutsideIdentity } from "./outside-sign-in";
import { endSessions } from "./sessions";

const proofSecret = ({ secrets }: Core) => secrets.derive("identity proofs");

const proofClaims = z.object({
  userId: z.string(),
  provider: z.string(),
  subject: z.string(),
  email: z.string().optional(),
});

/** Says that the account has just signed in as this identity. Nothing is connected until it hands this back. */
export const proveIdentity = (core: Core, userId: string, identity: OutsideIdentity) =>
  encode({ token: { ...identity, userId }, secret: proofSecret(core), maxAge: 600 });

export async function connectIdentity(core: Core, { userId }: Account, proof: string): Promise<void> {
  const { data } = proofClaims.safeParse(
    await decode({ token: proof, secret: proofSecret(core) }).catch(() => null),
  );
  if (data?.userId !== userId)
    throw new BerthError(
      "not-found",
      "That sign-in is too old, or was made for another account. Connect it again.",
    );

  const { provider, subject, email } = data;
  await core.db.$transaction(async (tx) => {
    const { count } = await tx.identity.createMany({
      data: { provider, subject, userId },
      skipDuplicates: true,
    });
    if (count > 0) await auditAccount(tx, userId, "identity.connect", { provider, identity: email });
    else if (!(await tx.identity.findFirst({ where: { provider, subject, userId } })))
      throw new BerthError("conflict", "That sign-in is connected to another account.");
  });
}

/** `offered` are the providers that can be signed in with today. The other sessions that came in by this one end. */
export const disconnectIdentity = (
  { db }: Core,
  { userId, sessionId }: Account,
  provider: string,
  offered: string[],
) =>
  db.$transaction(async (tx) => {
    // So that two requests cannot each take one of the last two away.
    await tx.$executeRaw`SELECT FROM users WHERE id = ${userId}::uuid FOR NO KEY UPDATE`;
    const user = await tx.user.findUniqueOrThrow({ where: { id: userId }, include: { identities: true } });
    const connected = user.identities.map((identity) => identity.provider);
    if (!connected.includes(provider)) noSuch("connected sign-in");
    if (!user.passwordHash && !connected.some((other) => other !== provider && offered.includes(other)))
      throw new BerthError("conflict", "This is the account's only way to sign in. Set a password first.");

    await tx.identity.deleteMany({ where: { userId, provider } });
    await endSessions(tx, userId, { except: sessionId, provider });
    await auditAccount(tx, userId, "identity.disconnect", { provider });
  });
