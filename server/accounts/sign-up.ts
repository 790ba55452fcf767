import type { SignUpInput } from "@/lib/contracts/accounts";
import type { Core } from "../core/core";
import type { Prisma, Tx } from "../core/database";
import { BerthError } from "../core/errors";
import { hashToken } from "../core/secrets";
import { findInvitation, redeemInvitation } from "./invitations";
import { hashPassword } from "./password-hash";
import { foundWorkspace } from "./workspaces";

/** The tokens of the link that a newcomer came by, if any. */
export type Admission = Pick<SignUpInput, "invitation" | "setup">;

export const hasAccounts = async (db: Tx) => (await db.user.findFirst({ select: { id: true } })) !== null;

/** Derived, so that every replica prints the same link. */
const setupToken = ({ secrets }: Core) => secrets.derive("setup");

/** The link that makes the first account, for as long as one is needed. */
export async function setupLink(core: Core): Promise<string | null> {
  if (core.config.signup === "open" || (await hasAccounts(core.db))) return null;
  return `${core.config.publicUrl}/signup?setup=${setupToken(core)}`;
}

async function admit(core: Core, db: Tx, { invitation, setup = "" }: Admission): Promise<void> {
  if (invitation) return void (await findInvitation(db, invitation));
  if (core.config.signup === "open") return;
  if (await hasAccounts(db)) {
    throw new BerthError("forbidden", "Sign-up here is by invitation. Ask a workspace's owner for a link.");
  }
  if (hashToken(setup) !== hashToken(setupToken(core))) {
    throw new BerthError(
      "forbidden",
      "The first account needs the set-up link that Berth prints when it starts.",
    );
  }
}

export const createAccount = (
  core: Core,
  data: Pick<Prisma.UserCreateInput, "email" | "passwordHash" | "identities">,
  admission: Admission,
) =>
  core.db.$transaction(async (tx) => {
    // One at a time, so that exactly one account is the first.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('berth sign-up'))`;
    await admit(core, tx, admission);
    if (await tx.user.findUnique({ where: { email: data.email } })) {
      const message = "There is already an account with this address. Sign in instead.";
      throw new BerthError("conflict", message, { fields: [{ field: "email", message }] });
    }

    const user = await tx.user.create({ data: { ...data, isAdmin: !(await hasAccounts(tx)) } });
    const joiner = { userId: user.id, email: user.email };
    const workspace = admission.invitation
      ? await redeemInvitation(tx, joiner, admission.invitation)
      : await foundWorkspace(tx, joiner, `${/^[^@]{1,64}/u.exec(user.email)?.[0]}'s workspace`);
    return { ...user, workspaceId: workspace.id };
  });

export async function signUp(core: Core, { email, password, ...admission }: SignUpInput) {
  // Checked here as well, so that whoever would be refused cannot make Berth hash for nothing.
  await admit(core, core.db, admission);
  return createAccount(core, { email, passwordHash: await hashPassword(password) }, admission);
}
